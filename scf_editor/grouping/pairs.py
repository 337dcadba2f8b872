"""Which pairs of lines the full model weighs, and their cues."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from scf_editor.grouping.cues import WIDEST_JOINT, cues_between
from scf_editor.grouping.elements import element_cues
from scf_editor.grouping.joints import joints_of
from scf_editor.grouping.layout import Layout
from scf_editor.grouping.points import as_points
from scf_editor.grouping.tints import likeness
from scf_editor.kernels import parallel_map
from scf_editor.progress import Progress

Result = TypeVar("Result")

COLOUR_CUE = "colour.likeness"
_WINDOW, _CORE = 280, 140


class Pairs(NamedTuple):
    """Pairs of lines, by index, and the value of each cue for them."""

    first: np.ndarray
    second: np.ndarray
    cues: dict[str, np.ndarray]


def measure_pairs(
    layout: Layout, tints: np.ndarray | None, keep: Callable[[Pairs], Result], progress: Progress
) -> list[Result]:
    """What `keep` takes from each batch of pairs among two or more lines.

    A large drawing is seen through windows of a few hundred lines, each as if it were a drawing of its own. So time
    and memory follow the count, and a group may still spread from window to window.
    """
    centres = layout.lines.mean(axis=1)
    whole = layout.material == "elements" or len(centres) <= _WINDOW
    cores = [np.arange(len(centres))] if whole else list(_cores(centres, np.arange(len(centres))))
    tree, done = KDTree(as_points(centres)), list[np.ndarray]()
    # A window cuts a long stroke into pieces, which are one stroke all the same.
    typical = float(np.median(abs(np.diff(layout.lines)))) or 1.0
    strokes = None if whole else joints_of(layout.lines, typical).strokes(WIDEST_JOINT[layout.material])[0]

    def measure(core: np.ndarray) -> Result:
        progress(len(done) / len(cores))
        if layout.material == "elements":
            pairs = Pairs(*element_cues(layout.lines, layout.shapes))
        else:
            near = tree.query(as_points(centres[core]), min(_WINDOW, len(centres)))[1]
            rank = np.full(len(centres), _WINDOW)
            # Flat, because NumPy 2.4 reads past the end of values that it has to broadcast here.
            np.minimum.at(rank, near.ravel(), np.tile(np.arange(near.shape[1]), len(near)))
            rank[core] = -1
            window = np.argsort(rank, kind="stable")[:_WINDOW]  # the core, then those nearest to any of it
            rows, columns = np.triu_indices(len(core), 1, len(window))
            at = rows * len(window) + columns
            cues = cues_between(layout.lines[window], layout.material)
            pairs = Pairs(window[rows], window[columns], {name: values.take(at) for name, values in cues.items()})
            if strokes is not None:
                pairs.cues["connectedness.stroke"] = 1.0 * (strokes[pairs.first] == strokes[pairs.second])
        if tints is not None:
            alike = likeness(tints[pairs.first], tints[pairs.second])
            pairs.cues[COLOUR_CUE] = alike - alike.mean()
        done.append(core)
        return keep(pairs)

    return parallel_map(measure, cores)


def _cores(centres: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """Compact parts of equal size."""
    parts = -(-len(members) // _CORE)
    if parts == 1:
        yield members
        return
    points = as_points(centres[members])
    order = members[np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")]
    for half in np.split(order, [len(members) * (parts // 2) // parts]):
        yield from _cores(centres, half)

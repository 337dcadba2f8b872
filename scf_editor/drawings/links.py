"""The pairs of cues that might be one contour, and the shape of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.cues import Cue
from scf_editor.fields.gaps import walk_for
from scf_editor.fields.neighbours import distinct_pairs, nearest_pairs
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import Role, angle_of, direction, turn
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import WalkSettings

SMOOTH, CORNER = 0, 1
_STATIONS = 17
_SHARP = 40.0  # the least turn, in degrees, that may be a corner


class Links(NamedTuple):
    """K pairs of cues.

    Attributes
    ----------
    first, second : their positions among the cues.
    paths : K x 2 x M x 2, a rough smooth path and one with a corner, which is its middle point.
    fit, curved_fit : the log affinity over that of a straight pair, under the walk that suits the pair's own length;
        and the same once the bend of the two contours is allowed for.
    span, turning : the distance between the two, and the degrees turned on the way.
    legs : K x 2 distances to the corner; NaN if there can be none.
    """

    first: np.ndarray
    second: np.ndarray
    paths: np.ndarray
    fit: np.ndarray
    curved_fit: np.ndarray
    span: np.ndarray
    turning: np.ndarray
    legs: np.ndarray


def column(cues: Sequence[Cue], name: str, links: Links) -> np.ndarray:
    """K x 2: an attribute of the cues at the two ends of each link."""
    return np.array([getattr(cue, name) for cue in cues])[np.column_stack([links.first, links.second])]


def candidate_pairs(
    model: PairModel, table: np.ndarray, roles: np.ndarray, corners: np.ndarray, progress: Progress = no_progress
) -> tuple[np.ndarray, np.ndarray]:
    """The model's likeliest pairs of indices, and near neighbours among keypoints that may meet in `corners`."""
    pairs, among = model.candidates(roles, progress), np.flatnonzero(corners & (roles == Role.AUTO))
    if len(among) < 2:
        return pairs
    return distinct_pairs(*np.hstack([pairs, among[np.array(nearest_pairs(table[among, :2], 2))]]))


def measure_links(cues: Sequence[Cue], first: np.ndarray, second: np.ndarray) -> Links:
    table = np.array([(*cue[:3], cue.bend, cue.width) for cue in cues])[np.column_stack([first, second])]
    ends, ways = table[..., :2], direction(table[..., 2])
    span = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
    off = turn(angle_of(ends[:, ::-1] - ends), table[..., 2])
    expected = np.degrees(np.arcsin(np.clip(table[..., 3] * span[:, None] / 2, -1, 1)))
    turning = np.abs(off[:, 0] - off[:, 1])
    with np.errstate(divide="ignore", invalid="ignore"):
        legs = span[:, None] * np.sin(np.radians(off[:, ::-1])) / np.sin(np.radians(off[:, ::-1] - off))
    # A line may overshoot the corner by its width.
    legs[~(legs > -table[..., 4]).all(axis=1) | (turning < _SHARP) | (turning > 160)] = np.nan
    legs = np.maximum(legs, 0)
    t = np.linspace(0, 1, _STATIONS)[:, None]
    # Handles of this length make a cubic follow a circle.
    handles = ends + ways * (span / (3 * np.cos(np.radians(np.minimum(turning, 240)) / 4) ** 2))[:, None, None]
    controls = np.stack([ends[:, 0], handles[:, 0], handles[:, 1], ends[:, 1]], axis=1)
    smooth = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
    bent = np.stack([ends[:, 0], ends[:, 0] + ways[:, 0] * np.nan_to_num(legs[:, :1]), ends[:, 1]], axis=1)
    cornered = np.maximum(1 - np.abs(2 * t - np.arange(3)), 0) @ bent
    paths = np.stack([smooth, cornered], axis=1)
    return Links(first, second, paths, _own_affinity(off), _own_affinity(off + expected), span, turning, legs)


def _own_affinity(off: np.ndarray) -> np.ndarray:
    """The log affinities of pairs one gap apart, from the K x 2 angles by which they miss each other."""
    table = np.zeros((len(off), 2, 3))
    table[:, 1, 0], table[..., 2] = 1, np.add(off, (0, 180))
    first = 2 * np.arange(len(off))
    return PairModel(table.reshape(-1, 3), 1.0, *walk_for(1.0, WalkSettings())).log_affinity(first, first + 1)

"""Picking a contour out of clutter, from the affinities between all keypoints.

Each keypoint is the end of a piece of visible contour. A walk that arrives at it goes along that piece and leaves
by the keypoint at the other end, which `through` names.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.fields.gaps import typical_gap, walk_for
from scf_editor.fields.green import Green, green_function, pair_affinities
from scf_editor.geometry import Role, angle_of, as_keypoints, direction
from scf_editor.kernels import kernel
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import WalkSettings

WEAKEST_AFFINITY = 1e-12
"""Less than the table can tell from zero. A weaker link counts as this, so that geometric means stay comparable."""

_NEIGHBOURS, _FEW_LINKS = 40, 16_000  # each keypoint is linked to its nearest others, and to more if that is cheap
_BLUR = 3.0  # pixels within which a walk's blurred start reaches behind it
_FAINT = 1e-4  # of a keypoint's best link
_TOLERANCE = 1e-5
_STEPS_PER_CALL, _MOST_CALLS = 50, 200


class Links(NamedTuple):
    """A sparse, symmetric matrix of the affinities between keypoints."""

    first: np.ndarray
    second: np.ndarray
    affinities: np.ndarray


def closure_saliency(
    elements: ArrayLike, *, sigma: float | None = None, tau: float | None = None, progress: Progress = no_progress
) -> np.ndarray:
    """The share of closed random walks that pass through each element (Williams and Thornber 1999).

    Parameters
    ----------
    elements : N x 3 of (x, y, angle), for patches or keypoints that a contour may cross either way, or N x 4 of
        (x1, y1, x2, y2), for segments.
    sigma, tau : the walk. By default they follow the size of the gaps.

    Returns
    -------
    N values that sum to 1, or zeros if no walk closes.

    Examples
    --------
    >>> turns = np.arange(0, 360, 30)
    >>> ring = np.column_stack([100 * direction(turns), turns + 90])
    >>> saliency = closure_saliency([*ring, (0, 0, 0), (30, 40, 100)])
    >>> bool(saliency[:12].min() > 100 * saliency[12:].max())
    True
    """
    settings = WalkSettings.checked({"sigma": sigma, "tau": tau})
    keypoints = _ends(elements)
    if len(keypoints) < 4:
        return np.zeros(len(keypoints) // 2)
    extent = float(np.hypot(*np.ptp(keypoints[:, :2], axis=0)))
    gap = typical_gap(keypoints, np.full(len(keypoints), int(Role.AUTO)), (int(extent) + 1,))
    links = near_links(green_function(*walk_for(gap, settings), 36, extent), keypoints)
    return keypoint_saliency(links, np.arange(len(keypoints)) ^ 1, progress).reshape(-1, 2).sum(axis=1)


def _ends(elements: ArrayLike) -> np.ndarray:
    """2N x 3: both ends of each element, pointing away from it."""
    try:
        rows = np.array(elements, float, ndmin=2)
    except (TypeError, ValueError):
        rows = np.zeros((1, 1))
    if rows.size and (rows.ndim != 2 or rows.shape[1] not in (3, 4)):
        raise InputError("elements must be rows of (x, y, angle) or of (x1, y1, x2, y2)")
    if rows.shape[1] != 4:
        return as_keypoints(np.hstack([rows, rows + np.array([0, 0, 180])]).reshape(-1, 3) if rows.size else [])
    if (rows[:, :2] == rows[:, 2:]).all(axis=1).any():
        raise InputError("a segment of no length has no direction for a contour to follow")
    angles = angle_of(rows[:, 2:] - rows[:, :2])
    return as_keypoints(np.column_stack([rows[:, 2:], angles, rows[:, :2], angles + 180]).reshape(-1, 3))


def mutual_affinities(green: Green, keypoints: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For pairs of indices, the mean of each one's source field at the other."""
    first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
    return (pair_affinities(green, keypoints, first, second) + pair_affinities(green, keypoints, second, first)) / 2


def near_links(green: Green, keypoints: np.ndarray) -> Links:
    """The links of each keypoint with its nearest others, without the faintest."""
    from scipy.spatial import cKDTree

    count = len(keypoints)
    if count < 2:
        return Links(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    nearest = cKDTree(keypoints[:, :2]).query(keypoints[:, :2], min(count, max(_NEIGHBOURS, _FEW_LINKS // count)))[1]
    own = np.arange(count)[:, None]
    codes = np.sort(np.minimum(own, nearest) * count + np.maximum(own, nearest), axis=None)
    first, second = np.divmod(codes[np.diff(codes, prepend=-1) > 0], count)
    real = _not_back_to_back(keypoints, direction(keypoints[:, 2]), first, second)
    first, second = first[real], second[real]
    affinities = np.tile(mutual_affinities(green, keypoints, first, second), 2)
    first, second = np.concatenate([first, second]), np.concatenate([second, first])
    best = np.zeros(count)
    np.maximum.at(best, first, affinities)
    kept = affinities > np.maximum(_FAINT * np.minimum(best[first], best[second]), WEAKEST_AFFINITY)
    return Links(first[kept], second[kept], affinities[kept])


@kernel
def _not_back_to_back(keypoints: np.ndarray, headings: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    result = np.empty(len(first), np.bool_)
    for link in range(len(first)):
        a, b = first[link], second[link]
        dx, dy = keypoints[b, 0] - keypoints[a, 0], keypoints[b, 1] - keypoints[a, 1]
        ahead = min(dx * headings[a, 0] + dy * headings[a, 1], -dx * headings[b, 0] - dy * headings[b, 1])
        result[link] = ahead > 1e-9 or dx * dx + dy * dy > _BLUR**2
    return result


def keypoint_saliency(links: Links, through: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
    """The share of closed walks that leave by each keypoint.

    It is the product of the left and the right leading eigenvector. A walk is as likely backwards, so the left one is
    the right one with each piece's ends exchanged.
    """
    leaves, onward = links.first, through[links.second]
    usable = _on_cycles(leaves, onward, len(through))
    if not usable.any():
        return np.zeros(len(through))
    # Unsigned, so that the kernel need not look out for negative indices.
    leaves, onward = leaves[usable].astype(np.uint32), onward[usable].astype(np.uint32)
    affinities = links.affinities[usable]
    vector = np.full(len(through), 1 / len(through))
    saliency = np.zeros(len(through))
    for call in range(_MOST_CALLS):
        progress(call / _MOST_CALLS)
        _iterate(leaves, onward, affinities, vector)
        previous, saliency = saliency, vector * vector[through] * (through >= 0)
        saliency /= max(saliency.sum(), 1e-300)
        if np.abs(saliency - previous).max() < _TOLERANCE:
            break
    return saliency


def _on_cycles(leaves: np.ndarray, onward: np.ndarray, count: int) -> np.ndarray:
    """Which steps are part of some closed walk."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    open_ = onward >= 0
    graph = coo_array((np.ones(open_.sum()), (leaves[open_], onward[open_])), (count, count))
    labels = connected_components(graph, connection="strong")[1] if count else leaves
    return open_ & (labels[leaves] == labels[onward])


@kernel
def _iterate(leaves: np.ndarray, onward: np.ndarray, affinities: np.ndarray, vector: np.ndarray) -> None:
    """Power steps, each averaged with the vector before, which would otherwise circle a closed contour for ever."""
    for _ in range(_STEPS_PER_CALL):
        product = np.zeros(len(vector))
        for link in range(len(leaves)):
            product[leaves[link]] += affinities[link] * vector[onward[link]]
        scale = 0.5 / product.sum()
        for i in range(len(vector)):
            value = 0.5 * vector[i] + scale * product[i]
            vector[i] = value if value > 1e-150 else 0.0


def best_chain(links: Links, through: np.ndarray, length: int) -> np.ndarray:
    """The (length - 1) x 2 pairs of keypoints that join `length` different pieces most strongly; empty if none do.

    Each keypoint keeps only its best chain of each length, so a chain that is best only as a whole can be missed.
    """
    chain = _best_chain(links.first, links.second, np.log(links.affinities), through, length)
    return np.column_stack([chain[:-1], through[chain[1:]]])


@kernel
def _best_chain(
    first: np.ndarray, second: np.ndarray, logs: np.ndarray, through: np.ndarray, length: int
) -> np.ndarray:
    """The keypoints by which the chain leaves each piece."""
    scores, before = np.zeros(len(through)), np.zeros((length, len(through)), np.int64)
    for step in range(1, length):
        longer = np.full(len(through), -np.inf)
        for link in range(len(first)):
            onward, score = through[second[link]], scores[first[link]] + logs[link]
            if onward >= 0 and score > longer[onward]:
                earlier, new = first[link], True
                for back in range(step - 1, -1, -1):
                    new = new and earlier != onward and earlier != second[link]
                    earlier = before[back, earlier]
                if new:
                    longer[onward], before[step, onward] = score, first[link]
        scores = longer
    chain = np.empty(length if scores.max() > -np.inf else 0, np.int64)
    end = scores.argmax()
    for step in range(len(chain) - 1, -1, -1):
        chain[step], end = end, before[step, end]
    return chain

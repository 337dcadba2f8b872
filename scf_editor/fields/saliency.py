"""How salient each element is: the share of closed walks through it. `through` is as in `links`."""

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.fields.gaps import typical_gap, walk_for
from scf_editor.fields.green import green_function
from scf_editor.fields.links import Links, near_links
from scf_editor.geometry import Role, angle_of, as_keypoints
from scf_editor.kernels import kernel
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import WalkSettings

_TOLERANCE = 1e-5
_STEPS_PER_CALL, _MOST_CALLS = 50, 200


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
    >>> from scf_editor.geometry import direction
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

"""The affinities between near keypoints, and the strongest chain through them.

Each keypoint is the end of a piece of visible contour. A walk that arrives at it goes along that piece and leaves
by the keypoint at the other end, which `through` names.
"""

from typing import NamedTuple

import numpy as np

from scf_editor.fields.green import Green, pair_affinities
from scf_editor.fields.neighbours import distinct_pairs
from scf_editor.geometry import direction
from scf_editor.kernels import kernel

WEAKEST_AFFINITY = 1e-12
"""Less than the table can tell from zero. A weaker link counts as this, so that geometric means stay comparable."""

_NEIGHBOURS, _FEW_LINKS = 40, 16_000  # each keypoint is linked to its nearest others, and to more if that is cheap
_BLUR = 3.0  # pixels within which a walk's blurred start reaches behind it
_FAINT = 1e-4  # of a keypoint's best link


class Links(NamedTuple):
    """A sparse, symmetric matrix of the affinities between keypoints."""

    first: np.ndarray
    second: np.ndarray
    affinities: np.ndarray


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
    first, second = distinct_pairs(np.arange(count)[:, None], nearest)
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

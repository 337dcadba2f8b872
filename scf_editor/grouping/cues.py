"""The cues of each rule, between all the lines of a sketch or of a photo's contours. More always means closer kin."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from scf_editor.grouping.basins import likely_figures
from scf_editor.grouping.joints import JOINED, Joints, joints_of
from scf_editor.grouping.regions import enclosure
from scf_editor.grouping.shapes import TINY, Shapes, continuation, mirrored, side_by_side, size_difference, unit
from scf_editor.grouping.sight import sight_of
from scf_editor.settings.grouping import Material

WIDEST_JOINT = {"strokes": JOINED, "contours": 0.6}
"""Within one stroke, in typical lengths."""

_CLOSINGS = ((0, 0.085), (0, 0.17), (0, 0.34), (1.7, 0.06), (3.5, 0.085), (7, 0.14))
"""Ways to close outlines: the costliest joint to bridge, and the widest leak to stop."""

_NEAR, _FAR = 3, 6  # doublings of a random walk: 8 steps and 64
_ROWS = np.s_[:, None]


def cues_between(lines: np.ndarray, material: Material) -> dict[str, np.ndarray]:
    """N x N for each cue, named after its rule. It takes N² memory, so N should be a few hundred."""
    whole = Shapes.of(lines, np.zeros(len(lines), int))
    lines = (lines - whole.centre) / whole.radius
    lengths = abs(lines[:, 1] - lines[:, 0])
    typical = max(float(np.median(lengths)), 1e-3)
    shapes, joints = Shapes.of(lines, np.arange(len(lines))), joints_of(lines, typical)
    apart, gaps = abs(shapes.centre[_ROWS] - shapes.centre), _gaps(lines)
    sight = sight_of(lines)
    closed = [enclosure(lines, joints.bridges(lines, costliest), leak) for costliest, leak in _CLOSINGS]
    likely, uncut = likely_figures(lines, joints.bridges(lines, 2.5))
    figure, region, _, enclosing = (np.mean(parts, axis=0) for parts in zip(*closed, strict=True))
    around = np.exp(-((apart / 0.35) ** 2)) * (lengths + TINY)
    around /= around.sum(axis=1, keepdims=True)
    grain, coarseness = around @ shapes.axis, around @ np.log(lengths + 0.1 * typical)
    parallel = side_by_side(shapes.at(_ROWS), shapes)
    joined = _by_line(joints, np.exp(-joints.cost / 0.7))
    smooth = _by_line(joints, np.exp(joints.affinity / 1.5 - joints.gap / 2))
    touching, flowing = (_diffused(links, (_NEAR, _FAR)) for links in (joined, smooth))
    (facing,) = _diffused(sight.facing + 0.1 * joined, (_FAR,))
    bundled = parallel * np.exp(-gaps / 0.3) + _by_line(joints, np.exp(joints.affinity * 2 - joints.gap))
    return {
        "proximity.distance": -np.log(apart + 0.3),
        "proximity.cluster": -np.log(_cluster_share(gaps)),
        "similarity.length": -size_difference(shapes.at(_ROWS), shapes, 0.03 * typical),
        "similarity.grain": (grain[_ROWS] * grain.conj()).real,
        "similarity.texture": -_difference(coarseness),
        "continuity.near": flowing[0],
        "continuity.far": _exclusive(flowing[1]),
        "continuity.cluster": -np.log(_cluster_share(1 - smooth)),
        "closure.figure": np.sqrt(figure),
        "closure.likely": np.sqrt(likely),
        "closure.uncut": uncut,
        "closure.region": region,
        "closure.silhouette": np.mean([bridged.silhouette for bridged in closed[3:]], axis=0),
        "closure.both": -_difference(enclosing),
        "closure.view": np.sqrt(sight.shared),
        "closure.facing": _exclusive(facing),
        "closure.depth": -_difference(sight.hemmed),
        "parallelism.pair": parallel,
        "parallelism.bundle": _diffused(bundled, (_FAR,))[0],
        "symmetry.pair": mirrored(shapes.at(_ROWS), shapes, 0.03 * typical),
        "connectedness.near": touching[0],
        "connectedness.far": touching[1],
        **_stroke_cues(lines, *joints.strokes(WIDEST_JOINT[material]), sight.hemmed),
    }


def _exclusive(kinship: np.ndarray) -> np.ndarray:
    """Less for lines that have many kin."""
    usual = kinship.mean(axis=1)
    return kinship / np.sqrt(usual[_ROWS] * usual + 1e-3)


def _stroke_cues(lines: np.ndarray, stroke: np.ndarray, ends: np.ndarray, hemmed: np.ndarray) -> dict[str, np.ndarray]:
    """What lines have in common through the strokes that they are part of."""
    shapes, count = Shapes.of(lines, stroke), stroke.max() + 1
    rows, ink = shapes.at(_ROWS), abs(lines[:, 1] - lines[:, 0]) + TINY
    length = np.bincount(stroke, ink)
    # A closed stroke has no loose ends: it gets one point for both, with no heading.
    tips = np.where(ends < 0, shapes.centre[_ROWS], lines.ravel()[ends])
    headings = unit(lines.ravel()[ends] - lines.ravel()[ends ^ 1]) * (ends >= 0)
    span = abs(tips[:, 0] - tips[:, 1])
    straight, gaps = span / length, abs(tips[:, None, :, None] - tips[None, :, None, :])
    starts, headings = (tips - 0.05 * headings)[:, None, :, None], headings[:, None, :, None]
    affinity = continuation(starts, headings, starts.transpose(1, 0, 3, 2), headings.transpose(1, 0, 3, 2))
    both_gaps = np.minimum(gaps[..., 0, 0] + gaps[..., 1, 1], gaps[..., 0, 1] + gaps[..., 1, 0])
    form = 2 * _difference(straight) + 1.5 * _difference(abs(shapes.axis))
    cues = {
        "proximity.strokes": -np.log(abs(rows.centre - shapes.centre) + 0.3),
        "similarity.size": -size_difference(rows, shapes, 0.03),
        "similarity.shape": np.exp(-form - _difference(np.log(length + 0.1))),
        "similarity.details": -np.log(np.maximum(rows.radius, shapes.radius) + 0.03),
        "similarity.straight": np.minimum(straight[_ROWS], straight),
        "continuity.strokes": -np.log((gaps - affinity * (0.015 + 0.15 * gaps)).min(axis=(2, 3)) + 0.05),
        "closure.loop": np.exp(-3 * (both_gaps + 0.01) / (span[_ROWS] + span + 0.01)),
        "closure.inside": -_difference(np.bincount(stroke, ink * hemmed) / length),
        "parallelism.strokes": side_by_side(rows, shapes),
        "symmetry.strokes": mirrored(rows, shapes, 0.03),
        "symmetry.centre": -_difference(abs(shapes.centre)),
    }
    for values in cues.values():  # one stroke is neither like nor unlike itself: that is connectedness
        np.fill_diagonal(values, (values.sum() - values.trace()) / max(count * (count - 1), 1))
    cues["connectedness.stroke"] = np.eye(count)
    return {name: values[stroke][:, stroke] for name, values in cues.items()}


def _difference(values: np.ndarray) -> np.ndarray:
    return abs(values[_ROWS] - values)


def _gaps(lines: np.ndarray) -> np.ndarray:
    """From the nearest end of either line to the other line."""
    along = lines[:, 1] - lines[:, 0]
    offsets = (lines[..., None] - lines[:, 0]) * np.exp(-1j * np.angle(along))
    gaps = abs(offsets - np.clip(offsets.real, 0, abs(along))).min(axis=1)
    return np.minimum(gaps, gaps.T)


def _by_line(joints: Joints, values: np.ndarray) -> np.ndarray:
    """N x N: the largest value between the ends of two lines."""
    table = np.zeros((len(joints.best) // 2,) * 2)
    np.maximum.at(table, (joints.first // 2, joints.second // 2), values)
    return table


def _cluster_share(gaps: np.ndarray) -> np.ndarray:
    """The share of all lines in the cluster that two lines first share as ever wider gaps are crossed."""
    tree = linkage(squareform(gaps, checks=False), "single")
    tree[:, 2] = tree[:, 3]
    return np.maximum(squareform(cophenet(tree)), 1) / len(gaps)


def _diffused(links: np.ndarray, doublings: tuple[int, ...]) -> list[np.ndarray]:
    """How far lazy random walks over the links from two lines overlap, once their one step has doubled so often."""
    np.fill_diagonal(links, 0)
    sums = links.sum(axis=1)
    degrees = 2 * sums + 0.04
    # Links are mutual, so scaled by these the walks' matrix is symmetric, and squares in half the time.
    scales = np.sqrt(degrees).astype(np.float32)
    walks = links.astype(np.float32) / scales / scales[_ROWS]
    np.fill_diagonal(walks, 1 - sums / degrees)
    overlaps = []
    for done in range(1, max(doublings) + 1):
        walks += np.float32(1e-12)  # smaller numbers would multiply to denormals, which are slow
        walks = walks @ walks.T
        if done in doublings:
            roots = np.sqrt(walks * scales / scales[_ROWS])
            overlaps.append(roots @ roots.T)
    return overlaps

"""Rows of line ends, along which an edge is seen across the lines: Ehrenstein figures and abutting gratings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scf_editor.fields.neighbours import nearest_others
from scf_editor.geometry import angle_of, turn

_NEIGHBOURS = 8
_FEWEST = 5  # ends in an open row
_ACROSS = 20.0  # degrees between a line and the step to its neighbour, at least
_FANNED = 96.0  # degrees between neighbouring lines on one side of a row, at most
_OPPOSED = 166.0  # and between those on its two sides, at least
_REGULAR = 12.0  # degrees by which the corners of a ring of few ends may differ
_KINK = 50.0
_EMBRACE = 75.0  # degrees by which an open row must curve round a hole
_STEADY = 14.0  # degrees by which the turn changes from one end to the next, on average
_LONGEST_STEP = 4.0  # in line lengths


class Row(NamedTuple):
    """Line ends in order.

    Attributes
    ----------
    steps : K x 2 indices of each end and the next.
    angles : K x 2 directions in which the edge leaves each of the two for the other.
    vivid : whether the row is a ring round a hole, or has lines on both sides. Otherwise it is a grating's border.
    """

    steps: np.ndarray
    angles: np.ndarray
    vivid: bool


def find_rows(tips: np.ndarray, headings: np.ndarray, lengths: np.ndarray) -> list[Row]:
    """The rows among N line ends, given their places, the angles in which they point, and their lines' lengths."""
    rows = []
    for chain, closed in _chains(_neighbours(tips, headings, lengths)) if len(tips) >= 4 else ():
        if closed and _is_ring(tips[chain], headings[chain]):
            rows.append(_row(tips, np.append(chain, chain[0]), vivid=True))
            continue
        for part in _unkinked(tips, np.append(chain, chain[0]) if closed else chain):
            if len(part) < _FEWEST:
                continue
            turns = _turns(tips[part])
            alternates = (np.abs(turn(headings[part[1:]], headings[part[:-1]])) > _OPPOSED).mean() > 0.7
            # Two gratings that overlap a little, or fall short, zigzag about their border.
            course = (turns[1:] + turns[:-1]) / 2 if alternates else turns
            if np.abs(np.diff(course)).mean() < _STEADY:
                inward = np.sign(turn(angle_of(np.diff(tips[part], axis=0)), headings[part[1:]])).mean()
                rows.append(_row(tips, part, vivid=bool(alternates or inward * turns.sum() > _EMBRACE)))
    return rows


def _neighbours(tips: np.ndarray, headings: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """N x 2: the nearest end of a like line to the left and to the right of each, if the choice is mutual; or -1."""
    distances, near = nearest_others(tips, _NEIGHBOURS)
    step = angle_of(tips[near] - tips[:, None])
    ours, theirs = turn(headings[:, None], step), turn(headings[near], step + 180)
    between = np.abs(turn(headings[:, None], headings[near]))
    alike = (between < _FANNED) | (between > _OPPOSED)
    alike &= np.maximum(np.abs(np.abs(ours) - 90), np.abs(np.abs(theirs) - 90)) < 90 - _ACROSS
    alike &= distances < _LONGEST_STEP * np.minimum(lengths[:, None], lengths[near])
    everyone = np.arange(len(tips))
    sides = [alike & (ours > 0), alike & (ours < 0)]
    chosen = np.column_stack([np.where(side.any(axis=1), near[everyone, side.argmax(axis=1)], -1) for side in sides])
    return np.where((chosen >= 0) & (chosen[chosen] == everyone[:, None, None]).any(axis=2), chosen, -1)


def _chains(neighbours: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """The runs of neighbours, and whether each is a loop."""
    seen, loose = {-1}, np.min(neighbours, axis=1) < 0
    for start in np.argsort(~loose, kind="stable").tolist():
        chain, following = [], [start]
        while following := [index for index in following if index not in seen]:
            chain.append(following[0])
            seen.add(following[0])
            following = neighbours[following[0]].tolist()
        if len(chain) >= 4:
            yield np.array(chain), not loose[start]


def _turns(points: np.ndarray) -> np.ndarray:
    angles = angle_of(np.diff(points, axis=0))
    return turn(angles[:-1], angles[1:])


def _is_ring(tips: np.ndarray, headings: np.ndarray) -> bool:
    """Whether a loop of ends surrounds a hole. With few lines, only a regular one is more than a lost crossing."""
    steps = np.roll(tips, -1, axis=0) - tips
    turns, sizes = _turns(np.vstack([tips, tips[:2]])), np.hypot(*steps.T)
    inward = (turn(angle_of(steps), headings) * turns.sum() > 0).all()
    regular = np.ptp(sizes) < 0.1 * sizes.mean() + 1 and np.ptp(turns) < _REGULAR
    return bool(inward and (regular or (len(tips) >= 8 and np.abs(turns).sum() < 1.4 * 360)))


def _unkinked(tips: np.ndarray, chain: np.ndarray) -> list[np.ndarray]:
    kinks = np.flatnonzero(np.abs(_turns(tips[chain])) > _KINK) + 1
    return [chain[start : stop + 1] for start, stop in zip([0, *kinks], [*kinks, len(chain)], strict=True)]


def _row(tips: np.ndarray, chain: np.ndarray, vivid: bool) -> Row:
    """Each step is an arc with the gentler of the bends at its two ends, so circles are round and sides straight."""
    points = tips[np.concatenate([chain[-2:-1], chain, chain[1:2]])] if chain[0] == chain[-1] else tips[chain]
    bends = np.sin(np.radians(_turns(points))) / np.hypot(*(points[2:] - points[:-2]).T)  # half the curvature
    bends = bends if chain[0] == chain[-1] else np.pad(bends, 1, "edge")
    gentler = np.median([bends[:-1], bends[1:], np.zeros(len(bends) - 1)], axis=0)
    steps = np.diff(tips[chain], axis=0)
    lean = np.degrees(np.arcsin(np.clip(gentler * np.hypot(*steps.T), -1, 1)))
    angles = np.column_stack([angle_of(steps) - lean, angle_of(steps) + 180 + lean]) % 360
    return Row(np.column_stack([chain[:-1], chain[1:]]), angles, vivid)

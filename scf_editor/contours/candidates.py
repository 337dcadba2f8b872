"""The ways in which contours might go on inside a hole, and the evidence on each."""

from typing import NamedTuple

import numpy as np

from scf_editor.contours.appearance import Appearance
from scf_editor.contours.surroundings import Surroundings
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import angle_of, direction, turn

STATIONS = 16
_SHARES = (np.arange(STATIONS) + 0.5)[:, None] / STATIONS
_LONGEST_RAY = 4  # in gaps
_MOST_VISIBLE = 10  # in cells: a contour that shows for longer has keypoints of its own
_GENTLEST_CORNER, _SHARPEST_CORNER = 30, 160


class Pairs(NamedTuple):
    """Two keypoints joined. Axes of size 2 run over a smooth curve, then two straight legs that meet in a corner.

    Attributes
    ----------
    first, second : P keypoint indices.
    log_affinity : P, from the field.
    points : P x 2 x STATIONS x 2, evenly along each shape.
    hidden_length : P x 2: how much of each shape, in cells, lies in the hole; 0 where there is no such shape.
    corners : P x 2.
    features : P x F, the same whichever keypoint comes first.
    """

    first: np.ndarray
    second: np.ndarray
    log_affinity: np.ndarray
    points: np.ndarray
    hidden_length: np.ndarray
    corners: np.ndarray
    features: np.ndarray


class Rays(NamedTuple):
    """Each keypoint carried straight on, as far as the hole goes.

    Attributes
    ----------
    length : N, in pixels.
    to_border : N: whether the ray leaves through the image's border.
    points : N x STATIONS x 2.
    features : N x STATIONS x F.
    """

    length: np.ndarray
    to_border: np.ndarray
    points: np.ndarray
    features: np.ndarray


def keypoint_features(around: Surroundings, look: Appearance) -> np.ndarray:
    return np.column_stack([look.features, np.full(len(look.features), np.log(around.variety + 1))])


def rays(around: Surroundings, keypoints: np.ndarray, look: Appearance) -> Rays:
    origins, headings = keypoints[:, None, :2], direction(keypoints[:, 2])[:, None]
    distances = np.arange(2, _LONGEST_RAY * around.hole.gap / around.cell) * around.cell
    probes = origins + distances[:, None] * headings
    out = ~around.hidden(probes)
    out[:, -1] = True
    end = out.argmax(axis=1)
    length, to_border = distances[end], ~around.on_image(probes[np.arange(len(probes)), end])
    along = length[:, None] * _SHARES[:, 0] / around.cell
    whole = np.broadcast_to(length[:, None] / around.cell, along.shape)
    border = np.broadcast_to(to_border[:, None], along.shape)
    thickness = np.full_like(along, np.log(around.hole.thickness / around.cell))
    features = np.stack([np.log(along + 2), np.minimum(along / 20, 4), along / whole, np.log(whole), border, thickness])
    points = origins + along[..., None] * around.cell * headings
    support = _support(around, points, headings, look.colours[:, None, 1])
    so_far = np.cumsum(support, axis=1) / np.arange(1, STATIONS + 1)[:, None]
    return Rays(length, to_border, points, np.dstack([*features, support, so_far]))


def _support(around: Surroundings, points: np.ndarray, headings: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """(..., 3): how well the rim's colours, spread into the hole, bear out a contour with `sides` (..., 2, 4).

    The three are their step across it, how far they stray from its two colours, and how far they lean to one.
    """
    leftward = headings[..., ::-1] * (1, -1) * 3 * around.cell
    left, right = around.guess(points + leftward), around.guess(points - leftward)
    step = sides[..., 0, :] - sides[..., 1, :]
    size = np.linalg.norm(step, axis=-1) + 2
    off_middle = (left + right) / 2 - sides.mean(axis=-2)
    lean = (off_middle * step).sum(axis=-1) / size**2
    stray = np.linalg.norm(off_middle - np.clip(lean, -0.5, 0.5)[..., None] * step, axis=-1) / size
    across = ((left - right) * step).sum(axis=-1) / size**2
    return np.stack([np.tanh(4 * across), np.log(stray + 0.1), np.tanh(np.abs(lean))], axis=-1)


def pairs(around: Surroundings, model: PairModel, keypoints: np.ndarray, roles: np.ndarray, look: Appearance) -> Pairs:
    first, second = model.candidates(roles)
    a, b = keypoints[first, :2], keypoints[second, :2]
    ahead_a, ahead_b = direction(keypoints[first, 2]), direction(keypoints[second, 2])
    chord = b - a
    distance = np.hypot(*chord.T)
    leave = np.radians(turn(angle_of(chord), keypoints[first, 2]))
    arrive = np.radians(turn(angle_of(-chord), keypoints[second, 2]))
    turning = np.abs(leave - arrive)

    # A cubic stands in for the traced curve, which is worth finding only for the pairs that are chosen.
    handle = (distance / (3 * np.cos(turning / 4) ** 2))[:, None]
    t = _SHARES
    cubic = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    smooth = cubic @ np.stack([a, a + handle * ahead_a, b + handle * ahead_b, b], axis=1)
    legs = distance * np.sin(np.abs([arrive, leave])) / np.maximum(np.sin(turning), 1e-6)
    has_corner = (leave * arrive < 0) & (legs.min(axis=0) > 2 * around.cell)
    has_corner &= (turning > np.radians(_GENTLEST_CORNER)) & (turning < np.radians(_SHARPEST_CORNER))
    legs = np.where(has_corner, legs, 0)
    corners = a + legs[0, :, None] * ahead_a
    past = legs.sum(axis=0)[:, None, None] * t - legs[0, :, None, None]
    cornered = corners[:, None] + past * np.where(past < 0, ahead_a[:, None], -ahead_b[:, None])
    points = np.stack([smooth, cornered], axis=1)
    hidden = around.hidden(points).mean(axis=2)
    lengths = np.column_stack([distance / np.sinc(turning / (2 * np.pi)), legs.sum(axis=0)]) / around.cell

    lengths[(1 - hidden) * lengths > _MOST_VISIBLE] = 0
    kept = lengths.any(axis=1)
    first, second, points, corners = first[kept], second[kept], points[kept], corners[kept]
    distance, leave, arrive, turning = distance[kept], leave[kept], arrive[kept], turning[kept]
    hidden, lengths, has_corner = hidden[kept], lengths[kept], lengths[kept, 1] > 0
    legs = legs[:, kept] * has_corner

    log_affinity = model.log_affinity(first, second)
    cells = distance / around.cell
    # A keypoint's left is its partner's right.
    ours, theirs = look.colours[first], look.colours[second, :, ::-1]
    step_a, step_b = ours[:, :, 0] - ours[:, :, 1], theirs[:, :, 0] - theirs[:, :, 1]
    size_a, size_b = np.linalg.norm(step_a, axis=2), np.linalg.norm(step_b, axis=2)
    apart = np.linalg.norm(ours - theirs, axis=3)
    spread = look.spreads[first] + look.spreads[second, :, ::-1]
    scaled = np.log((apart + 1) / (spread + 2))
    bend_a, bend_b = -(4 * leave + 2 * arrive), -(4 * arrive + 2 * leave)
    course_a, course_b = look.courses[first], look.courses[second]
    long_leave, long_arrive = leave[:, None] + course_a[..., 0], arrive[:, None] + course_b[..., 0]
    some = points[:, :, 1:-1].reshape(len(points), 2, (STATIONS - 2) // 2, 2, 2)
    steps = some[..., 1, :] - some[..., 0, :]
    headings = steps / (np.linalg.norm(steps, axis=-1, keepdims=True) + 1e-9)
    support = _support(around, some.mean(axis=3), headings, (ours + theirs)[:, None, None, 1] / 2)
    support[~has_corner, 1] = 0
    features = np.column_stack([
        *(summary(support, axis=2).reshape(-1, 6) for summary in (np.mean, np.min, np.max)),
        np.maximum(log_affinity, -16),
        np.log(cells + 1),
        np.log(distance / around.hole.thickness + 0.05),
        np.sqrt(turning),
        np.sqrt(np.abs(leave + arrive)),
        np.log(np.abs(leave + arrive) * cells + 1),
        np.sqrt(np.abs(long_leave - long_arrive)),
        np.sqrt(np.abs(long_leave + long_arrive)),
        np.sqrt(np.abs(leave[:, None] + course_a[..., 2]) + np.abs(arrive[:, None] + course_b[..., 2])),
        np.log((np.abs(long_leave) + np.abs(long_arrive)) * cells[:, None] + 1),
        np.tanh(10 * (course_a[..., 1] * bend_a[:, None] + course_b[..., 1] * bend_b[:, None])),
        hidden,
        has_corner,
        np.log(legs.min(axis=0) / around.cell + 1),
        np.log(legs.max(axis=0) / around.cell + 1),
        (step_a * step_b).sum(axis=2) / (size_a * size_b + 1),
        np.log((apart.sum(axis=2) + 2) / (size_a + size_b + 2)),
        np.log(apart.min(axis=2) + 1),
        np.log(apart.max(axis=2) + 1),
        scaled.min(axis=2),
        scaled.max(axis=2),
        np.log(np.linalg.norm((ours - theirs)[..., 1:3], axis=3).sum(axis=2) + 1),
    ])  # fmt: skip
    return Pairs(first, second, log_affinity, points, hidden * lengths, corners, features)

"""Keypoints and curves on drawn scenes whose outlines are known."""

import weakref

import cv2
import numpy as np
import pytest

import scf_editor as scf
from scf_editor import kernels
from scf_editor.contours import tiling
from scf_editor.contours.analysis import Analysis
from scf_editor.contours.edges import edge_map
from scf_editor.contours.holes import find_holes
from scf_editor.contours.scorer import pairs_at
from scf_editor.fields.pairing import Rules
from scf_editor.geometry import Keypoint, direction, resample, turn
from scf_editor.progress import Cancelled
from scf_editor.settings.completion import CurveSettings

SIZE = 200
COLOURS = np.array([(200, 210, 230), (150, 70, 40), (40, 110, 60)], np.float32)


def scene(labels, zoom=1, grain=3.0):
    """A picture of `labels(x, y)`, which picks each point's colour, with smooth edges."""
    fine = max(4 // zoom, 1)
    y, x = (np.mgrid[: SIZE * zoom * fine, : SIZE * zoom * fine].astype(np.float32) + 0.5) / (zoom * fine) - 0.5
    image = cv2.resize(COLOURS[labels(x, y).astype(int)], (SIZE * zoom,) * 2, interpolation=cv2.INTER_AREA)
    return np.rint(image + np.random.default_rng(0).normal(0, grain, image.shape)).clip(0, 255).astype(np.uint8)


def disc(x=100, y=100, radius=25, zoom=1):
    v, u = (np.mgrid[: SIZE * zoom, : SIZE * zoom] + 0.5) / zoom - 0.5
    return np.hypot(u - x, v - y) < radius


def turned(labels, angle):
    """`labels` of coordinates that run along and across a direction from the picture's centre."""
    dx, dy = direction(angle)
    return lambda x, y: labels((x - 100) * dx + (y - 100) * dy, (y - 100) * dx - (x - 100) * dy)


def line(start, stop, angle=0):
    """A segment, given as `turned` coordinates."""
    dx, dy = direction(angle)
    return np.linspace(start, stop, 200) @ np.array([(dx, dy), (-dy, dx)]) + 100


def distances(points, others):
    return np.hypot(*(points[:, None] - others).T).min(axis=0)


def assert_follows(curves, outlines, hole, tolerance=1.5):
    """The curves cover the outlines' hidden parts, and go nowhere else."""
    drawn, truth = np.vstack([resample(curve.points, 200) for curve in curves]), np.vstack(outlines)
    x, y = np.rint(truth).astype(int).clip(0, SIZE - 1).T
    assert distances(drawn, truth).max() < tolerance
    assert distances(truth[hole[y, x]], drawn).max() < tolerance + 1


def horizon(x, y):
    return y > 103.3


def round_hill(x, y):
    return np.hypot(x - 100, y - 150) < 55


def roof(x, y):
    return y - 95 > 0.87 * np.abs(x - 102)


@pytest.mark.parametrize("angle", [0, 17, 45, 90, 128])
def test_a_straight_edge_gives_two_facing_keypoints_and_one_straight_curve(angle):
    image, hole = scene(turned(lambda _, across: across > 4, angle)), disc()
    keypoints, curves = scf.detect_keypoints(image, hole), scf.complete(image, hole)
    assert np.sort(np.abs(turn(angle, keypoints[:, 2]))) == pytest.approx([0, 180], abs=3)
    assert len(curves) == 1 and curves[0].confidence > 0.9 and sorted(curves[0].keypoints) == [0, 1]
    assert_follows(curves, [line((-30, 4), (30, 4), angle)], hole, 0.6)


def test_a_long_line_in_heavy_grain_stays_straight():
    hole = np.zeros((SIZE, SIZE), bool)
    hole[75:125, 35:165] = True
    curves = scf.complete(scene(turned(lambda _, across: across > 0, 5), grain=9), hole)
    assert_follows(curves, [line((-70, 0), (70, 0), 5)], hole, 1)


def test_an_arc_keeps_its_curvature():
    curves = scf.complete(scene(round_hill), disc())
    assert_follows(curves, [(100, 150) + 55 * direction(np.linspace(40, 140, 300))], disc())


@pytest.mark.parametrize("angle", [0, 30, 200])
def test_a_corner_is_completed_as_a_corner(angle):
    curves = scf.complete(scene(turned(lambda along, across: (along > -4) & (across > -2), angle)), disc())
    assert len(curves) == 1
    assert_follows(curves, [line((-4, -2), (30, -2), angle), line((-4, -2), (-4, 30), angle)], disc())


@pytest.mark.parametrize("angle", [0, 70])
def test_a_contour_ends_on_the_one_in_front(angle):
    curves = scf.complete(scene(turned(lambda along, across: (across > -5) * (1 + (along > 3)), angle)), disc())
    assert sorted(len(curve.keypoints) for curve in curves) == [1, 2]
    assert_follows(curves, [line((-30, -5), (30, -5), angle), line((3, -5), (3, 30), angle)], disc())


def test_a_wire_is_carried_across_by_both_its_sides():
    curves = scf.complete(scene(turned(lambda _, across: np.abs(across) < 1.5, 20)), disc())
    assert len(curves) == 2
    assert_follows(curves, [line((-30, side), (30, side), 20) for side in (-1.5, 1.5)], disc())


@pytest.mark.parametrize("angle", [50, 90])
def test_wires_cross_without_changing_partners(angle):
    first, second = (turned(lambda _, across: np.abs(across) < 1.5, a) for a in (10, 10 + angle))
    curves = scf.complete(scene(lambda x, y: first(x, y) | second(x, y)), disc())
    assert_follows(curves, [line((-30, s), (30, s), a) for s in (-1.5, 1.5) for a in (10, 10 + angle)], disc())
    assert [len(curve.keypoints) for curve in curves] == [2] * 4


def test_slats_keep_their_order():
    hole = np.zeros((SIZE, SIZE), bool)
    hole[60:140, 75:125] = True
    curves = scf.complete(scene(turned(lambda _, across: (across % 16 < 8) & (np.abs(across + 4) < 20), 8)), hole)
    assert_follows(curves, [line((-35, across), (35, across), 8) for across in (-16, -8, 0, 8)], hole)


def test_a_contour_leaves_through_the_border():
    hole = disc(x=195, radius=30)
    assert_follows(scf.complete(scene(horizon), hole), [line((60, 3.3), (99.5, 3.3))], hole)


def test_an_edge_out_of_focus_is_followed():
    curves = scf.complete(cv2.GaussianBlur(scene(horizon), (0, 0), 4), disc())
    assert_follows(curves, [line((-30, 3.3), (30, 3.3))], disc(), 2)


def test_an_edge_between_textures_of_one_colour_is_followed():
    y, _ = np.mgrid[:SIZE, :SIZE]
    image = 0.5 + np.random.default_rng(0).normal(0, 0.1, y.shape) * horizon(0, y)
    surest = max(scf.complete(image, disc()), key=lambda curve: curve.confidence)
    assert_follows([surest], [line((-30, 3.5), (30, 3.5))], disc(), 3)


def test_a_curve_does_not_run_over_what_is_visible():
    hole = disc(60, 100, 15) | disc(140, 100, 15)
    hole[60:70, 50:150] = hole[60:100, 50:70] = hole[60:100, 130:150] = True
    curves = scf.complete(scene(horizon), hole)
    assert len(curves) == 2 and all(np.ptp(curve.points[:, 0]) < 35 for curve in curves)


@pytest.mark.parametrize("grain", [0, 12])
def test_neither_the_rim_nor_grain_is_taken_for_an_outline(grain):
    image = scene(lambda x, _: 0 * x + 1, grain=grain)
    image[disc()] = 255
    assert scf.complete(image, disc()) == []


@pytest.mark.parametrize("labels", [horizon, round_hill, roof])
def test_a_scene_eight_times_the_size_has_the_same_curves(labels):
    (small,), (large,) = (scf.complete(scene(labels, zoom, 0), disc(zoom=zoom)) for zoom in (1, 8))
    ours, theirs = resample(small.points, 1000), resample((large.points + 0.5) / 8 - 0.5, 1000)
    # The rim itself is known only to half a pixel at the small size, so the very ends are left out.
    apart = max(distances(ours[20:-20], theirs).max(), distances(theirs[20:-20], ours).max())
    assert apart < 0.01 * np.hypot(*(ours[0] - ours[-1]))


def same_curves(ours, theirs):
    return len(ours) == len(theirs) > 0 and all(
        np.array_equal(a.points, b.points) and a.confidence == b.confidence for a, b in zip(ours, theirs, strict=True)
    )


@pytest.mark.parametrize("zoom", [1, 3])
def test_what_lies_under_the_mask_has_no_effect(zoom):
    image, hole = scene(roof, zoom) / np.float32(255), disc(zoom=zoom) | disc(40, 160, 12, zoom)
    assert same_curves(scf.complete(image, hole), scf.complete(np.where(hole[..., None], np.nan, image), hole))


def test_the_number_of_threads_has_no_effect(monkeypatch):
    image, hole = scene(horizon), disc(40) | disc(100) | disc(160)
    monkeypatch.setattr(kernels, "THREADS", 4)
    curves = scf.complete(image, hole)
    monkeypatch.setattr(kernels, "THREADS", 1)
    assert len(curves) == 3 and same_curves(curves, scf.complete(image, hole))


FORMS = {
    "grey": lambda image: image[..., 1],
    "16-bit": lambda image: image.astype(np.uint16) * 257,
    "12 bits in 16": lambda image: image.astype(np.uint16) * 16,
    "half float": lambda image: (image / 255).astype(np.float16),
    "high dynamic range": lambda image: image * 0.3,
    "opaque": lambda image: np.dstack([image, np.full_like(image[..., 0], 255)]),
    "alpha alone": lambda image: np.dstack([np.zeros_like(image), image[..., 2]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_image_gives_the_curve(form):
    assert_follows(scf.complete(FORMS[form](scene(horizon)), disc()), [line((-30, 3.3), (30, 3.3))], disc())


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (9, 9), (60, 60)])
@pytest.mark.parametrize("share", [0, 0.3, 0.9, 1])
def test_any_mask_gives_finite_curves(shape, share):
    random = np.random.default_rng(0)
    curves = scf.complete(random.random(shape), random.random(shape) < share, sensitivity=1)
    assert all(np.isfinite(curve.points).all() for curve in curves)


def test_a_scratch_longer_than_a_tile_joins_every_edge_across_it():
    image = np.broadcast_to(COLOURS[np.arange(900) // 50 % 2], (60, 900, 3)).astype(np.uint8)
    hole = np.zeros((60, 900), bool)
    hole[24:36] = True
    places = sorted(curve.points[:, 0].mean() for curve in scf.complete(image, hole))
    assert places == pytest.approx(np.arange(49.5, 899, 50), abs=0.5)


def test_each_hole_has_its_own_scale():
    large, small = sorted(find_holes(disc(radius=40, zoom=4) | disc(20, 20, 5, 4)), key=lambda hole: -hole.thickness)
    assert (large.thickness, small.thickness) == pytest.approx((320, 40), rel=0.1)
    assert large.cell > small.cell == 1 and large.gap > 4 * small.gap


def test_keypoints_placed_by_hand_need_no_edge_and_keep_their_angles():
    keypoints = [Keypoint(75, 100, 4), Keypoint(125, 100, 176)]
    (curve,) = Analysis(scene(lambda x, _: 0 * x), disc()).complete(keypoints, CurveSettings()).curves
    assert curve.confidence == 1 and curve.points[:, 1].min() < 99.5


def test_detected_curves_give_way_to_the_user():
    analysis, settings = Analysis(scene(horizon), disc()), CurveSettings()
    keypoints = analysis.detect(settings.sensitivity)
    apart = analysis.complete(keypoints, settings, Rules(forbidden=frozenset([(0, 1)])))
    assert all(len(curve.keypoints) == 1 for curve in apart.curves)
    redrawn = analysis.complete(keypoints, settings, drawn=[line((-30, 4), (30, 4))])
    assert not redrawn.curves and len(redrawn.unjoined) == 2
    assert all(np.abs(fragment[:, 1] - 103.3).max() < 1 for fragment in analysis.fragments(keypoints))


def test_detection_can_be_cancelled():
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        scf.complete(scene(horizon), disc(), progress=cancel)


def test_each_keypoint_lists_its_pairs():
    assert pairs_at(np.array([(0, 1), (0, 3), (1, 3)]), 4).tolist() == [[0, 1], [0, 2], [-1, -1], [1, 2]]
    assert pairs_at(np.empty((0, 2), int), 2).shape == (2, 0)


def spotted_horizon():
    """Twelve holes along one edge."""
    image, hole = np.zeros((100, 1000), np.uint8), np.zeros((100, 1000), bool)
    image[50:] = 200
    for left in range(20, 980, 80):
        hole[35:65, left : left + 30] = True
    return image, hole


def test_many_holes_are_each_analysed_once_and_then_freed(monkeypatch):
    maps = []

    def recording(*arguments):
        edges = edge_map(*arguments)
        maps.append(weakref.ref(edges.gradients))
        return edges

    monkeypatch.setattr(tiling, "edge_map", recording)
    analysis = Analysis(*spotted_horizon())
    keypoints = analysis.detect(0.5)
    assert len(analysis.complete(keypoints, CurveSettings()).curves) == len(maps) == 12
    assert not any(kept() is not None for kept in maps)
    assert len(analysis.fragments(keypoints)) == 24


def test_curves_that_are_kept_through_an_edit_equal_fresh_ones():
    analysis = Analysis(*spotted_horizon())
    keypoints = analysis.detect(0.5)
    before = analysis.complete(keypoints, CurveSettings()).curves
    keypoints[0] = keypoints[0]._replace(y=keypoints[0].y + 2, detected=False)
    after = analysis.complete(keypoints, CurveSettings()).curves
    assert same_curves(after, Analysis(*spotted_horizon()).complete(keypoints, CurveSettings()).curves)
    assert [np.array_equal(a.points, b.points) for a, b in zip(before, after, strict=True)] == [False] + 11 * [True]
    assert all(curve.tau == 99 for curve in analysis.complete(keypoints, CurveSettings(tau=99)).curves)

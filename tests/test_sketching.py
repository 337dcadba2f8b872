"""Contours, primitives and sketches of made-up photos."""

from itertools import pairwise, product

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

import scf_editor as scf
from scf_editor.cli import main
from scf_editor.drawings.strokes import ink_length, is_closed
from scf_editor.errors import InputError
from scf_editor.files.drawings import read_drawing
from scf_editor.files.sketches import write_sketch
from scf_editor.geometry import arc_lengths, resample
from scf_editor.progress import Cancelled, no_progress
from scf_editor.sketching.contour_map import contour_map
from scf_editor.sketching.fragments import Fragments, Part
from scf_editor.sketching.gaps import bridges_between
from scf_editor.sketching.pen import chained, evenly_spaced, smoothed
from scf_editor.sketching.primitives import photo_fragments, photo_segments
from scf_editor.sketching.regions import split_photo
from scf_editor.sketching.sketch import entry_details, plan_sketch, sketch_photo, subject_sketches
from scf_editor.sketching.subject import READINGS, best_cut

CENTRE, RADIUS = (180, 130), 80


def ball() -> np.ndarray:
    """An orange ball with a dark spot, before a noisy wall and floor."""
    photo = np.full((260, 360, 3), (120, 150, 190), np.uint8)
    photo[200:] = 110, 130, 150
    cv2.circle(photo, CENTRE, RADIUS, (230, 120, 30), -1, cv2.LINE_AA)
    cv2.circle(photo, (160, 110), 18, (90, 40, 20), -1, cv2.LINE_AA)
    return (photo + np.random.default_rng(0).normal(0, 4, photo.shape)).clip(0, 255).astype(np.uint8)


def dense(strokes: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([resample(stroke, int(4 * arc_lengths(stroke)[-1]) + 2) for stroke in strokes])


def off_ball(points: np.ndarray) -> np.ndarray:
    return np.hypot(*(points - CENTRE).T) - RADIUS


@pytest.fixture(scope="module")
def plan():
    return plan_sketch(ball())


def test_merged_sums_equal_sums_over_the_merged_pixels():
    labels, regions, _ = split_photo(ball()[80:140, 90:170])
    owners = np.arange(len(regions.insides)) % 5
    merged, coarse = regions.merged(owners)[0], owners[labels]
    assert merged.sizes.tolist() == np.bincount(coarse.ravel()).tolist()
    sides = np.sort(np.hstack([[c[:-1].ravel(), c[1:].ravel()] for c in (coarse, coarse.T)]), axis=0).T
    pairs, counts = np.unique(sides[sides[:, 0] != sides[:, 1]], axis=0, return_counts=True)
    assert (merged.pairs.tolist(), merged.lengths.tolist()) == (pairs.tolist(), counts.tolist())
    renumbered = regions.merged(4 - owners)[0]
    assert np.allclose(np.sort(merged.cues(), axis=0), np.sort(renumbered.cues(), axis=0), atol=1e-3)


@pytest.mark.parametrize("cue", ["colour", "texture"])
def test_a_contour_needs_no_step_in_lightness(cue):
    photo = np.full((240, 360, 3), 128.0)
    if cue == "colour":
        photo[:, :180], photo[:, 180:] = (180, 105, 128), (40, 142, 128)
    else:
        photo[:, 180:] += np.random.default_rng(0).normal(0, 40, (240, 180, 1))
    strengths = contour_map(photo.clip(0, 255) / 255).picture()
    assert np.median(np.abs(strengths.argmax(axis=1) - 179.5)) < 4


@pytest.mark.parametrize("zoom", [0.5, 1, 9])
def test_one_segment_for_each_side_of_a_square_in_the_photos_own_pixels(zoom):
    corners = (np.array([(180, 30), (280, 100), (210, 200), (110, 130)]) * zoom).astype(np.int32)
    photo = cv2.fillPoly(np.full((int(240 * zoom), int(360 * zoom)), 40, np.uint8), [corners], 200, cv2.LINE_AA)
    segments = photo_segments(photo)
    assert len(segments) == 4
    distances = KDTree(dense([np.vstack([corners, corners[:1]])])).query(segments.reshape(-1, 2))[0]
    assert distances.max() < 2 * max(zoom, 1)
    assert ink_length(segments.reshape(-1, 2, 2)) > 0.9 * 4 * 122 * zoom


def test_every_kind_of_image_gives_the_same_contours():
    photo = ball()
    expected = KDTree(dense(photo_fragments(photo, 0.2)))
    with_nan = photo / 255
    with_nan[3, 3] = np.nan
    opaque = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    for image in photo.astype(np.uint16) * 257, (photo / 255).astype(np.float16), with_nan, opaque:
        assert np.quantile(expected.query(dense(photo_fragments(image, 0.2)))[0], 0.9) < 1.5


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (5000, 2), (50, 70, 2), (300, 300, 3)])
def test_a_blank_image_has_no_lines(shape, tmp_path):
    blank = np.full(shape, 200, np.uint8)
    assert photo_segments(blank).shape == (0, 4)
    assert photo_fragments(blank) == []
    sketch = sketch_photo(blank, detail=1)
    assert sketch.strokes == []
    write_sketch(tmp_path / "blank.png", sketch)
    assert cv2.imread(str(tmp_path / "blank.png")).min() == 255


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    pairs = np.argwhere(np.triu(random.random((9, 9)) < 0.4, 1))
    costs, gains = random.random(len(pairs)) * 1e6, random.normal(size=9) * 1e6

    def worth(chosen):
        return gains @ chosen - costs @ (chosen[pairs[:, 0]] != chosen[pairs[:, 1]])

    assert worth(best_cut(pairs, costs, gains)) == pytest.approx(
        max(map(worth, np.array([*product((0, 1), repeat=9)])))
    )


def test_smoothing_removes_jitter_and_keeps_a_corner():
    corner = evenly_spaced(np.array([(0.0, 0), (90, 0), (90, 90)]))
    curve = smoothed(corner + np.random.default_rng(0).normal(0, 0.6, corner.shape), np.ones(len(corner)))
    assert ink_length([curve]) == pytest.approx(180, abs=4)
    assert np.hypot(*(curve - (90, 0)).T).min() < 2


def test_completions_close_a_broken_ring_and_leave_a_stray_line_alone():
    arcs = [np.radians(np.linspace(start, start + 100, 60)) for start in (0, 120, 240)]
    curves = [50 * np.column_stack([np.cos(arc), np.sin(arc)]) for arc in arcs]
    curves.append(evenly_spaced(np.array([(60.0, -10), (120, -10)])))
    bridges = bridges_between(curves, np.zeros(4, int), no_progress)
    (line, _), (ring, members) = chained(curves, bridges)
    assert sorted(members) == [0, 1, 2] and is_closed(ring) and len(line) == len(curves[3])
    assert np.abs(np.hypot(*ring.T) - 50).max() < 1
    assert np.hypot(*np.diff(ring, axis=0).T).max() < 4


def test_a_short_fragment_is_dropped_alone_and_kept_in_a_long_group():
    outline = evenly_spaced(np.array([(0.0, 0), (200, 0), (200, 200)]))
    dashes = [evenly_spaced(np.array([(40.0 * i, 50), (40 * i + 30, 50)])) for i in range(6)]
    fragments = Fragments([outline, *dashes], np.array([2, *[0.8] * 6]), np.array([Part.OUTLINE, *[Part.INSIDE] * 6]))
    assert (entry_details(fragments, np.arange(7))[1:] > 0.5).all()
    assert (entry_details(fragments, np.arange(7).clip(0, 1)) < 0.5).all()


def test_detail_goes_from_the_outline_to_markings_and_ground(plan):
    (outline,) = plan.sketch(0).strokes
    assert is_closed(outline) and np.abs(off_ball(outline)).max() < 2
    assert np.hypot(*(dense(plan.sketch(0.5).strokes) - (160, 110)).T).min() == pytest.approx(18, abs=2)
    assert off_ball(dense(plan.sketch(1).strokes)).max() > 50
    for fewer, more in pairwise(plan.sketch(detail) for detail in np.linspace(0, 1, 11)):
        assert KDTree(dense(more.strokes)).query(dense(fewer.strokes))[0].max() < 3
        assert len(more.strokes) == len(more.groups) == len(more.widths)


def test_the_subjects_sketches_leave_the_ground_out():
    shares = []
    sketches = subject_sketches(ball(), detail=1, progress=shares.append)
    assert [off_ball(dense(sketch.strokes)).max() < 5 for sketch in sketches] == [True] * READINGS
    assert shares == sorted(shares) and shares[-1] <= 1


def test_the_black_corners_of_a_turned_photo_are_not_drawn():
    turned = cv2.warpAffine(ball(), cv2.getRotationMatrix2D(CENTRE, 20, 1), (360, 260))
    assert np.abs(off_ball(dense(sketch_photo(turned, detail=0.1).strokes))).max() < 3


def test_a_white_sky_is_no_frame():
    photo = np.full((240, 360), 255, np.uint8)
    photo[80:] = 90
    (horizon,) = sketch_photo(photo).strokes
    assert np.abs(horizon[:, 1] - 79.5).max() < 1 and np.ptp(horizon[:, 0]) > 330


def test_bad_input_is_refused_and_work_can_be_cancelled():
    with pytest.raises(InputError, match="detail must be less than or equal to 1"):
        sketch_photo(ball(), detail=50)
    with pytest.raises(InputError, match="an image must be"):
        photo_segments(np.zeros(5))

    def cancel(share):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        plan_sketch(ball(), progress=cancel)


def test_the_command_writes_the_functions_strokes(plan, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(photo := tmp_path / "in/ball.png"), ball()[..., ::-1])
    expected = dense(plan.sketch(0.7).strokes)
    assert main(["sketch", str(photo.parent), "-o", str(tmp_path / "out"), "--detail", "0.7"]) == 0
    drawing = read_drawing(tmp_path / "out/ball.svg")
    assert drawing.shape == (260, 360)
    for ours, theirs in (expected, dense(drawing.strokes)), (dense(drawing.strokes), expected):
        assert KDTree(ours).query(theirs)[0].max() < 1
    assert main(["sketch", str(photo), "-o", str(tmp_path / "ball.png"), "--detail", "0.7"]) == 0
    inked = np.argwhere(cv2.imread(str(tmp_path / "ball.png"), 0) < 200)[:, ::-1]
    assert KDTree(inked).query(expected)[0].max() < 1.5 and KDTree(expected).query(inked)[0].max() < 2
    assert main(["sketch", str(photo), "-o", str(photo)]) == 1
    assert "would overwrite an input" in capsys.readouterr().err


def test_a_line_drawing_is_traced_as_it_is():
    page = cv2.circle(np.full((200, 300), 255, np.uint8), (100, 100), 70, 0, 2, cv2.LINE_AA)
    cv2.line(page, (200, 60), (215, 64), 0, 2, cv2.LINE_AA)
    ring, whisker = sorted(scf.sketch_photo(page).strokes, key=len, reverse=True)
    assert np.abs(np.hypot(*(ring - 100).T) - 70).max() < 1 and np.ptp(whisker[:, 0]) > 12
    assert len(scf.sketch_photo(page, detail=0).strokes) == 1

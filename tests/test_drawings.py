"""Polylines, their junctions, contour deletion, and tracing from pixels."""

import cv2
import numpy as np
import pytest
from figures import STYLES, bar, disc, distances, kanizsa, styled, unit
from skimage import data
from skimage.measure import euler_number, label
from skimage.morphology import thin

from scf_editor.drawings.deletion import cut_keypoints, delete_contours
from scf_editor.drawings.junctions import find_junctions
from scf_editor.drawings.scans import is_drawing, traced_drawing
from scf_editor.drawings.strokes import ink_length, is_closed, stroke_segments
from scf_editor.drawings.tracing import trace_lines
from scf_editor.errors import InputError
from scf_editor.geometry import resample
from scf_editor.progress import Cancelled

SQUARE = np.array([(0.0, 0), (100, 0), (100, 100), (0, 100), (0, 0)])
CIRCLE = np.vstack([50 + 40 * unit(np.arange(0, 360, 3)).T, (90, 50)])


def scribbles(seed):
    random = np.random.default_rng(seed)
    return [np.cumsum(random.normal(0, 20, (random.integers(2, 12), 2)), axis=0) for _ in range(6)] + [SQUARE, CIRCLE]


@pytest.mark.parametrize("seed", range(3))
def test_segments_stay_within_the_tolerance(seed):
    strokes = [*scribbles(seed), np.array([(0.0, 0), (30, 0), (10, 0)])]
    segments, owners = stroke_segments(strokes, 2)
    assert len(segments) < sum(len(stroke) - 1 for stroke in strokes)
    for number, stroke in enumerate(strokes):
        assert distances(stroke, segments[owners == number].reshape(-1, 2, 2)).max() <= 2
    assert stroke_segments([], 1)[0].shape == (0, 4)


@pytest.mark.parametrize("seed", range(5))
def test_traced_lines_keep_the_marks_topology(seed):
    marks = cv2.GaussianBlur(np.random.default_rng(seed).random((90, 120)), (0, 0), 1 + seed / 2) > 0.5
    lines, skeleton = trace_lines(marks), thin(marks)
    # As a graph, the lines have the marks' pieces less their holes, save the pieces that thin to a point.
    specks = np.sum(np.bincount(label(skeleton).ravel())[1:] == 1)
    nodes = {tuple(line[end]) for line in lines for end in (0, -1)}
    assert abs(len(nodes) - len(lines) + specks - euler_number(marks)) <= 1
    assert distances(np.argwhere(skeleton)[::3, ::-1], lines).mean() < 0.5


def test_a_ring_is_one_loop_and_nothing_is_no_line():
    ring = cv2.circle(np.zeros((60, 60), np.uint8), (30, 30), 20, 1, 5).view(bool)
    (loop,) = trace_lines(ring)
    assert is_closed(loop) and np.abs(np.hypot(*(loop - 30).T) - 20).max() < 1.2
    assert trace_lines(np.zeros((5, 5), bool)) == []


def test_each_kind_of_junction_is_named():
    strokes = [SQUARE, np.array([(50.0, -30), (50, 99.8)]), *(200 + np.outer([0, 40], unit(a)) for a in (0, 120, 240))]
    found = {(round(j.x), round(j.y)): j.kind for j in find_junctions(strokes)}
    corners = dict.fromkeys([(0, 0), (100, 0), (100, 100), (0, 100)], "L")
    assert found == corners | {(50, 0): "X", (50, 100): "T", (200, 200): "Y"}
    assert find_junctions([CIRCLE]) == find_junctions([CIRCLE[:61], CIRCLE[60:]]) == []


@pytest.mark.parametrize("kind", ["junctions", "middles", "random"])
@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.9, 1])
def test_deletion_removes_exactly_its_share(kind, share):
    strokes = scribbles(1)
    kept, removed = delete_contours(strokes, kind, share, 7)
    assert ink_length(removed) == pytest.approx(share * ink_length(strokes))
    assert ink_length(kept) == pytest.approx((1 - share) * ink_length(strokes))
    assert distances(np.vstack([resample(part, 4) for part in kept + removed]), strokes).max() < 1e-9


def test_the_halves_are_complements_and_keep_what_they_say():
    junctions, middles = (delete_contours(scribbles(2), kind, 0.5, 0) for kind in ("junctions", "middles"))
    assert np.array_equal(np.vstack(junctions[0]), np.vstack(middles[1]))
    kept, removed = delete_contours([SQUARE], "junctions", 0.5, 0)
    assert len(kept) == 4 and distances(SQUARE, kept).max() == 0 and distances(SQUARE, removed).min() == 25
    assert {(25, 0, 0), (75, 0, 180), (100, 25, 270)} < set(map(tuple, cut_keypoints(kept, removed).round(6).tolist()))
    assert len(delete_contours([SQUARE], "junctions", 0.5, corners=False)[0]) == 1


def test_random_deletion_follows_its_seed_and_bad_arguments_are_named():
    first, again, other = (np.vstack(delete_contours([CIRCLE], "random", 0.5, seed)[0]) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(InputError, match="share"):
        delete_contours([CIRCLE], "random", 50, 0)
    with pytest.raises(InputError, match="kind"):
        delete_contours([CIRCLE], "ends", 0.5, 0)


@pytest.mark.parametrize(
    ("style", "width"), [*((style, 3) for style in STYLES if style != "grey"), ("smooth", 1.2), ("smooth", 7)]
)
def test_a_scan_gives_one_line_for_each_stroke_and_an_outline_for_each_shape(style, width):
    cover = np.zeros((200, 300), np.float32)
    lines = np.array([[(20, 30.3), (170, 70)], [(60, 15), (75.5, 150)], [(125, 58.1), (110, 180)]])
    for line in lines:
        bar(cover, *line, width)
    disc(cover, (230.3, 120.6), 40)
    image = styled(cover, style)
    drawing = traced_drawing(image)
    assert is_drawing(image) and drawing.shape == cover.shape and abs(drawing.width - width) < 0.8
    *strokes, outline = drawing.strokes
    assert len(strokes) == 3 and is_closed(outline)
    assert np.abs(np.hypot(*(outline - (230.3, 120.6)).T) - 40).mean() < 0.2
    assert distances(np.vstack(strokes), lines).mean() < 0.2
    assert distances(lines.reshape(-1, 2), strokes).max() < width / 2 + 1


def test_a_border_between_two_tones_is_traced_once():
    page = np.full((120, 160), 255, np.uint8)
    page[20:100, 20:80], page[20:100, 80:140] = 0, 140
    assert ink_length(traced_drawing(page).strokes) == pytest.approx(2 * 120 + 3 * 80, rel=0.04)


def test_photos_and_blank_pages_are_no_drawings():
    assert not any(map(is_drawing, (data.camera(), data.astronaut(), data.coins(), np.zeros((40, 40)))))
    for shape in ((1, 1), (1, 9, 2), (3, 2, 4), (40, 40)):
        assert traced_drawing(np.ones(shape, np.float16)).strokes == []


def test_tracing_can_be_cancelled():
    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        traced_drawing(styled(kanizsa(128)[0], "smooth"), cancel)

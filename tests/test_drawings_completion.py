"""Pictures that complete without a mask."""

import cv2
import numpy as np
import pytest
from figures import STYLES, abutting_gratings, bar, distances, ehrenstein, kanizsa, side_error, styled, unit

from scf_editor.drawings.analysis import DrawingAnalysis, complete_drawing
from scf_editor.drawings.cues import Kind
from scf_editor.drawings.deletion import delete_contours
from scf_editor.drawings.painting import drawing_picture
from scf_editor.drawings.strokes import Drawing
from scf_editor.fields.pairing import Rules
from scf_editor.geometry import Keypoint, resample
from scf_editor.settings.completion import CurveSettings

SETTINGS = CurveSettings()
TRIANGLE = styled(kanizsa(200, 3, 90)[0], "smooth")


def paths(image, **settings):
    return [curve.points for curve in complete_drawing(image, CurveSettings(**settings))]


def apart(found, truth):
    """The Hausdorff distance between two sets of polylines."""
    ours, theirs = (np.vstack([resample(path, 40) for path in group]) for group in (found, truth))
    return max(distances(ours, truth).max(), distances(theirs, found).max())


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("size", "sides"), [(160, 3), (300, 4)])
def test_a_kanizsa_figure_gives_its_sides_and_its_control_nothing(style, size, sides):
    random = np.random.default_rng([size, STYLES.index(style)])
    design = (size, sides, random.uniform(0, 360), random.uniform(0.3, 0.6))
    cover, truth = kanizsa(*design)
    curves = complete_drawing(styled(cover, style))
    assert len(curves) == sides and max(side_error(side, curves) for side in truth) < 0.01
    assert paths(styled(kanizsa(*design, turned=180)[0], style)) == []


@pytest.mark.parametrize(
    "design", [{"sides": 4, "fat": 15}, {"fat": -10}, {"sides": 6}, {"support": 0.15}, {"outline": True}]
)
def test_other_kanizsa_figures(design):
    cover, truth = kanizsa(400, rotation=17, **design)
    curves = complete_drawing(styled(cover, "smooth"))
    assert max(side_error(side, curves) for side in truth) < 0.01
    assert len(curves) == len(truth) * (2 if "outline" in design else 1)  # the outline goes on behind the figure


@pytest.mark.parametrize(
    ("cover", "truth"),
    [ehrenstein(300, 4), ehrenstein(300, 13, 5), abutting_gratings(300, 25), abutting_gratings(300, 70, wave=0.05)],
)
def test_an_edge_runs_across_a_row_of_line_ends(cover, truth):
    assert apart(paths(styled(cover, "smooth")), truth) < 1


def test_a_plain_grating_has_borders_only_at_high_sensitivity():
    cover = np.zeros((200, 200), np.float32)
    for y in range(30, 180, 20):
        bar(cover, (40, y), (160, y), 2)
    image = styled(cover, "smooth")
    assert paths(image) == []
    assert apart(paths(image, sensitivity=0.7), np.array([[(x, 30), (x, 170)] for x in (40, 160)])) < 0.5


@pytest.mark.parametrize("pen", [-1, 2])
def test_a_disc_goes_on_behind_a_square(pen):
    page = cv2.circle(np.full((300, 300), 255, np.uint8), (130, 130), 90, 0, pen, cv2.LINE_AA)
    page[150:280, 150:280] = 160 if pen < 0 else 255
    if pen > 0:
        cv2.rectangle(page, (150, 150), (280, 280), 0, pen)
    hidden = 130 + 90 * unit(-np.linspace(13, 77)).T
    assert apart(paths(page), [hidden]) < 2.5


@pytest.mark.parametrize("kind", ["junctions", "middles"])
def test_half_a_polygon_closes(kind):
    polygon = 150 + 120 * unit(np.arange(6) % 5 * 72 + 10).T
    kept, removed = delete_contours([polygon], kind, 0.5, 0)
    assert apart(paths(drawing_picture(Drawing(kept, (300, 300), 2))), removed) < 2


def test_a_dashed_circle_closes():
    arcs = [150 + 110 * unit(np.linspace(start, start + 15, 9)).T for start in range(0, 360, 15)]
    assert apart(paths(drawing_picture(Drawing(arcs[::2], (300, 300), 3))), arcs[1::2]) < 2


def test_completing_needs_no_earlier_detection():
    first = DrawingAnalysis(TRIANGLE)
    keypoints = first.detect(0.5)
    assert first.kinds(keypoints) == [Kind.INDUCER] * 6 and len(first.fragments(keypoints)) == 6
    results = [analysis.complete(keypoints, SETTINGS) for analysis in (first, DrawingAnalysis(TRIANGLE))]
    assert [[curve.points.tolist() for curve in result.curves] for result in results[1:]] == [
        [curve.points.tolist() for curve in results[0].curves]
    ]
    for curve in results[0].curves:
        np.testing.assert_allclose(curve.points[[0, -1]], [keypoints[i][:2] for i in curve.keypoints], atol=0.5)
    assert first.complete([], SETTINGS) == ([], [], []) and first.clusters([], SETTINGS) == []


def test_the_user_has_the_last_word():
    analysis = DrawingAnalysis(TRIANGLE)
    keypoints = analysis.detect(0.5)

    def pairs(keypoints=keypoints, settings=SETTINGS, **more):
        return {curve.keypoints for curve in analysis.complete(keypoints, settings, **more).curves}

    side = analysis.complete(keypoints, SETTINGS).curves[0]
    others = pairs() - {side.keypoints}
    assert pairs(rules=Rules(forbidden=frozenset([side.keypoints]))) == others
    assert pairs(rules=Rules(taken=frozenset(side.keypoints))) == pairs(drawn=[side.points]) == others
    moved = [keypoints[0]._replace(angle=keypoints[0].angle + 20, detected=False), *keypoints[1:]]
    assert pairs(moved) == pairs() and len(analysis.clusters(moved, SETTINGS)) == 1
    placed = [*keypoints, Keypoint(20, 180, 0), Keypoint(60, 185, 180), Keypoint(90, 190, 170)]
    assert pairs(placed) == pairs() | {(6, 7)}
    assert pairs(placed, rules=Rules(forced=frozenset([(6, 8)]))) == pairs() | {(6, 8)}
    walk = CurveSettings(sigma=0.05, tau=40)
    assert {(curve.sigma, curve.tau) for curve in analysis.complete(keypoints, walk).curves} == {(0.05, 40)}
    assert pairs(settings=CurveSettings(tau=0.5)) == set()

"""Edges in noise, through the functions and the command."""

import json
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from scf_editor.cli import main
from scf_editor.edges.detection import detect_edges, edge_stages, measure_edges, trace_edges
from scf_editor.errors import InputError
from scf_editor.geometry import direction
from scf_editor.progress import Cancelled
from scf_editor.settings.edges import EdgeSettings

Y, X = np.mgrid[:161, :203]
CENTRE, RADIUS = np.array([100.3, 79.6]), 52
DISC = np.clip(RADIUS + 0.5 - np.hypot(X - CENTRE[0], Y - CENTRE[1]), 0, 1)


def noisy(figure, contrast, level, seed=0):
    noise = np.random.default_rng(seed).normal(0, level, figure.shape)
    return np.uint8(np.clip(0.5 + contrast * (figure - 0.5) + noise, 0, 1) * 255)


def off_circle(points):
    return np.hypot(*(points - CENTRE).T) - RADIUS


def walls_off(edges, inside):
    _, regions = cv2.connectedComponents(np.uint8(~edges), connectivity=4)
    return not edges[inside] and regions[inside] != regions[0, 0]


def is_closed(curve):
    return np.array_equal(curve.points[0], curve.points[-1])


@pytest.mark.parametrize(
    ("level", "downscale", "error"), [(0, None, 0.3), (0, 3, 0.7), (0.1, None, 0.5), (0.39, None, 1)]
)
def test_a_disc_is_one_closed_curve_in_its_place(level, downscale, error):
    (curve,) = edge_stages(noisy(DISC, 0.5, level), EdgeSettings(downscale=downscale)).curves
    assert is_closed(curve)
    assert curve.confidence > 0.7
    assert np.abs(off_circle(curve.points)).mean() < error
    assert np.abs((curve.points.min(axis=0) + curve.points.max(axis=0)) / 2 - CENTRE).max() < error


@pytest.mark.parametrize("angle", range(0, 180, 23))
def test_a_straight_edge_is_found_alike_at_any_angle(angle):
    normal = direction(angle + 90)
    stages = edge_stages(np.clip(0.5 + (np.dstack([X, Y]) - CENTRE) @ normal, 0, 1))
    (curve,) = stages.curves
    assert np.abs((curve.points - CENTRE) @ normal)[8:-8].max() < 0.4
    assert len(curve.points) > 150
    strength, orientation = stages.evidence.strongest()
    assert strength[80, 100] > 0.4
    assert abs((orientation[80, 100] - angle + 90) % 180 - 90) <= 8


def test_curves_run_straight_through_a_crossing():
    stages = edge_stages(np.float32((X > 100) ^ (Y > 80)))
    assert sorted(np.ptp(curve.points, axis=0).argmax() for curve in stages.curves) == [0, 1]
    assert all(np.ptp(curve.points, axis=0).min() < 1.5 for curve in stages.curves)


def test_a_stem_ends_on_the_edge_that_hides_it():
    stages = edge_stages(np.where(X > 100, 0.9, 0.2 + 0.2 * (Y > 80)))
    bar, stem = sorted(stages.curves, key=lambda curve: np.ptp(curve.points[:, 0]))
    assert stem.points[stem.points[:, 0].argmax()].tolist() in bar.points.tolist()


def test_a_thin_line_is_one_curve_along_its_middle():
    (curve,) = edge_stages(np.clip(np.abs(off_circle(np.dstack([X, Y]).reshape(-1, 2))), 0, 1).reshape(X.shape)).curves
    assert np.abs(off_circle(curve.points)).max() < 0.7


def test_low_contrast_letters_close_more_often_with_completion():
    closed = np.zeros(2)
    for seed, character in enumerate("ELTHSC"):
        mask = np.zeros((256, 256), np.uint8)
        cv2.putText(mask, character, (50, 210), cv2.FONT_HERSHEY_SIMPLEX, 8, 255, 12)
        mask = cv2.dilate(mask, np.ones((9, 9)))
        deepest = np.unravel_index(cv2.distanceTransform(mask, cv2.DIST_L2, 3).argmax(), mask.shape)
        evidence = measure_edges(noisy(mask / 255, 0.2, 0.39, seed))
        closed += [
            walls_off(trace_edges(evidence, EdgeSettings(completion=on)).edges(), deepest) for on in (False, True)
        ]
    assert closed[0] < closed[1] >= 5


def test_the_field_closes_a_gap_along_the_circle():
    ring = np.clip(np.abs(np.hypot(X - CENTRE[0], Y - CENTRE[1]) - RADIUS), 0, 1)
    ring[:40, 91:110] = 1
    evidence = measure_edges(ring)
    assert not is_closed(*trace_edges(evidence, EdgeSettings(completion=False)).curves)
    stages = trace_edges(evidence)
    assert is_closed(*stages.curves)
    assert np.abs(off_circle(np.concatenate(stages.completions))).max() < 1.2
    left, right = sorted(stages.keypoints.tolist())
    assert direction(left[2])[0] > 0.9 and direction(right[2])[0] < -0.9


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (7, 5, 3), (24, 24), (150, 200), (96, 96, 3)])
@pytest.mark.parametrize("level", [0, 0.004, 0.05, 0.39, 0.79, 3])
def test_pure_noise_is_left_blank(shape, level):
    edges = detect_edges(noisy(np.full(shape, 0.5), 0, level))
    assert edges.shape == shape[:2] and edges.dtype == bool
    assert edges.mean() < 0.002


def test_shading_is_not_an_edge():
    assert not detect_edges(np.uint8(X + Y / 4)).any()


def test_depth_and_channels_do_not_matter():
    grey = noisy(DISC, 0.4, 0.39)
    edges = detect_edges(grey)
    assert edges.sum() > 250
    assert np.array_equal(detect_edges(np.dstack([grey, grey, grey, np.full_like(grey, 255)])), edges)
    for same in (grey.astype(np.uint16) * 257, grey / 255, np.asfortranarray(grey[..., None])):
        assert (detect_edges(same) ^ edges).sum() < 10


@pytest.mark.parametrize(
    "image",
    [
        DISC * 3000 - 500,
        DISC * 1e-6,
        np.uint16(DISC * 900),
        np.dstack([DISC, 1 - DISC, 0 * DISC]),
        np.dstack([0 * DISC, DISC]),
    ],
    ids=["any range", "tiny range", "few bits of 16", "colour alone", "alpha alone"],
)
def test_any_kind_of_contrast_is_an_edge(image):
    (curve,) = edge_stages(image).curves
    assert np.abs(off_circle(curve.points)).max() < 1


def test_fainter_figures_are_downscaled_more():
    large = cv2.resize(DISC, None, fx=4, fy=4)
    steps = [
        measure_edges(noisy(large, contrast, level)).grid.step
        for contrast, level in ((0.5, 0), (0.2, 0.39), (0.06, 0.39))
    ]
    assert 1 == steps[0] < steps[1] < steps[2]


def test_sensitivity_adds_edges_without_new_filtering():
    evidence = measure_edges(noisy(DISC * X / 203, 0.25, 0.39))
    counts = [trace_edges(evidence, EdgeSettings(sensitivity=value)).edges().sum() for value in (0, 0.5, 1)]
    assert counts[0] < counts[1] < counts[2]


def test_the_true_noise_level_gives_what_the_estimate_gives():
    image = noisy(DISC, 0.4, 0.39)
    told, estimated = measure_edges(image, EdgeSettings(noise=0.39)), measure_edges(image)
    assert (told.noise, told.grid) == (0.39, estimated.grid)
    assert told.clarity == pytest.approx(estimated.clarity, rel=0.05)
    assert not detect_edges(noisy(DISC, 0.02, 0), noise=1).any()


def test_progress_rises_and_can_cancel():
    shares = []
    detect_edges(DISC, progress=shares.append)
    assert shares[0] == 0 and 0.9 < shares[-1] <= 1

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        detect_edges(DISC, progress=cancel)


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros(5), {}, "must be H x W"),
        (np.where(DISC > 0.5, np.nan, 0), {}, "NaN"),
        (DISC, {"sensitivity": 2}, "sensitivity must be"),
        (DISC, {"downscale": 0}, "downscale must be"),
        (np.broadcast_to(np.uint8(0), (6000, 6000)), {"downscale": 1}, "limit of 25 megapixels"),
    ],
)
def test_bad_input_is_named(image, options, cause):
    with pytest.raises(InputError, match=cause):
        detect_edges(image, **options)


def test_the_command_writes_what_the_functions_give(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    image = noisy(DISC, 0.2, 0.39)
    cv2.imwrite("in/a.png", image)
    cv2.imwrite("in/blank.png", np.zeros((9, 9), np.uint8))
    for line in (
        "in -o out",
        "in/a.png -o a.svg",
        "in/a.png -o a.json",
        "in/a.png -o b.png --no-completion --sensitivity 0.7",
    ):
        assert main(["edges", *line.split()]) == 0
    assert "downscale 2; sigma" in capfd.readouterr().out
    stages = edge_stages(image)
    assert np.array_equal(cv2.imread("out/a.png", cv2.IMREAD_UNCHANGED), 255 * stages.edges())
    assert not cv2.imread("out/blank.png").any()
    assert np.array_equal(cv2.imread("b.png", 0) > 0, detect_edges(image, completion=False, sensitivity=0.7))
    assert [row["points"] for row in json.loads(Path("a.json").read_text())["curves"]] == [
        c.points.tolist() for c in stages.curves
    ]
    assert len(ElementTree.parse("a.svg").getroot()) == len(stages.curves) > 0

    assert main(["edges", "in/a.png", "-o", "in/a.png"]) == main(["edges", "in/a.png", "-o", "a.jpg"]) == 1
    assert np.array_equal(cv2.imread("in/a.png", 0), image)
    assert len(capfd.readouterr().err.splitlines()) == 2

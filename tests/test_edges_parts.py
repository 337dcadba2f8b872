"""The stages of edge detection, each against something independent."""

import cv2
import numpy as np
import pytest

import scf_editor as scf
from scf_editor.edges import operators, support, volumes
from scf_editor.edges.detection import measure_edges
from scf_editor.edges.operators import ORIENTATIONS, PROFILE, RESPONSE, both, derivatives, respond
from scf_editor.edges.outlines import edge_map
from scf_editor.edges.scales import downscale
from scf_editor.geometry import Curve

Y, X = np.mgrid[-20:21, -20:21]


def responses(image):
    """ORIENTATIONS x planes x h x w."""
    derived = derivatives(np.float32(image)[None], 1)
    return np.array([respond(derived, k) for k in range(ORIENTATIONS)])


@pytest.mark.parametrize(("x", "y", "expected"), [(2, 3, 5), (2, -3, -3), (-2, 3, -2), (-2, -3, -5), (0, 0, 0)])
def test_and_is_linear_unless_a_part_vetoes(x, y, expected):
    assert both(np.float32(x), np.float32(y)) == expected


def test_the_linear_part_is_the_slope_across_the_edge():
    slopes = responses(2 * X - 3 * Y)[:, PROFILE, 20, 20]
    angles = np.radians(operators.ANGLES)
    ratios = slopes / (3 * np.cos(angles) - 2 * np.sin(angles))
    assert ratios == pytest.approx(ratios[0], rel=1e-3)


def test_each_orientation_has_unit_noise():
    noise = np.random.default_rng(0).normal(size=(200, 200))
    assert responses(noise)[:, PROFILE, 10:-10, 10:-10].std(axis=(1, 2)) == pytest.approx(1, rel=0.1)


def test_an_operator_is_silent_beside_an_edge_and_past_its_end_where_a_linear_one_is_not():
    level = responses(30 * np.clip(0.5 - Y, 0, 1) * (X < 0))[0]
    logical, linear = level[RESPONSE], np.abs(level[PROFILE])
    assert logical[20, 10] >= linear[20, 10] > 20
    for place in ((22, 10), (20, 22)):
        assert logical[place] == 0 and linear[place] > 3


def test_a_corner_has_two_orientations():
    at_corner = responses(30.0 * ((X < 0) & (Y < 0)))[:, RESPONSE, 18:20, 18:20].max(axis=(1, 2))
    assert min(at_corner[0], at_corner[6]) > 10 > 3 * at_corner[9]


@pytest.mark.parametrize("level", [0.02, 0.1, 0.39, 0.79])
@pytest.mark.parametrize("tone", [0.1, 0.5])
def test_the_noise_is_estimated_through_clipping(level, tone):
    image = np.uint8(np.clip(np.random.default_rng(1).normal(tone, level, (200, 200)), 0, 1) * 255 + 0.5)
    assert downscale(image).noise == pytest.approx(level, rel=0.1)
    assert downscale(np.pad(image, 96, constant_values=128)).noise == pytest.approx(level, rel=0.3)


def test_shapes_without_noise_have_none():
    assert downscale(np.pad(np.float32(np.hypot(X, Y) < 15), 40)).noise == 0


def test_downscaling_averages_cells():
    image = np.random.default_rng(2).uniform(0.1, 0.9, (900, 601, 3))
    small = downscale(image, step=3)
    assert small.grid == (300, 201, 1, 1, 3)
    assert small.image[:, :200] == pytest.approx(image[:, :600].reshape(300, 3, 200, 3, 3).mean(axis=(1, 3)), abs=1e-5)


def test_the_support_follows_the_completion_field():
    patch = np.zeros((3, 3, ORIENTATIONS), np.uint16)
    patch[1, 1, 2] = volumes.CERTAIN
    spread = support.source_field(patch)
    even = np.indices(spread.shape[:2]).sum(axis=0) % 2 == 0
    assert np.array_equal(support.source_field(patch, 2), spread * even[..., None])
    middle = len(spread) // 2
    field = scf.completion_field(
        [(middle, middle, 30), (middle, middle, 210)], spread.shape[:2], sigma=support.SIGMA, tau=support.TAU, bins=24
    )
    distance = np.hypot(*np.mgrid[: len(spread), : len(spread)] - middle)
    ring = (distance > 4) & (distance < 20)
    assert np.corrcoef(spread[ring].ravel(), (field.source * distance[..., None])[ring].ravel())[0, 1] > 0.98


def test_skipping_the_walks_that_miss_a_tile_changes_nothing_in_it():
    patch = np.random.default_rng(5).integers(volumes.CERTAIN // 10, size=(60, 70, ORIENTATIONS), dtype=np.uint16)
    whole, inner = support.source_field(patch), support.source_field(patch, margin=22)
    assert np.array_equal(whole[44:-44, 44:-44], inner[44:-44, 44:-44]) and inner.sum() < 0.6 * whole.sum()


@pytest.mark.parametrize("count", [0, 5, 64, 5000])
def test_batches_give_the_plain_perceptron(count):
    network = volumes.shipped_network("field")
    values = features = np.random.default_rng(3).random((count, len(network[0])), np.float32)
    for matrix in network[:-1]:
        values = np.maximum(values @ matrix, 0)
    assert volumes.probabilities(network, features) == pytest.approx(
        1 / (1 + np.exp(-values @ network[-1][:, 0])), abs=1e-5
    )


@pytest.mark.parametrize("level", [0.01, 0.4])
def test_tiles_leave_no_seams(level, monkeypatch):
    random = np.random.default_rng(4)
    image = cv2.resize(random.random((6, 7, 3)), (187, 150), interpolation=cv2.INTER_NEAREST) + random.normal(
        0, level, (150, 187, 3)
    )
    whole = measure_edges(image).strengthened
    monkeypatch.setattr(volumes, "_TILE", 40)
    assert whole.max() > volumes.CERTAIN / 2
    assert np.abs(measure_edges(image).strengthened.astype(int) - whole).max() < 0.02 * volumes.CERTAIN


@pytest.mark.parametrize("seed", range(20))
def test_a_closed_curve_is_drawn_thin_and_unbroken(seed):
    random, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 17)
    points = random.uniform(28, 32, 2) + random.uniform(8, 25, 2) * np.column_stack([np.cos(angles), np.sin(angles)])
    marks = edge_map([Curve(points)], (60, 60))
    assert cv2.connectedComponents(np.uint8(~marks), connectivity=4)[0] == 3
    assert marks.sum() <= np.abs(np.diff(points, axis=0)).max(axis=1).sum() * 1.1

"""Fitting sigma to curves."""

import numpy as np
import pytest

import scf_editor as scf
from scf_editor.fields.fitting import fit_sigma
from scf_editor.geometry import angle_of, resample
from scf_editor.guides import Guide
from scf_editor.progress import Cancelled

ARC = [(0, 0), (50, 20), (100, 0)]
ESS = [(0, 0), (30, 15), (70, -15), (100, 0)]


def drawn(controls):
    return Guide(tuple((x, y, False) for x, y in controls)).points


def walks_between(sigma, gap, leave, arrive, count):
    """Of free walks from one keypoint, those that happen to arrive at another."""
    random, step, spread, walks = np.random.default_rng(0), gap / 64, sigma * np.sqrt(gap), []
    while len(walks) < count:
        headings = np.radians(leave) + random.normal(0, sigma * np.sqrt(step), (4000, 96)).cumsum(axis=1)
        places = step * np.exp(1j * headings).cumsum(axis=1)
        last = np.arange(len(places)), np.abs(places - gap).argmin(axis=1)
        near = np.abs(places[last] - gap) < 0.08 * spread * gap + step / 2
        for i in np.flatnonzero(near & (np.abs(headings[last] - np.radians(arrive)) < 0.25 * spread)):
            walks.append(np.r_[0, places[i, : last[1][i] + 1]].view(float).reshape(-1, 2))
    return walks[:count]


@pytest.mark.parametrize(
    ("sigma", "gap", "leave", "arrive"),
    [(0.01, 400, 0, 0), (0.05, 40, 15, -15), (0.1, 40, 15, 15), (0.158, 40, 45, -45), (0.4, 12, 50, -50)],
)
def test_sigma_is_recovered_from_walks_between_fixed_keypoints_at_any_sampling(sigma, gap, leave, arrive):
    walks = walks_between(sigma, gap, leave, arrive, 30)
    assert fit_sigma(walks) == pytest.approx(sigma, rel=0.1)
    for count in (30, 500):
        assert fit_sigma([resample(walk, count) for walk in walks]) == pytest.approx(sigma, rel=0.15)


def test_sigma_is_recovered_from_free_walks_of_any_length():
    walks = scf.sample_walks((0, 0, 0), sigma=0.158, tau=70, count=60)
    assert fit_sigma(walks, 70) == pytest.approx(0.158, rel=0.1)


@pytest.mark.parametrize("controls", [ARC, ESS, [(0, 0), (50, 20), (60, 60), (0, 50), (0, 0)]])
def test_a_drawn_curve_fits_alike_at_any_sampling_place_direction_and_size(controls):
    points = drawn(controls)
    sigma = fit_sigma([points])
    turned = points @ np.array([[0.6, 0.8], [-0.8, 0.6]]) + 300
    for same in (resample(points, 30), resample(points, 3000), scf.Curve(turned[::-1].repeat(2, axis=0))):
        assert fit_sigma([same]) == pytest.approx(sigma, rel=0.04)
    assert fit_sigma([100 * points]) == pytest.approx(sigma / 10, rel=0.01)
    assert fit_sigma([points] * 10) == pytest.approx(sigma, rel=0.01)


def test_bolder_curves_give_more_wobble_and_enough_to_join_their_ends():
    curves = [drawn([(0, 0), (50, height), (100, 0)]) + 20 for height in (3, 10, 25)] + [drawn(ESS) + 20]
    sigmas = [fit_sigma([points]) for points in curves]
    assert sigmas == sorted(sigmas)
    for points, sigma in zip(curves[:3], sigmas, strict=False):
        keypoints = np.column_stack([points[[0, -1]], angle_of(points[[1, -2]] - points[[0, -1]])])
        (traced,) = scf.completion_field(keypoints, (100, 140), sigma=sigma).curves
        assert np.abs(resample(traced.points, 50) - resample(points, 50)).max() < 5


def test_straight_lines_lower_the_fit_but_cannot_make_one():
    line = [(0, 0), (80, 60)]
    assert fit_sigma([drawn(ESS), line]) < fit_sigma([drawn(ESS)])
    with pytest.raises(scf.InputError, match="straight"):
        fit_sigma([line, drawn([(0, 0), (30, 10), (90, 30)])])


@pytest.mark.parametrize(
    ("curves", "tau", "message"),
    [
        ([], None, "no curves"),
        ([[(5, 5), (5, 5)]], None, "no curves"),
        ([[(0, 0), (np.nan, 1)]], None, "NaN"),
        ([[(0, 0)]], None, "two points"),
        ([ARC], -1, "tau must be"),
    ],
)
def test_bad_input_is_named(curves, tau, message):
    with pytest.raises(scf.InputError, match=message):
        fit_sigma(curves, tau)


def test_a_fit_can_be_cancelled():
    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        fit_sigma([drawn(ARC)], progress=cancel)

"""The two field schemes against oracles that share no code with them."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import scf_editor as scf
from scf_editor.fields import exact
from scf_editor.fields.exact import ExactSolver
from scf_editor.geometry import Grid, Role, angle_of, direction, turn
from scf_editor.kernels import parallel_map
from scf_editor.progress import Cancelled

PAIR = np.array([(22.3, 34.6, 30), (57.8, 31.2, 150)])
SHAPE = (64, 80)
WALK = {"sigma": 0.15, "tau": 40}


def assert_close(actual, expected, share):
    """Within a share of the expected maximum, which must not be zero."""
    assert np.max(expected) > 0
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.max(expected))


def scattered(count, side, seed):
    random = np.random.default_rng(seed)
    return np.column_stack([random.uniform(5, side - 5, (count, 2)), random.uniform(0, 360, count)])


def algorithm_1(keypoints, shape, sigma, tau, bins, parts=1):
    """The paper's steps, one orientation at a time, in float64."""
    state, total = np.zeros((2, *shape, bins))
    for x, y, angle in keypoints:
        state[round(y), round(x), round(angle * bins / 360) % bins] += 1 / len(keypoints)
    rate = sigma**2 / (2 * (2 * np.pi / bins) ** 2) / parts
    for _ in range(max(shape)):
        for k, angle in enumerate(np.arange(bins) * 2 * np.pi / bins):
            plane = np.pad(state[..., k], 1)
            plane += abs(np.cos(angle)) * (np.roll(plane, 1 if np.cos(angle) >= 0 else -1, axis=1) - plane)
            plane += abs(np.sin(angle)) * (np.roll(plane, -1 if np.sin(angle) >= 0 else 1, axis=0) - plane)
            state[..., k] = plane[1:-1, 1:-1]
        for _ in range(parts):
            state = rate * (np.roll(state, 1, 2) + np.roll(state, -1, 2)) + (1 - 2 * rate) * state
        state *= np.exp(-1 / tau)
        total += state
    return total


@pytest.mark.parametrize(
    ("shape", "bins", "sigma", "parts"),
    [
        ((32, 32), 36, 0.158, 1),
        ((13, 43), 7, 0.3, 1),
        ((41, 9), 12, 0.1, 1),
        ((1, 17), 4, 0.5, 1),
        ((18, 1), 8, 0.5, 1),
        ((7, 8), 2, 0.5, 1),
        ((9, 24), 1, 0.1, 1),
        ((21, 27), 36, 0.3, 6),
        ((15, 16), 5, 2.0, 6),
    ],
)
def test_paper_scheme_is_algorithm_1(shape, bins, sigma, parts):
    corner = np.array([shape[1] - 1, shape[0] - 1, 360])
    sources = np.array([(0.1, 0.9, 0.06), (0.6, 0.3, 0.71), (0, 0, 0.9), (1, 1, 0.3)]) * corner
    field = scf.completion_field(sources, shape, sinks=[], sigma=sigma, tau=15, scheme="paper", bins=bins)
    assert_close(field.source, algorithm_1(sources, shape, sigma, 15, bins, parts), 1e-5)


def test_paper_scheme_turns_the_sink_field_and_multiplies():
    source, sink, shape = (5, 12, 30), (25, 10, 150), (22, 31)
    field = scf.completion_field([source], shape, sinks=[sink], scheme="paper", bins=12, **WALK)
    forward, backward = (algorithm_1([keypoint], shape, **WALK, bins=12) for keypoint in (source, sink))
    assert_close(field.sink, np.roll(backward, 6, axis=2), 1e-5)
    assert_close(field.completion, forward * np.roll(backward, 6, axis=2), 1e-5)
    assert field.affinities[0, 1] == pytest.approx(forward[10, 25, 11], rel=1e-4)


@pytest.mark.parametrize(
    "roles", [["auto"] * 4, ["source", "auto", "sink", "auto"], ["source", "source", "auto", "sink"]]
)
def test_paper_scheme_marginalises_by_the_loop_of_section_2_2(roles):
    keypoints, settings = scattered(4, 30, seed=1), {"scheme": "paper", "bins": 12, "sigma": 0.4, "tau": 30}
    expected = 0
    for i in (i for i, role in enumerate(roles) if role != "sink"):
        sinks = [keypoints[j] for j, role in enumerate(roles) if role != "source" and j != i]
        expected += scf.completion_field([keypoints[i]], (30, 30), sinks=sinks, **settings).completion
    # The labelled sources share one run, and so a weight of 1.
    if roles.count("source") == 2:
        expected -= scf.completion_field(keypoints[:2], (30, 30), sinks=keypoints[2:], **settings).completion
    assert_close(scf.completion_field(keypoints, (30, 30), roles=roles, **settings).completion, expected, 1e-5)


@pytest.mark.parametrize(("sigma", "tau", "angle", "bins"), [(0.1, 30, 0, 36), (0.3, 15, 123, 36), (0.15, 25, 301, 24)])
def test_source_field_is_where_simulated_walks_go(sigma, tau, angle, bins):
    start = (*((39.3, 40.4) - 20 * direction(angle)), angle)
    solved = scf.completion_field([start], (80, 80), sigma=sigma, tau=tau, bins=bins).source
    walked = scf.simulate_source_field(start, (80, 80), sigma=sigma, tau=tau, bins=bins, count=100_000)
    assert solved.sum() == pytest.approx(walked.sum(), rel=0.02)
    difference = gaussian_filter(solved / solved.sum() - walked / walked.sum(), (2, 2, 0))
    assert np.abs(difference).sum() / 2 < 0.04


def test_source_field_has_the_walks_moments():
    """Closed forms: the total time is tau, and the mean advance is 1 / (1/tau + sigma²/2)."""
    sigma, tau = 0.2, 8
    density = scf.completion_field([(100, 100, 90)], (200, 200), sigma=sigma, tau=tau).source.sum(axis=2)
    assert density.sum() == pytest.approx(tau, rel=0.01)
    assert np.average(100 - np.arange(200), weights=density.sum(axis=1)) == pytest.approx(
        1 / (1 / tau + sigma**2 / 2), rel=0.01
    )


def test_sampled_walks_follow_the_seed_and_the_settings():
    walks = scf.sample_walks((10, 20, 90), sigma=0.2, tau=8, count=4000, seed=3)
    again, other = (scf.sample_walks((10, 20, 90), sigma=0.2, tau=8, count=4000, seed=seed)[0] for seed in (3, 4))
    assert np.array_equal(walks[0], again) and not np.array_equal(walks[0], other)
    assert all(tuple(walk[0]) == (10, 20) for walk in walks)
    assert np.mean([walk[-1] for walk in walks], axis=0) == pytest.approx((10, 20 - 1 / (1 / 8 + 0.02)), abs=0.5)


@pytest.mark.parametrize("sigma", [0.05, 0.3])
def test_a_pair_binds_alike_at_any_rotation(sigma):
    figures = []
    for angle in np.arange(0, 360, 23.3):
        pair = np.column_stack([63.3 + np.outer((-10, 10), direction(angle)), (angle + 5, angle + 175)])
        field = scf.completion_field(pair, (128, 128), sigma=sigma, tau=30)
        figures.append((field.affinities[0, 1], field.density.sum()))
    assert (np.ptp(figures, axis=0) / np.mean(figures, axis=0) < 0.03).all()


@pytest.mark.parametrize("scheme", ["exact", "paper"])
def test_mirroring_the_keypoints_mirrors_the_field(scheme):
    mirrored = PAIR * (1, -1, -1) + (0, SHAPE[0] - 1, 0)
    field, mirror = (scf.completion_field(k, SHAPE, scheme=scheme, **WALK) for k in (PAIR, mirrored))
    assert_close(mirror.completion[::-1, :, -np.arange(36)], field.completion, 1e-3)


@pytest.mark.parametrize("bins", [36, 9, 50])
def test_completion_is_source_times_sink(bins):
    field = scf.completion_field(PAIR[:1], SHAPE, sinks=PAIR[1:], bins=bins, **WALK)
    assert_close(field.completion, field.source * field.sink, 1e-4)


def test_swapping_source_and_sink_turns_the_field_round():
    there, back = (scf.completion_field([a], SHAPE, sinks=[b], **WALK) for a, b in (PAIR, PAIR[::-1]))
    assert_close(np.roll(back.completion, 18, axis=2), there.completion, 1e-5)
    assert there.affinities[0, 1] == pytest.approx(back.affinities[0, 1], rel=0.02)
    assert there.affinities[1, 0] == 0


def test_affinity_is_the_source_field_at_the_sink():
    field = scf.completion_field([(20.4, 30.2, 17)], SHAPE, sinks=[(55, 25, 170)], **WALK)
    assert field.affinities[0, 1] == pytest.approx(field.source[25, 55, 35], rel=1e-3)


@pytest.mark.parametrize("bins", [36, 7])
@pytest.mark.parametrize("roles", [["auto"] * 6, ["source", "sink", "auto"] * 2])
def test_marginalised_field_is_the_sum_over_pairs(roles, bins):
    keypoints = scattered(6, 60, seed=2)
    alone = [scf.completion_field([keypoint], (60, 60), bins=bins, **WALK) for keypoint in keypoints]
    expected = sum(
        alone[i].source.astype(float) * alone[j].sink
        for i, j in np.ndindex(6, 6)
        if i != j and roles[i] != "sink" and roles[j] != "source"
    )
    assert_close(scf.completion_field(keypoints, (60, 60), roles=roles, bins=bins, **WALK).completion, expected, 1e-4)


def test_skipping_and_interpolating_leave_a_crowded_field_as_it_is(monkeypatch):
    keypoints = scattered(40, 300, seed=3)
    quick = scf.completion_field(keypoints, (300, 300), **WALK).density
    monkeypatch.setattr(exact, "_NEGLIGIBLE", 0.0)
    monkeypatch.setattr(exact, "_FAINT", 0.0)
    lay_copies = exact.lay_copies
    monkeypatch.setattr(exact, "lay_copies", lambda *walk: lay_copies(*walk)._replace(smooth_beyond=1e30))
    thorough = scf.completion_field(keypoints, (300, 300), **WALK).density
    shown = thorough > 1e-3 * thorough.max()
    assert_close(quick, thorough, 1e-3)
    np.testing.assert_allclose(quick[shown], thorough[shown], rtol=0.03)


def test_keypoints_back_to_back_do_not_complete_each_other():
    assert not scf.completion_field([(40, 30, 0), (39, 30, 180)], SHAPE, **WALK).density.any()


@pytest.mark.parametrize("scheme", ["exact", "paper"])
def test_density_and_theta_star_reduce_the_volume(scheme):
    field = scf.completion_field(PAIR[:1], SHAPE, sinks=PAIR[1:], scheme=scheme, **WALK)
    assert field.completion.shape == (*SHAPE, 36)
    assert_close(field.density, field.completion.sum(axis=2), 1e-6)
    np.testing.assert_array_equal(field.magnitude, field.completion.max(axis=2))
    np.testing.assert_array_equal(field.theta_star, 10 * field.completion.argmax(axis=2))


def test_theta_star_runs_along_the_curve():
    field = scf.completion_field(PAIR[:1], SHAPE, sinks=PAIR[1:], **WALK)
    points = field.curves[0].points
    columns, rows = np.rint(points[:-1]).astype(int).T
    assert np.abs(turn(field.theta_star[rows, columns], angle_of(np.diff(points, axis=0)))).max() < 10


def test_a_grid_shows_part_of_the_same_field():
    roles = np.full(2, Role.AUTO)
    whole, part, halved = (
        ExactSolver(PAIR, roles, grid, 0.15, 40, 36).summary("completion").density
        for grid in (Grid(*SHAPE), Grid(20, 30, 25, 21), Grid.covering(0, 0, 80, 64, 2))
    )
    assert_close(part, whole[21:41, 25:55], 1e-4)
    assert abs(2 * halved[:, 20].argmax() + 0.5 - whole[:, 40].argmax()) <= 1


def test_default_walk_follows_the_gap():
    small, large = (scf.completion_field(PAIR * (zoom, zoom, 1), (64 * zoom, 80 * zoom)) for zoom in (1, 8))
    assert (large.sigma, large.tau) == pytest.approx((small.sigma / 8**0.5, small.tau * 8))


@pytest.mark.parametrize("scheme", ["exact", "paper"])
@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_keypoints_complete_nothing(scheme, count):
    field = scf.completion_field(PAIR[:count], SHAPE, scheme=scheme)
    assert field.density.shape == SHAPE and not field.density.any() and not field.curves
    assert field.affinities.shape == (count, count) and field.source.any() == bool(count)


@pytest.mark.parametrize("scheme", ["exact", "paper"])
@pytest.mark.parametrize(("sigma", "tau"), [(1e-9, 1e-9), (1e-4, 1e6), (10, 1e6), (10, 0.01)])
def test_extreme_walks_stay_finite(scheme, sigma, tau):
    field = scf.completion_field([(5, 8, 0), (15, 8, 180)], (16, 20), sigma=sigma, tau=tau, scheme=scheme)
    for array in (field.source, field.completion, field.affinities, *(curve.points for curve in field.curves)):
        assert np.isfinite(array).all() and array.min() >= 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"keypoints": [(90, 10, 0)]}, r"\(90, 10\) is off the 80 x 64 image"),
        ({"keypoints": [(10, np.nan, 0)]}, "NaN"),
        ({"keypoints": [(10, 10)]}, "rows of"),
        ({"keypoints": "left"}, "rows of"),
        ({"keypoints": np.ones((20_001, 3))}, "limit of 20,000"),
        ({"sinks": [(10, -1, 0)]}, "off the"),
        ({"roles": ["source"]}, "1 role for 2 keypoints"),
        ({"roles": ["source", "drain"]}, "'drain'"),
        ({"roles": ["auto"] * 2, "sinks": PAIR}, "not both"),
        ({"sigma": 0}, "sigma must be greater than 0"),
        ({"sigma": np.nan}, "sigma must be a finite number"),
        ({"tau": -1}, "tau must be greater than 0"),
        ({"bins": 0}, "bins"),
        ({"scheme": "fast"}, "'exact' or 'paper'"),
        ({"shape": (64, 0)}, "shape"),
        ({"shape": 64}, "shape"),
        ({"shape": (10**5, 10**5)}, "300 megapixels"),
        ({"shape": (4000, 4000), "scheme": "paper"}, "too slow"),
    ],
)
def test_bad_input_is_one_line(arguments, cause):
    with pytest.raises(scf.InputError, match=cause) as error:
        scf.completion_field(**{"keypoints": PAIR, "shape": SHAPE} | arguments)
    assert "\n" not in str(error.value)


def test_a_volume_past_the_limit_is_refused():
    with pytest.raises(scf.InputError, match="fewer bins"):
        scf.completion_field(PAIR, (8000, 8000)).volume("completion")


@pytest.mark.parametrize("arguments", [{"count": -1}, {"count": 2.5}, {"sigma": None}, {"tau": 0}, {"seed": -1}])
def test_bad_input_to_the_walks_is_refused(arguments):
    with pytest.raises(scf.InputError):
        scf.sample_walks(PAIR[0], **WALK | arguments)
    with pytest.raises(scf.InputError):
        scf.simulate_source_field(PAIR[0], SHAPE, **WALK | arguments)


@pytest.mark.parametrize("scheme", ["exact", "paper"])
def test_progress_can_cancel(scheme):
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        scf.completion_field(PAIR, SHAPE, scheme=scheme, progress=cancel).volume("completion")


def test_parallel_map_keeps_order_when_nested():
    table = parallel_map(lambda row: parallel_map(lambda column: row * 5 + column, range(5)), range(7))
    assert np.ravel(table).tolist() == list(range(35))


def test_the_phase_of_gamma_is_scipys():
    from scipy.special import loggamma

    from scf_editor.fields.harmonics import gamma_phase

    z = np.arange(1, 400)[:, None] / 2 + 1j * np.linspace(0, 200, 50)
    np.testing.assert_allclose(np.exp(1j * gamma_phase(z)), np.exp(1j * loggamma(z).imag), atol=1e-10)

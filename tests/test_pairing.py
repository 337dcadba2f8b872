"""Which keypoints join, and along what curve."""

from itertools import combinations

import networkx
import numpy as np
import pytest

import scf_editor as scf
from scf_editor.fields.gaps import bend_between, walk_for
from scf_editor.fields.neighbours import nearest_others, nearest_pairs
from scf_editor.fields.pairing import PairModel, Rules, best_matching, join_keypoints
from scf_editor.fields.tracing import TraceError
from scf_editor.geometry import Role, angle_of, direction, resample, turn
from scf_editor.progress import Cancelled
from scf_editor.settings.completion import WalkSettings

SHAPE = (256, 256)
RAILS = np.array([(100, 100, 0), (140, 100, 180), (100, 112, 0), (140, 112, 180)], float)


def joined(result):
    return {curve.keypoints for curve in result.curves}


def model_of(keypoints, gap=40):
    return PairModel(np.array(keypoints, float), gap, *walk_for(gap, WalkSettings()))


def heaviest(edges):
    """The weight of the best matching, by trying every one."""
    if not edges:
        return 0
    (a, b, weight), rest = edges[0], edges[1:]
    return max(heaviest(rest), weight + heaviest([edge for edge in rest if {a, b}.isdisjoint(edge[:2])]))


@pytest.mark.parametrize("seed", range(10))
def test_matching_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    pairs = random.permutation(list(combinations(range(9), 2)))[: 4 + 2 * seed]
    weights = random.uniform(-0.3, 1, len(pairs))
    chosen = best_matching(*pairs.T, weights)
    assert len(set(pairs[chosen].ravel())) == 2 * len(chosen)
    assert weights[chosen].sum() == pytest.approx(heaviest(np.column_stack([pairs, weights]).tolist()), abs=1e-4)


@pytest.mark.parametrize(("lightest", "heaviest"), [(1, 3), (50, 60), (1, 1000), (1000, 1100)])
def test_matching_equals_a_librarys_where_blossoms_nest(lightest, heaviest):
    random = np.random.default_rng(heaviest)
    for count in random.integers(5, 60, 40):
        pairs = random.permutation(list(combinations(range(count), 2)))[: int(count * random.uniform(1, 5))]
        weights = random.integers(lightest, heaviest, len(pairs))
        chosen, graph = best_matching(*pairs.T, weights), networkx.Graph()
        graph.add_weighted_edges_from(np.column_stack([pairs, weights]).tolist())
        assert len(set(pairs[chosen].ravel())) == 2 * len(chosen)
        assert weights[chosen].sum() == sum(graph.edges[e]["weight"] for e in networkx.max_weight_matching(graph))


def test_candidates_are_the_twelve_cheapest_of_all():
    keypoints = np.random.default_rng(0).uniform(0, (900, 300, 360), (600, 3))
    distances = np.linalg.norm(keypoints[:, None, :2] - keypoints[:, :2], axis=2) / 40 + 1e-12
    costs = distances + np.array([[bend_between(a, b) for b in keypoints] for a in keypoints]) / distances
    wanted = {(min(i, j), max(i, j)) for i, row in enumerate(costs) for j in row.argsort()[:12] if row[j] < np.inf}
    assert set(zip(*model_of(keypoints).candidates(np.full(600, Role.AUTO)), strict=True)) == wanted


@pytest.mark.parametrize("count", [2, 5, 80])
def test_nearest_others_are_those_of_the_distance_table(count):
    points = np.random.default_rng(count).random((count, 2))
    table = np.linalg.norm(points[:, None] - points, axis=2)
    distances, near = nearest_others(points, 6)
    assert np.array_equal(near, table.argsort()[:, 1:7]) and distances == pytest.approx(np.sort(table)[:, 1:7])
    wanted = sorted({(min(i, j), max(i, j)) for i, row in enumerate(near) for j in row})
    assert list(zip(*nearest_pairs(points, 6), strict=True)) == wanted
    assert (nearest_others(np.zeros((count, 2)), 2)[1] != np.arange(count)[:, None]).all()


def test_a_crowd_is_paired_with_steady_progress_and_can_be_cancelled():
    model, roles = model_of(np.random.default_rng(0).uniform(0, 360, (200, 3))), np.full(200, Role.AUTO)
    shares = []
    join_keypoints(model, roles, progress=shares.append)
    assert np.diff([0, *shares, 1]) == pytest.approx(0.06, abs=0.0601)

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        join_keypoints(model, roles, progress=cancel)


@pytest.mark.parametrize("start", [0, 17, 90])
@pytest.mark.parametrize("sides", [3, 4])
@pytest.mark.parametrize("figure", ["circle", "polygon"])
def test_the_papers_figures_close(figure, sides, start):
    bearings = start + np.arange(sides) * 360 / sides
    places = 128 + 60 * direction(bearings)
    onward = angle_of(np.roll(places, -1, axis=0) - places)
    angles = (bearings + 90, bearings - 90) if figure == "circle" else (onward, np.roll(onward, 1) + 180)
    field = scf.completion_field(np.column_stack([np.tile(places, (2, 1)), np.concatenate(angles)]), SHAPE)
    assert joined(field) == {(i, sides + (i + 1) % sides) for i in range(sides)}
    radii = np.hypot(*(np.vstack([curve.points for curve in field.curves]) - 128).T)
    if figure == "circle":
        assert np.abs(radii / 60 - 1).max() < 0.12
    else:
        assert radii.min() == pytest.approx(60 * np.cos(np.pi / sides), abs=0.2)


@pytest.mark.parametrize(("leave", "arrive"), [(0, 180), (40, 140), (30, 210), (70, 170), (-60, 240)])
def test_a_curve_ends_on_its_keypoints_along_their_tangents(leave, arrive):
    pair = np.array([(80.3, 120.6, leave), (160.9, 120.1, arrive)])
    (curve,) = scf.completion_field(pair, SHAPE).curves
    np.testing.assert_allclose(curve.points[[0, -1]], pair[:, :2], atol=1e-6)
    headings = angle_of(np.diff(curve.points, axis=0))
    assert np.abs(turn(headings[[0, -1]], (leave, arrive + 180))).max() < 3
    assert np.abs(turn(headings[:-1], headings[1:])).max() < 5


def test_a_gentle_curve_is_the_cubic_of_least_bending():
    """For small angles the likeliest walk minimises ∫ y''² dx."""
    (curve,) = scf.completion_field([(50, 100, 12), (150, 100, 175)], SHAPE, sigma=0.03).curves
    t = (curve.points[:, 0] - 50) / 100
    height = 100 * t * (1 - t) * ((1 - t) * np.tan(np.radians(12)) + t * np.tan(np.radians(5)))
    assert np.abs(100 - curve.points[:, 1] - height).max() < 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_scene_completes_alike_at_eight_times_the_size(seed):
    random = np.random.default_rng(seed)
    centres, angles = random.uniform(30, 226, (4, 2)), random.uniform(0, 360, 4)
    ends = np.vstack([centres - 15 * direction(angles), centres + 15 * direction(angles)])
    keypoints = np.column_stack([ends, np.concatenate([angles, angles + 180]) + random.uniform(-30, 30, 8)])
    small, large = (scf.completion_field(keypoints * (zoom, zoom, 1), (256 * zoom,) * 2) for zoom in (1, 8))
    assert len(small.curves) == 4 and joined(small) == joined(large)
    for a, b in zip(small.curves, large.curves, strict=True):
        assert np.abs(resample(a.points, 50) - resample(b.points, 50) / 8).max() < 0.01 * 30


def test_crossing_contours_keep_their_partners():
    cross = [(100, 128, 0), (156, 128, 180), (128, 100, 270), (128, 156, 90)]
    assert joined(scf.completion_field(cross, SHAPE)) == {(0, 1), (2, 3)}


def test_curves_run_from_source_to_sink():
    assert joined(scf.completion_field(RAILS[:2], SHAPE, roles=["sink", "auto"])) == {(1, 0)}
    assert not scf.completion_field(RAILS[:2], SHAPE, roles=["source", "source"]).curves


@pytest.mark.parametrize(
    ("rules", "pairs"),
    [
        (Rules(), {(0, 1), (2, 3)}),
        (Rules(forced=frozenset([(0, 3)])), {(0, 3), (1, 2)}),
        (Rules(forbidden=frozenset([(0, 1), (0, 3)])), {(2, 3)}),
        (Rules(taken=frozenset([0, 1])), {(2, 3)}),
    ],
)
def test_the_users_rules_hold(rules, pairs):
    assert joined(join_keypoints(model_of(RAILS), np.full(4, Role.AUTO), rules)) == pairs


@pytest.mark.parametrize(
    ("keypoints", "settings", "reason"),
    [
        ([(100, 100, 180), (140, 100, 0)], {}, "faces no keypoint"),
        ([(100, 100, 0), (100, 100, 0)], {}, "faces no keypoint"),
        ([(100, 100, 60), (140, 100, 120)], {"sigma": 0.02}, "raise sigma or tau"),
        (RAILS[:3], {}, "partners are taken"),
    ],
)
def test_a_single_keypoint_says_why(keypoints, settings, reason):
    unjoined = scf.completion_field(keypoints, SHAPE, **settings).unjoined
    assert unjoined and all(reason in single.reason for single in unjoined)


def test_a_failed_trace_says_why():
    model = PairModel(np.array([(100.0, 100, 180), (140, 100, 0)]), 40, 0.02, 40)
    result = join_keypoints(model, np.full(2, Role.AUTO), Rules(forced=frozenset([(0, 1)])))
    assert not result.curves
    assert result.unjoined == [((0, 1), "the field fades out between them; raise sigma or tau")]


def test_any_pair_is_traced_without_a_loop_or_refused():
    outcomes = set()
    for leave, arrive in np.random.default_rng(0).uniform(0, 360, (300, 2)):
        try:
            points = model_of([(0, 0, leave), (40, 0, arrive)]).trace(0, 1).points
        except TraceError:
            outcomes.add("refused")
            continue
        outcomes.add("traced")
        assert np.ptp(np.unwrap(angle_of(np.diff(points, axis=0)), period=360)) < 360
    assert outcomes == {"traced", "refused"}

"""The numerics of grouping, each against something independent."""

from itertools import product

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import directed_hausdorff
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.svm import LinearSVC
from test_grouping import clutter, same

from scf_editor import completion_field
from scf_editor.geometry import direction
from scf_editor.grouping import cues, paper
from scf_editor.grouping.expansion import Graph, Labelling, cheapest, expand
from scf_editor.grouping.layout import lay_out
from scf_editor.grouping.merging import components, merge
from scf_editor.grouping.ranking import cross_validated, rank_svm
from scf_editor.grouping.scores import agreement
from scf_editor.grouping.shapes import continuation
from scf_editor.grouping.weights import PUBLISHED_COSTS, preset
from scf_editor.progress import no_progress


def random_problem(seed, nodes=9, labels=6, reach=7):
    random = np.random.default_rng(seed)
    first, second = np.triu_indices(nodes, 1)
    edges = random.random(len(first)) < 0.45
    graph = Graph.of(nodes, first[edges], second[edges], random.integers(0, 8, edges.sum()) / 10)
    open_to = np.array(
        [random.permutation(nodes)[:reach] for _ in range(labels - 2)] + [range(reach), range(nodes - reach, nodes)]
    )
    costs = random.integers(0, 12, open_to.shape) / 10 if seed % 2 else random.random(open_to.shape)
    return graph, open_to, costs


@pytest.mark.parametrize("seed", range(30))
def test_each_expansion_is_the_best_of_all_and_never_raises_the_energy(seed):
    graph, open_to, costs = random_problem(seed)
    state = cheapest(9, open_to, costs)
    for label in [*range(6)] * 2:
        before, best = state.energy(graph), np.inf
        for switching in product([False, True], repeat=7):
            trial, chosen = Labelling(state.labels.copy(), state.paid.copy()), np.array(switching)
            trial.labels[open_to[label, chosen]], trial.paid[open_to[label, chosen]] = label, costs[label, chosen]
            best = min(best, trial.energy(graph))
        expand(state, graph, open_to, costs, np.array([label]), 1)
        assert state.energy(graph) == pytest.approx(best, abs=1e-7) and state.energy(graph) <= before + 1e-12


@pytest.mark.parametrize("material", ["strokes", "contours"])
def test_the_papers_model_ends_where_no_expansion_helps(material):
    model = paper.PaperModel(lay_out(clutter(material, 0, 6), None), no_progress)
    importance = np.array([0.5, 0.3, 0.2])
    state, graph = model.solve(importance, 0.5)
    costs = (paper.cost_multipliers(importance)[:, None, None] * model._costs).reshape(model._open_to.shape)
    energy = state.energy(graph)
    assert energy < cheapest(len(state.labels), model._open_to, costs).energy(graph)
    for label in range(len(costs)):
        expand(state, graph, model._open_to, costs, np.array([label]), 1)
    assert state.energy(graph) == pytest.approx(energy, abs=1e-7)


def test_relatedness_and_data_costs_match_a_plain_reading_of_the_paper():
    layout = lay_out(clutter("strokes", 0, 1)[:14], None)
    model, lines, count = paper.PaperModel(layout, no_progress), layout.lines, 14
    samples = [np.linspace(a, b, 300).view(float).reshape(-1, 2) for a, b in lines]
    apart = np.array(
        [[max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0]) for b in samples] for a in samples]
    )
    steps = lines[:, 1] - lines[:, 0]
    length = np.minimum.outer(abs(steps), abs(steps)) / np.maximum.outer(abs(steps), abs(steps))
    slope = abs(np.subtract.outer(np.angle(steps, deg=True), np.angle(steps, deg=True)) % 180 - 90) / 90
    related = np.array([np.exp(-apart / np.median(apart)), (length + slope) / 2, slope])
    np.testing.assert_allclose(
        model.relatedness(*np.divmod(np.arange(count**2), count)), related.reshape(3, -1), atol=2e-3
    )
    belongs = related[0] > 0.5, (length > 0.6) & (slope > 0.8), slope > 0.8
    for rule, seed in product(range(3), range(count)):
        for line, cost in zip(model._open_to[seed], model._costs[rule, seed], strict=True):
            others = belongs[rule][seed] & (np.arange(count) != line)
            assert cost == pytest.approx(
                max(1 - related[rule, line, others].mean(), 0.1) if others.any() else 1, abs=2e-3
            )


def test_the_published_preset_gives_back_the_published_costs():
    importance = np.array([*preset("paper", "published").importance.values()])
    np.testing.assert_allclose(paper.cost_multipliers(importance), [*PUBLISHED_COSTS.values()])
    assert paper.cost_multipliers(np.array([1.0, 0, 0.5])).tolist() == [0.139, np.inf, 0.278]


@pytest.mark.parametrize(("method", "seed"), list(product(["average", "single"], range(4))))
def test_merging_matches_scipy(method, seed):
    first, second = np.triu_indices(40, 1)
    values = np.random.default_rng(seed).random(len(first))
    merges, tree = (
        merge(40, first, second, values, np.ones_like(values), method == "single"),
        linkage(1 - values, method),
    )
    np.testing.assert_allclose(merges.strength, 1 - tree[:, 2], atol=1e-5)
    assert all(same(merges.labels(40, 40 - count), fcluster(tree, count, "maxclust")) for count in (2, 7, 20))
    assert merges.weight.sum() == len(first)


@pytest.mark.parametrize("seed", range(6))
def test_merging_sparse_repeated_pairs_matches_a_greedy_search(seed):
    random = np.random.default_rng(seed)
    first, second = random.integers(0, 25, (2, 45))
    values, weights = random.random((2, 45))
    merges, labels = merge(25, first, second, values, weights), np.arange(25)
    for join, strength in enumerate(merges.strength, 1):
        keys = np.minimum(labels[first], labels[second]) * 25 + np.maximum(labels[first], labels[second])
        means = {key: np.average(values[keys == key], weights=weights[keys == key]) for key in set(keys) if key % 26}
        best = max(means, key=means.get)
        labels[labels == best % 25] = best // 25
        assert strength == pytest.approx(means[best], abs=1e-5) and same(merges.labels(25, join), labels)
    assert (labels[first] == labels[second]).all()


@pytest.mark.parametrize("links", [0, 20, 60])
def test_components_are_numbered_as_scipy_numbers_them(links):
    (first, second), table = np.random.default_rng(links).integers(50, size=(2, links)), np.zeros((50, 50))
    table[first, second] = 1
    assert np.array_equal(components(first, second, 50), connected_components(table, directed=False)[1])


def test_walks_overlap_as_the_powers_of_their_matrix_do():
    links = np.triu(np.random.default_rng(0).random((30, 30)) ** 20, 1)
    links += links.T
    step = links / (2 * links.sum(axis=1, keepdims=True) + 0.04)
    step += np.diag(1 - step.sum(axis=1))
    for overlap, steps in zip(cues._diffused(links, (3, 6)), (8, 64), strict=True):
        roots = np.sqrt(np.linalg.matrix_power(step, steps))
        np.testing.assert_allclose(overlap, roots @ roots.T, atol=1e-4)


def test_continuation_is_the_completion_fields_affinity():
    def affinity(leaving, facing):
        keypoints = [(100, 200, leaving), (228, 200, facing)]
        return completion_field(keypoints, (400, 400), sigma=np.sqrt(0.8 / 128), tau=128).affinities[0, 1]

    for leaving, facing in ((20, 160), (30, 210), (-50, 180), (60, 100)):
        headings = direction([leaving, facing]) @ np.array([1, 1j]) * np.exp(0.7j)
        ours = continuation(np.array([3j]), headings[:1], np.array([3j + 9 * np.exp(0.7j)]), headings[1:])[0]
        assert ours == pytest.approx(np.log(affinity(leaving, facing) / affinity(0, 180)), abs=0.1)


def test_rank_svm_matches_scikit_learn_and_drops_a_harmful_rule():
    random = np.random.default_rng(0)
    preferences = random.normal((0.8, 0.3, 0.1), (1, 1, 0.5), (4000, 3))
    signs = random.choice([-1, 1], 4000)
    theirs = (
        LinearSVC(C=10 / 4000, loss="hinge", fit_intercept=False, max_iter=10**5)
        .fit(preferences * signs[:, None], signs)
        .coef_[0]
    )
    ours = rank_svm(preferences, 10)
    np.testing.assert_allclose(ours / ours.sum(), theirs / theirs.sum(), atol=0.02)
    assert rank_svm(preferences * (1, -1, 1), 10)[1] == 0


def test_cross_validation_frees_the_weights_when_a_faint_feature_is_the_telling_one():
    preferences = np.random.default_rng(0).normal((0.2, 0.04), (1, 0.01), (900, 2))
    weights, penalty = cross_validated(preferences, np.arange(900) // 30)
    assert penalty >= 100 and np.mean(preferences @ weights > 0) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_scores_match_scikit_learn(seed):
    truth, labels = np.random.default_rng(seed).integers(0, 4, (2, 50))
    labels[:25], pairs = truth[:25], np.triu_indices(50, 1)
    f = f1_score(*((values[:, None] == values)[pairs] for values in (truth, labels)))
    assert agreement(truth, labels) == pytest.approx((f, adjusted_rand_score(truth, labels)))
    assert agreement(np.r_[truth, -1, -1], np.r_[labels, 0, 1]) == agreement(truth, labels)

import numpy as np
import pytest

import scf_editor as scf
from scf_editor.geometry import direction
from scf_editor.grouping.functions import group_fragments
from scf_editor.grouping.grouper import Grouper
from scf_editor.grouping.layout import lay_out
from scf_editor.grouping.primitives import drawing_segments
from scf_editor.grouping.scores import agreement
from scf_editor.grouping.uses import covered_area, loose_ends
from scf_editor.grouping.weights import importance_in, shipped
from scf_editor.gui.examples import proximity_or_continuity, proximity_or_similarity
from scf_editor.settings.grouping import RULES, GroupSettings


def same(a, b):
    return agreement(np.asarray(a), np.asarray(b)).ari == 1


def bars(centres, angles, length):
    half = direction(angles) * np.reshape(length, (-1, 1)) / 2
    return np.hstack([centres - half, centres + half])


def grid(rows, columns, across, down):
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.column_stack([column * across, row * down]).astype(float), row, column


def polyline(points):
    return np.hstack([points[:-1], points[1:]]).astype(float)


def blob(centre, radius, random, count=24, gaps=0.0):
    """An uneven closed outline. With `gaps`, each segment stops short of its neighbours."""
    angles = np.cumsum(random.uniform(0.4, 1.6, count))
    angles = angles * 360 / angles[-1]
    points = centre + radius * (1 + 0.2 * np.sin(np.radians(2 * angles) + random.uniform(0, 6)))[:, None] * direction(
        angles
    )
    segments = polyline(np.vstack([points, points[:1]]))
    step = (segments[:, 2:] - segments[:, :2]) * gaps / 2
    return segments + np.hstack([step, -step])


def clutter(material, seed, count=4):
    random = np.random.default_rng(seed)
    if material == "elements":
        return bars(random.uniform(0, 400, (60, 2)), random.uniform(0, 180, 60), 12)
    gaps = 0.2 * (material == "contours")
    side = 150 * np.sqrt(count)
    return np.vstack(
        [blob(random.uniform(0, side, 2), random.uniform(25, 70), random, gaps=gaps) for _ in range(count)]
    )


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("material", "count"), [("strokes", 4), ("contours", 5), ("contours", 16), ("elements", 0)])
def test_order_place_scale_rotation_and_mirroring_make_no_difference(rules, material, count):
    segments, random = clutter(material, 1, count), np.random.default_rng(2)
    assert lay_out(segments, None).material == material
    labels = scf.group(segments, rules=rules)
    assert 1 < labels.max() + 1 < len(labels)
    for trial in range(3):
        order = random.permutation(len(segments))
        ends = segments.view(complex)[order] * 10 ** random.uniform(-3, 3) * np.exp(1j * random.uniform(0, 7)) + 5 - 3j
        ends = np.where(random.random((len(ends), 1)) < 0.5, ends, ends[:, ::-1])
        assert same(labels[order], scf.group((ends.conj() if trial else ends).view(float), rules=rules))


@pytest.mark.parametrize(
    ("example", "rule", "columns", "nearer"),
    [(proximity_or_similarity, "similarity", 10, 0), (proximity_or_continuity, "continuity", 7, 1)],
)
def test_either_slider_flips_a_classic_display(example, rule, columns, nearer):
    segments = example().lines.segments
    organisations = np.divmod(np.arange(len(segments)), columns)
    by_proximity, by_rival = organisations[nearer], organisations[1 - nearer]
    assert same(scf.group(segments), by_proximity)
    assert same(scf.group(segments, weights={rule: 1}), by_rival)
    assert same(scf.group(segments, weights={"proximity": 0.05}), by_rival)
    assert same(scf.group(segments, weights={rule: 0.6}), by_rival)
    assert same(scf.group(segments, weights={rule: 0.6, "proximity": 1}), by_proximity)


def test_crossing_dashes_are_two_lines_by_continuity_and_two_vees_by_proximity():
    steps = np.r_[-5:0, 1:6]
    places = (np.sign(steps) * (20 * abs(steps) - 8))[:, None]
    segments = np.vstack([bars(places * direction(angle), np.full(10, angle), 12) for angle in (22, -22)])
    assert same(scf.group(segments, weights={"continuity": 1}), np.repeat([0, 1], 10))
    assert same(scf.group(segments, weights={"proximity": 1}), np.tile(steps > 0, 2).astype(int))


def test_the_papers_sliders_flip_clumps_against_slopes():
    centres, row, column = grid(4, 8, 12, 12)
    centres[:, 1] += 30 * (row // 2)
    segments = bars(centres, np.where(column < 4, 45, 135), 8)
    for rival in ("similarity", "continuity"):
        for importance, expected in (((1, 0.02), row // 2), ((0.02, 1), column // 4)):
            weights = dict.fromkeys(RULES["paper"], 0) | dict(zip(("proximity", rival), importance, strict=True))
            labels = scf.group(segments, rules="paper", weights=weights)
            assert all(np.ptp(expected[labels == label]) == 0 for label in set(labels)) and labels.max() < 3


@pytest.mark.parametrize("seed", range(3))
def test_dots_group_along_their_shorter_spacing_despite_jitter(seed):
    random = np.random.default_rng(seed)
    for across, down in ((10, 14), (14, 10)):
        centres, row, column = grid(8, 8, across, down)
        centres += random.uniform(-0.4, 0.4, centres.shape)
        assert same(scf.group(np.hstack([centres, centres])), row if across < down else column)
    centres = grid(8, 8, 10, 10)[0]
    assert not scf.group(np.hstack([centres, centres])).any()


def test_a_path_stands_out_of_clutter_and_clouds_of_dots_stay_whole():
    for seed in range(20, 24):
        display = scf.stimulus("gabor_path", seed=seed)
        path, largest = display.elements["role"] == display.elements["role"][0], scf.group(display.segments) == 0
        assert (path & largest).sum() >= 10 and largest.sum() <= 24
        cloud = np.arange(90) // 30
        dots = np.random.default_rng(seed).random((90, 2)) + np.array([(0, 0), (1.7, 0), (0.5, 1.8)])[cloud]
        assert same(scf.group(np.tile(dots, 2)), cloud)


def test_connectedness_parallelism_and_symmetry_each_outvote_proximity():
    pairs = np.arange(8) // 2
    touching = np.array(
        [
            (x + 0.3, 0, x + length, 0)
            for x, length in zip([0, 30, 75, 79, 98, 128, 173, 177], [30, 30, 4, 4] * 2, strict=True)
        ]
    )
    assert same(scf.group(touching, material="elements", weights="connectedness"), pairs)
    centres = np.column_stack([np.cumsum(np.tile([17, 20], 4)), np.zeros(8)])
    for rule, angles in (("parallelism", np.repeat([70, 110, 70, 110], 2)), ("symmetry", [80, 100, 50, 130] * 2)):
        segments = bars(centres, angles, 16)
        assert same(scf.group(segments, weights=rule), pairs)
        assert same(scf.group(segments, weights="proximity"), (np.arange(8) + 1) // 2)


def test_closure_pairs_brackets_that_face_each_other_against_proximity():
    opening, closing = (polyline(np.array([(x, 0), (0, 0), (0, 60), (x, 60)])) for x in (14, -14))
    segments = np.vstack(
        [part + np.tile((x + 65 * box, 0), 2) for box in range(4) for part, x in ((opening, 0), (closing, 38))]
    )
    boxes = np.arange(24) // 6
    assert same(scf.group(segments, weights="closure"), boxes)
    assert same(scf.group(segments, weights="proximity"), (np.arange(24) + 3) // 6)


def test_colour_needs_a_picture_and_then_counts():
    centres, row, column = grid(6, 6, 20, 23)
    dots, image = np.tile(centres + 15, 2), np.full((150, 140, 3), 255, np.uint8)
    for (x, y), odd in zip((centres + 15).astype(int), column % 2, strict=True):
        image[y - 3 : y + 4, x - 3 : x + 4] = (200, 0, 0) if odd else (0, 0, 200)
    assert same(scf.group(dots), row)
    assert same(scf.group(dots, image=image), column)
    assert same(scf.group(dots, image=image, weights={"colour": 0}), row)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_separate_outlines_are_separate_wholes(gaps):
    random = np.random.default_rng(0)
    outlines = [blob((x, y), radius, random, gaps=gaps) for x, y, radius in ((0, 0, 60), (170, 20, 45), (70, 150, 50))]
    assert same(scf.group(np.vstack(outlines)), np.arange(72) // 24)


def test_a_pen_stroke_stays_whole_across_windows():
    turns = np.linspace(2, 60, 900)
    assert not scf.group(polyline(turns[:, None] * direction(np.degrees(turns)))).any()


def test_both_sides_of_a_contour_count_as_one_line():
    single = clutter("contours", 3)
    across = direction(headings(single) + 90)
    layout = lay_out(np.vstack([single + np.tile(across, 2) * side for side in (0.8, -0.8)]), None)
    assert np.mean(layout.line_of[: len(single)] == layout.line_of[len(single) :]) > 0.9
    assert len(lay_out(single, None).lines) == len(single)


def headings(segments):
    return -np.angle(np.diff(segments.view(complex))[:, 0], deg=True)


@pytest.mark.parametrize("material", ["strokes", "contours", "elements"])
def test_coarser_groups_contain_the_finer_ones(material):
    grouper = Grouper(clutter(material, 4), None, GroupSettings())
    levels = [grouper.labels(GroupSettings(coarseness=value)) for value in np.linspace(0, 1, 9)]
    assert levels[0].max() + 1 == len(levels[0]) and levels[-1].max() == 0
    for fine, coarse in zip(levels, levels[1:], strict=False):  # noqa: RUF007
        assert len(set(zip(fine, coarse, strict=True))) == fine.max() + 1


@pytest.mark.parametrize("rules", RULES)
def test_degenerate_input_gets_the_sensible_result(rules):
    line, segments = (0, 0, 9, 1), clutter("contours", 0)
    assert scf.group([], rules=rules).shape == (0,)
    assert scf.group([line], rules=rules).tolist() == [0]
    assert scf.group([line, line, (9, 1, 0, 0)], rules=rules).tolist() == [0, 0, 0]
    assert scf.group([(3, 3, 3, 3)] * 4, rules=rules).tolist() == [0] * 4
    assert same(scf.group(np.tile(segments, (2, 1)), rules=rules), np.tile(scf.group(segments, rules=rules), 2))
    assert len(set(scf.group(segments, rules=rules, weights=dict.fromkeys(RULES[rules], 0)))) == len(segments)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("material", ["auto", "strokes", "contours", "elements"])
def test_crowded_ties_dots_and_collinear_lines_never_break_it(rules, material):
    random = np.random.default_rng(0)
    star = bars(np.zeros((70, 2)), np.arange(70) * 2.5, 10)
    cases = [star, np.array([(0, 0, 1e-9, 0), (1e6, 0, 1e6, 1e-3), (5, 5, 9, 9)])]
    for count in (2, 2, 3, 3, 4, 6, 12, 40):
        lattice = random.integers(0, 4, (count, 4)).astype(float)
        cases += [lattice, lattice * (1, 0, 1, 0), np.tile(lattice[:, :2], 2)]
    for segments in cases:
        weights = dict(zip(RULES[rules], random.random(8) * (random.random(8) < 0.6), strict=False))
        labels = scf.group(segments, rules=rules, material=material, weights=weights, coarseness=random.random())
        assert len(labels) == len(segments) and set(labels) == set(range(labels.max() + 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segments": [(0, 0, 1)]}, "rows of"),
        ({"segments": [(0, 0, 1, np.nan)]}, "NaN"),
        ({"segments": np.zeros((50_001, 4))}, "limit of 50,000"),
        ({"weights": "published"}, "one of learned, equal"),
        ({"weights": {"closure": 1}, "rules": "paper"}, "no rule called closure"),
        ({"weights": {"proximity": -1}}, "greater than or equal to 0"),
        ({"weights": shipped("paper"), "rules": "full"}, "for the paper model"),
        ({"rules": "half"}, "'full' or 'paper'"),
        ({"coarseness": 2}, "coarseness"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(scf.InputError, match=message):
        scf.group(**{"segments": [(0, 0, 1, 1)]} | options)


def test_reasons_name_the_rule_that_decided():
    segments = proximity_or_similarity().lines.segments
    for importance, decisive in (({}, "proximity"), ({"similarity": 1}, "similarity")):
        settings = GroupSettings(weights={"importance": importance})
        grouper = Grouper(segments, None, settings)
        own, rival, label = grouper.reasons(settings, labels := grouper.labels(settings), 25)
        assert max(own, key=lambda rule: own[rule] - rival[rule]) == decisive
        assert sum(own.values()) > sum(rival.values()) and label != labels[25]


@pytest.mark.parametrize("rules", RULES)
def test_learning_finds_the_rule_behind_the_labels(rules):
    centres, row, column = grid(7, 8, 20, 27)
    random = np.random.default_rng(0)
    segments = bars(centres, random.normal(45, 3, len(row)), np.where(column % 2, 14, 6))
    by_row, by_column = (scf.learn([(segments, labels)], rules=rules) for labels in (row, column))
    rows, columns = (importance_in(weights, "elements") for weights in (by_row, by_column))
    assert max(rows, key=rows.get) == "proximity" and columns["proximity"] < rows["proximity"]
    if rules == "full":
        assert same(scf.group(segments, weights=by_row), row) and same(scf.group(segments, weights=by_column), column)


def test_many_drawings_teach_the_cues_too_and_carry_over_to_new_ones():
    def example(seed):
        """Outlines belong together by size, wherever they are."""
        random = np.random.default_rng(seed)
        large = random.permutation(6) < 3
        places = grid(2, 3, 110, 110)[0] + random.uniform(-10, 10, (6, 2))
        return np.vstack(
            [blob(p, 40 if big else 18, random, 8) for p, big in zip(places, large, strict=True)]
        ), large.repeat(8) * 1

    weights = scf.learn(map(example, range(20)))
    before, after = (
        np.mean(
            [agreement(labels, scf.group(segments, weights=w)).ari for segments, labels in map(example, range(50, 58))]
        )
        for w in ("learned", weights)
    )
    assert after > max(0.85, before + 0.05)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("labels", [np.zeros(96, int), np.arange(96), np.full(96, -1)])
def test_one_group_or_no_pairs_teach_nothing(rules, labels):
    with pytest.raises(scf.InputError, match="nothing to learn"):
        scf.learn([(clutter("strokes", 0), labels)], rules=rules)


def test_a_fragment_is_never_split():
    random = np.random.default_rng(0)
    outlines = [blob((200 * n, 0), 60, random, 60)[:, :2] for n in range(2)]
    fragments = [outline[start : start + 19] for outline in outlines for start in (0, 20, 40)]
    assert same(group_fragments(fragments, settings=GroupSettings(coarseness=0.6)), np.arange(6) // 3)
    assert len(group_fragments([])) == 0


def test_outlined_discs_and_bars_become_elements():
    ring = 4 * direction(np.r_[0:360:15, 0])
    bar = np.array([(-6, -1), (6, -1), (6, 1), (-6, 1), (-6, -1)], float)
    centres = grid(4, 4, 30, 30)[0]
    segments = drawing_segments([centre + (bar if number % 2 else ring) for number, centre in enumerate(centres)])
    np.testing.assert_allclose((segments[:, :2] + segments[:, 2:]) / 2, centres, atol=1e-6)
    spans = abs(segments[:, 2:] - segments[:, :2])
    assert not spans[::2].any() and (spans[1::2, 0] > 10).all() and spans[1::2, 1].max() < 1e-6


def test_a_group_gives_keypoints_at_its_gaps_and_a_mask_of_its_inside():
    corner = np.array([(10, 10, 40, 10), (40, 10, 40, 30), (40, 50, 40, 80)], float)
    assert sorted(loose_ends(corner).round(6).tolist()) == [[10, 10, 180], [40, 30, 270], [40, 50, 90], [40, 80, 270]]
    assert loose_ends(np.array([(5.0, 5, 5, 5)])).shape == (0, 3)
    mask, y, x = np.zeros((300, 300), bool), *np.mgrid[-150:150, -150:150]
    circle = 150 + 90 * direction(np.arange(0, 361, 10))
    stamp = covered_area(polyline(circle)[np.arange(36) % 3 > 0], mask.shape)
    mask[stamp.window] = stamp.pixels
    assert mask[np.hypot(x, y) < 89].all() and not mask[np.hypot(x, y) > 96].any()
    assert all(covered_area(np.array([line], float), mask.shape).pixels.any() for line in [(5, 5, 50, 9), (7, 7, 7, 7)])
    assert not covered_area(corner + 1000, mask.shape).pixels.any()

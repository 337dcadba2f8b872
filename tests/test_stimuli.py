"""Stimuli: their geometry, their pixels and their predictions."""

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.spatial import cKDTree
from scipy.stats import mannwhitneyu

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError
from scf_editor.fields.field import completion_field
from scf_editor.fields.saliency import closure_saliency
from scf_editor.geometry import angle_of, direction, turn
from scf_editor.settings.display import Display
from scf_editor.settings.stimuli import DESIGNS, Design, design_from
from scf_editor.stimuli.stimulus import build, stimulus

LAB = Display(screen_width_px=1920, screen_width_cm=53, distance_cm=57)
RING = 100 + 90 * direction(np.arange(0, 361, 6.0) % 360)
DRAWING = Drawing([RING, np.array([(10.0, 100), (190, 100)]), np.array([(100.0, 10), (100, 190)])], (200, 200), 2)
FIGURES = ["kanizsa", "ehrenstein", "abutting_gratings", "occlusion", "dot_lattice", "segment_array"]


def make(kind, **settings):
    return stimulus(kind, drawing=DRAWING, **settings)


def coverage(made):
    """How much of each pixel is black."""
    luminance = (made.image / made.levels.white) ** made.display.gamma
    return 1 - luminance / made.levels.background


def centres(made):
    return np.column_stack([made.elements["x"], made.elements["y"]])


def test_a_design_of_any_kind_survives_json():
    for model in DESIGNS.values():
        assert TypeAdapter(Design).validate_json(model(rotation=0.1).model_dump_json()) == model(rotation=0.1)


def test_every_setting_has_what_a_panel_needs():
    for model in (*DESIGNS.values(), Display):
        for name, declared in model.model_json_schema()["properties"].items():
            if name != "kind":
                assert declared["title"] and declared["description"], name
                limits = declared.get("anyOf", [declared])[0]
                assert limits["type"] == "boolean" or "enum" in limits or ("maximum" in limits and declared["usual"])


@pytest.mark.parametrize("gamma", [1, 2.2])
@pytest.mark.parametrize("sides", [3, 4, 7])
def test_kanizsa_pixels_are_the_areas_covered(sides, gamma):
    settings = {"side_length": 40.3, "support_ratio": 0.7, "rotation": 17, "width": 140, "height": 131, "bits": 16}
    made = stimulus("kanizsa", sides=sides, display=Display(gamma=gamma), **settings)
    y, x = (np.mgrid[: 131 * 8, : 140 * 8] + 0.5) / 8 - 0.5
    points = np.dstack([x, y]) - (69.5, 65)
    normals = direction(17 - 90 + 360 / sides * np.arange(sides))
    outside = (points @ normals.T).max(axis=2) > 40.3 / 2 / np.tan(np.pi / sides)
    in_disc = cKDTree(centres(made) - (69.5, 65)).query(points, distance_upper_bound=0.35 * 40.3)[0] < np.inf
    sampled = (outside & in_disc).reshape(131, 8, 140, 8).mean(axis=(1, 3))
    assert np.abs(coverage(made) - sampled).max() < 0.07
    assert coverage(made).sum() == pytest.approx((sides + 2) / 2 * np.pi * (0.35 * 40.3) ** 2, rel=5e-4)


def test_fat_thin_and_misalignment_are_as_stated():
    for sides in (3, 4, 5):
        made = stimulus("kanizsa", sides=sides, misalignment=13, rotation=20)
        a, b = made.keypoints[made.layout.pairs.T]
        assert np.allclose(np.abs(turn(a[:, 2], b[:, 2])), 180)
        assert np.allclose(np.abs(((b - a)[:, :2] * direction(a[:, 2] + 90)).sum(axis=1)), 13)
        assert np.allclose(((b - a)[:, :2] * direction(a[:, 2])).sum(axis=1), 150)
    plain, fat = (stimulus("kanizsa", fat_thin=angle).keypoints for angle in (0, 10))
    assert np.allclose(np.abs(turn(plain[:, 2], fat[:, 2])), 10)
    upright = plain[:, 2] % 180 == 90
    assert (np.abs(fat[upright, 0] - 511.5) > 160).all() and (np.abs(fat[~upright, 1] - 511.5) < 140).all()


def test_gabor_pixels_follow_the_formula_and_the_element_table():
    settings = {"elements": 3, "distractors": 9, "width": 340, "height": 330, "random_phase": True, "bits": 16}
    made = stimulus("gabor_path", display=Display(gamma=2.2), background=0.3, contrast=0.7, **settings)
    points, wave = np.dstack(np.meshgrid(np.arange(340), np.arange(330))), 0
    for centre, angle, phase in zip(centres(made), made.elements["angle"], made.elements["phase"], strict=True):
        carrier = np.cos(2 * np.pi * (points - centre) @ direction(angle + 90) / 12 + np.radians(phase))
        wave += carrier * np.exp(-((points - centre) ** 2).sum(axis=2) / 72)
    assert np.abs(made.image - 65535 * (0.3 * (1 + 0.7 * wave)) ** (1 / 2.2)).max() < 2


def test_contrast_is_absolute_and_the_background_is_even():
    assert np.unique(stimulus("occlusion", contrast=-0.5, figure="square").image).tolist() == [64, 128, 204]
    assert stimulus("kanizsa", background=0, ink=0.5, display=Display(gamma=2)).image.max() == 180
    faint = stimulus("gabor_path", contrast=0.1, distractors=0)
    assert (faint.image.min(), faint.image.max()) == pytest.approx((120, 141), abs=1)
    assert (faint.image != 128).sum() < 12 * np.pi * (2.7 * 6) ** 2
    assert stimulus("kanizsa", contrast=-0.01).measures["shown_contrast"] == pytest.approx(-1 / 128)


@pytest.mark.parametrize("kind", [*FIGURES, "contour_deletion"])
def test_controls_have_the_same_ink(kind):
    figure, control = (make(kind, control=control, rotation=10) for control in (False, True))
    assert (figure.image != control.image).any()
    assert coverage(control).sum() == pytest.approx(coverage(figure).sum(), rel=4e-3)
    assert control.prediction.strength < figure.prediction.strength


@pytest.mark.parametrize("keep", ["junctions", "middles", "random"])
def test_deletion_keeps_the_share_of_ink(keep):
    whole = coverage(make("contour_deletion", share_deleted=0, line_width=12)).sum()
    assert whole == pytest.approx(12 * 700 * (np.pi + 2) - 3 * 144, rel=3e-3)
    part = make("contour_deletion", share_deleted=0.7, keep=keep, line_width=12)
    assert coverage(part).sum() / whole == pytest.approx(0.3, rel=5e-3)


@pytest.mark.parametrize("kind", DESIGNS)
def test_any_design_is_drawn_whole_or_refused(kind):
    """Overlapping or cropped shapes would show as less ink than their areas."""
    random, declared, drawn = np.random.default_rng(0), DESIGNS[kind].model_json_schema()["properties"], 0
    fixed = {"kind", "unit", "ink", "background", "contrast", "contrast_ratio", "occluder_luminance", "width", "height"}
    for _ in range(20):
        settings = {"occluder_luminance": 0} if kind == "occlusion" else {}
        for name in (name for name in declared if name not in fixed and random.random() < 0.4):
            choices = declared[name].get("enum") or [False, True]
            value = (
                random.uniform(*declared[name]["usual"]) if "usual" in declared[name] else random.choice(choices).item()
            )
            settings[name] = round(value) if declared[name]["type"] == "integer" else value
        try:
            made = make(kind, **settings)
        except InputError:
            continue
        drawn += 1
        assert np.isfinite(made.segments).all() and made.prediction.strength > 0
        if made.layout.gabors:
            assert np.ptp([made.image[[0, -1]], made.image.T[[0, -1]]]) == 0
        elif made.layout.shapes:
            outlines = [group.polygons() @ (1, 1j) for group in made.layout.shapes]
            area = sum(np.abs((z.conj() * np.roll(z, 1, axis=1)).imag.sum(axis=1)).sum() / 2 for z in outlines)
            assert coverage(made).sum() == pytest.approx(area, rel=2e-3), settings
    assert drawn >= 6


def test_degrees_follow_the_display():
    scale = 57 * 0.017455 * 1920 / 53  # PsychoPy's deg2pix
    made = stimulus("kanizsa", unit="deg", side_length=8, display=LAB)
    assert np.ptp(made.elements["x"]) == pytest.approx(8 * scale, abs=0.01)
    for kind in DESIGNS:
        pixels = make(kind)
        assert np.allclose(centres(make(kind, unit="deg", display=LAB)), centres(pixels), atol=0.02), kind
        assert np.allclose(centres(build(pixels.design.in_unit("deg", LAB), LAB, DRAWING)), centres(pixels)), kind


def test_open_paths_have_the_stated_steps_and_turns():
    made = stimulus("gabor_path", path_angle=25, seed=3)
    steps, angles = np.diff(centres(made)[:12], axis=0), made.elements["angle"][:12]
    assert np.allclose(np.hypot(*steps.T), 56) and np.allclose(np.abs(turn(angles[:-1], angles[1:])), 25)
    assert np.allclose(turn(angles[:-1], angle_of(steps)), turn(angle_of(steps), angles[1:]))
    jittered = stimulus("gabor_path", path_angle=25, seed=3, orientation_jitter=20)
    assert (centres(jittered) == centres(made)).all()
    assert 10 < np.abs(turn(angles, jittered.elements["angle"][:12])).max() <= 20


@pytest.mark.parametrize("count", [9, 12, 20])
def test_closed_paths_close(count):
    made = stimulus("gabor_path", closed=True, elements=count, path_angle=20, seed=count)
    loop, angles = centres(made)[:count], made.elements["angle"][:count]
    assert np.allclose(np.hypot(*(np.roll(loop, -1, axis=0) - loop).T), 56)
    assert np.abs(turn(angles, np.roll(angles, -1)) - 360 / count).mean() == pytest.approx(20, abs=0.5)


def test_twins_share_places_and_orientations_and_density_hides_the_path():
    on_path, elsewhere = [], []
    for seed in range(25):
        target, twin = (stimulus("gabor_path", seed=seed, control=control) for control in (False, True))
        assert (centres(target) == centres(twin)).all() and len(centres(twin)) == 212 and not target.warning
        assert (np.sort(target.elements["angle"]) == np.sort(twin.elements["angle"])).all()
        distances = cKDTree(points := centres(target)).query(points, 5)[0][:, 1:]
        assert distances.min() >= 0.8 * 56 - 1e-9
        inner = (np.abs(points - 511.5) < np.ptp(points) / 2 - 56).all(axis=1)
        on_path.append(distances[:12])
        elsewhere.append(distances[12:][inner[12:]])
    a, b = np.vstack(on_path).cumsum(axis=1), np.vstack(elsewhere).cumsum(axis=1)
    assert np.abs(mannwhitneyu(a, b).statistic / (len(a) * len(b)) - 0.5).max() < 0.06
    assert "more crowded" in stimulus("gabor_path", noise_spacing=1.6, distractors=80).warning


def test_outline_elements_lie_along_the_drawing():
    made = stimulus("gabor_outline", drawing=Drawing([RING], (200, 200), 2), centred=True)
    on = made.elements["role"] == "contour"
    spokes = centres(made)[on] - 511.5
    assert on.sum() == len(made.layout.pairs) == 31 and np.allclose(np.hypot(*spokes.T), 280, atol=0.5)
    assert np.allclose(turn(angle_of(spokes), made.elements["angle"][on]), 90, atol=3)


def test_arrays_set_rows_against_columns():
    near, far = (stimulus("dot_lattice", aspect_ratio=ratio).prediction for ratio in (1.3, 0.8))
    assert near.strength > near.rival_strength and far.strength < far.rival_strength
    dots = stimulus("dot_lattice", contrast_ratio=0.5)
    assert (dots.segments[:, :2] == dots.segments[:, 2:]).all()
    assert len(set(zip(dots.elements["column"] % 2, dots.elements["luminance"], strict=True))) == 2
    lines = stimulus("segment_array", line_angle=90)
    assert np.allclose(lines.segments[:, 2:] - lines.segments[:, :2], (0, -36))
    assert lines.prediction.rival_strength > 1000 * lines.prediction.strength


@pytest.mark.parametrize(
    ("kind", "name", "falling"),
    [
        ("kanizsa", "support_ratio", [0.9, 0.7, 0.5, 0.3, 0.1]),
        ("kanizsa", "misalignment", [0, 5, 20, 60]),
        ("abutting_gratings", "misalignment", [0, 4, 12]),
        ("occlusion", "misalignment", [0, 20, 60]),
        ("ehrenstein", "lines", [16, 8, 4]),
        ("gabor_path", "path_angle", [0, 5, 15, 30, 60]),
        ("gabor_path", "orientation_jitter", [0, 20, 40]),
    ],
)
def test_strength_follows_the_design(kind, name, falling):
    predictions = [stimulus(kind, **{name: value}).prediction for value in falling]
    assert (np.diff([prediction.strength for prediction in predictions]) < 0).all()
    assert len({(prediction.sigma, prediction.tau) for prediction in predictions}) == 1


@pytest.mark.parametrize("kind", DESIGNS)
def test_strength_does_not_turn(kind):
    strengths = [make(kind, rotation=angle).prediction.strength for angle in (0, 23, 135)]
    assert np.ptp(strengths) < 1e-3 * strengths[0]


def test_strength_is_the_geometric_mean_of_the_fields_affinities():
    seen = stimulus("kanizsa", sides=5, fat_thin=8, misalignment=9, sigma=0.05, tau=150).prediction
    affinities = completion_field(seen.keypoints, (1024, 1024), sigma=0.05, tau=150).affinities
    assert seen.strength == pytest.approx(np.exp(np.log(affinities[*seen.pairs.T]).mean()), rel=0.01)
    assert {frozenset(curve.keypoints) for curve in seen.curves} == set(map(frozenset, seen.pairs.tolist()))
    assert np.allclose(seen.saliency, 0.2)


@pytest.mark.parametrize("kind", ["kanizsa", "occlusion", "abutting_gratings"])
def test_controls_have_no_contour(kind):
    assert stimulus(kind).prediction.curves and not stimulus(kind, control=True).prediction.curves


def test_the_model_finds_paths_unaided():
    for seed in range(5):
        target, twin = (stimulus("gabor_path", seed=seed, path_angle=30, control=c).prediction for c in (False, True))
        assert target.found_strength > twin.found_strength and target.found_share > 0.8
        assert len(set((twin.found_pairs // 2).ravel())) == 12
    loop = stimulus("gabor_path", closed=True, path_angle=5)
    assert set(np.argsort(loop.prediction.saliency)[-12:]) == set(range(12)) and len(loop.prediction.curves) == 12


def test_closure_saliency_is_the_product_of_left_and_right_eigenvectors():
    random = np.random.default_rng(1)
    middles, angles = random.uniform(20, 180, (25, 2)), random.uniform(0, 360, 25)
    segments = np.hstack([middles - 3 * direction(angles), middles + 3 * direction(angles)])
    ends = np.column_stack([segments[:, 2:], angles, segments[:, :2], angles + 180]).reshape(-1, 3)
    steps = completion_field(ends, (200, 200), sigma=0.2, tau=60).affinities[:, np.arange(50) ^ 1]
    right, left = (np.abs(e.eigenvectors[:, e.eigenvalues.real.argmax()]) for e in map(np.linalg.eig, (steps, steps.T)))
    expected = (left * right).reshape(-1, 2).sum(axis=1) / (left @ right)
    assert np.allclose(closure_saliency(segments, sigma=0.2, tau=60), expected, atol=0.05 * expected.max())
    assert closure_saliency([]).shape == (0,) and closure_saliency([(0, 0, 0)]).tolist() == [0]
    with pytest.raises(InputError, match="rows of"):
        closure_saliency([(1, 2)])


@pytest.mark.parametrize(
    ("kind", "settings", "reason"),
    [
        ("kanizsa", {"side_length": 800}, "needs an image of 1200 x 1200"),
        ("kanizsa", {"suport_ratio": 0.5}, "did you mean support_ratio"),
        ("kanizsa", {"unit": "deg"}, "need a display profile"),
        ("kanizsa", {"contrast": 1.2}, "luminance of 1.1"),
        ("kanizsa", {"contrast": -0.001}, "use 16 bits"),
        ("kanizsa", {"background": 0}, "as ink"),
        ("kanizsa", {"ink": 1, "contrast": 0.5}, "not both"),
        ("kanizsa", {"sides": 3, "fat_thin": -30}, "closes the notches"),
        ("ehrenstein", {"lines": 200}, "would overlap"),
        ("occlusion", {"occluder_width": 400}, "both sides"),
        ("gabor_path", {"distractors": 5000}, "at most 250 distractors"),
        ("gabor_path", {"elements": 40, "path_angle": 0}, "2184 px across"),
        ("gabor_path", {"envelope": 15}, "would overlap"),
        ("gabor_path", {"background": 0.8}, "would be clipped"),
        ("dot_lattice", {"spacing": 0.01}, "more than the limit"),
        ("dot_lattice", {"spacing": 1e-300}, "too small to draw"),
        ("contour_deletion", {}, "needs a drawing"),
        ("necker", {}, "must be one of kanizsa"),
    ],
)
def test_impossible_designs_are_refused_with_the_reason(kind, settings, reason):
    with pytest.raises(InputError, match=reason):
        build(design_from(kind, settings))

"""What `fill_holes` promises its callers."""

import cv2
import numpy as np
import pytest

from scf_editor import kernels
from scf_editor.errors import InputError
from scf_editor.geometry import Curve
from scf_editor.inpainting import fill_holes
from scf_editor.progress import Cancelled

RED, BLUE = (190, 80, 50), (60, 130, 190)


def grainy(colours, grain=8.0, size=160):
    noise = np.random.default_rng(1).normal(0, grain, (size, size, 1))
    return (np.asarray(colours) + noise).round().clip(0, 255).astype(np.uint8)


def radii(size=160):
    y, x = np.mgrid[:size, :size] - size // 2
    return np.hypot(x, y)


def sky(size=160):
    y, x = np.mgrid[:size, :size] / size
    return np.dstack([90 + 70 * y + 60 * (x - 0.5) ** 2, 150 + 20 * x - 40 * y, 230 - 70 * y])


def above(points, size):
    """The pixels above a polyline that is continued level to both sides."""
    y, x = np.mgrid[:size, :size]
    return y < np.interp(x, *points.T)


def redder(image):
    return image[..., 0] > image[..., 2]


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_only_the_hole_changes_and_what_it_hides_does_not_matter(dtype, channels):
    white = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    image = (np.random.default_rng(0).uniform(0.4, 0.6, (64, 64, *channels)) * white).astype(dtype)
    hole = radii(64) < 12
    spoilt = np.asfortranarray(image).copy(order="F")
    spoilt[hole] = np.nan if white == 1 else white
    spoilt.flags.writeable = False

    filled = fill_holes(spoilt, hole)

    assert filled.dtype == dtype and filled.shape == image.shape
    assert np.array_equal(filled[~hole], image[~hole])
    assert np.array_equal(filled, fill_holes(image, hole))
    assert filled[hole].mean(axis=0, dtype=float) / white == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (40, 0), (1, -300), (1e200, 0)])
def test_floats_of_any_range_keep_their_level_and_grain(gain, offset):
    image, hole = grainy(BLUE), radii() < 25
    filled = (fill_holes(image * float(gain) + offset, hole)[hole] - offset) / gain
    assert filled.mean(axis=0) == pytest.approx(BLUE, abs=3)
    assert filled.std(axis=0) == pytest.approx(8, rel=0.3)


@pytest.mark.parametrize("preview", [False, True])
def test_nan_and_infinity_outside_the_hole_do_not_spread(preview):
    image, hole = grainy(BLUE, size=300) / np.float32(255), radii(300) < 80
    image[::7, 60:80], image[150, ::3] = np.nan, np.inf
    filled = fill_holes(image, hole, preview=preview)
    assert np.abs(filled[hole] * 255 - BLUE).max() < 60
    assert np.array_equal(filled[~hole], image[~hole], equal_nan=True)


def test_opaque_alpha_stays_opaque_and_a_cut_out_continues():
    hole = radii() < 20
    image = np.dstack([grainy(BLUE), np.full((160, 160), 255, np.uint8)])
    assert (fill_holes(image, hole)[..., 3] == 255).all()
    image[:80, :, 3] = 0
    alpha = fill_holes(image, hole, [Curve([(0, 79.5), (160, 79.5)])])[..., 3]
    assert alpha[:78].max() < 16 and alpha[82:].min() > 239


def test_an_empty_hole_gives_a_copy():
    image = grainy(BLUE)
    filled = fill_holes(image, np.zeros((160, 160), bool))
    assert np.array_equal(filled, image) and not np.shares_memory(filled, image)


def test_nothing_to_copy_from_is_an_input_error():
    hole = radii() < 20
    for image, mask, area in [
        (grainy(BLUE), np.ones_like(hole), None),
        (grainy(BLUE), hole, hole),
        (np.full((160, 160), np.nan), hole, None),
    ]:
        with pytest.raises(InputError, match="nothing to copy from"):
            fill_holes(image, mask, sample_area=area)


@pytest.mark.parametrize(
    "hole",
    [
        np.array([[True, False]]),
        np.arange(40)[:, None] % 9 < 4,
        radii(9) == 0,
        radii(120) > 0,
        radii(120) > 50,
        np.indices((50, 50)).sum(axis=0) % 2 == 0,
        np.random.default_rng(0).random((120, 120)) < 0.9,
        np.random.default_rng(0).random((600, 600)) < 0.01,
    ],
    ids=["two pixels", "column", "one pixel", "all but one", "border", "chequered", "nearly full", "specks"],
)
def test_awkward_masks_take_the_colour_around_them(hole):
    image = np.where(hole[..., None], RED, BLUE).astype(np.uint8)
    assert (fill_holes(image, hole) == BLUE).all()


def test_a_mask_with_no_clean_patch_follows_a_gradient():
    hole = np.random.default_rng(0).random((160, 160)) < 0.7
    error = np.abs(fill_holes(sky() / 255, hole) * 255 - sky())[hole]
    assert error.mean() < 1 and error.max() < 8


def test_a_wire_longer_than_a_tile_is_filled_without_a_break():
    ramp = np.broadcast_to(np.linspace(0.2, 0.8, 2500, dtype=np.float32), (60, 2500))
    hole = np.zeros(ramp.shape, bool)
    hole[24:36] = True
    assert np.abs(fill_holes(np.where(hole, 0, ramp), hole) - ramp).max() < 0.004


def test_the_seed_decides_the_pixels_and_the_threads_do_not(monkeypatch):
    image, hole = grainy(BLUE, size=400), radii(400) < 110
    hole[5:20, 5:20] = True
    guides = [Curve([(0, 100), (400, 300)], 0.6)]
    monkeypatch.setattr(kernels, "THREADS", 4)
    filled = fill_holes(image, hole, guides, seed=3)
    assert not np.array_equal(filled, fill_holes(image, hole, guides, seed=-4))
    monkeypatch.setattr(kernels, "THREADS", 1)
    assert np.array_equal(filled, fill_holes(image, hole, guides, seed=3))


ACROSS = np.linspace(0, 1, 60)
GUIDES = {
    "straight": np.array([(-500, -100), (700, 300)]),
    "curved": np.column_stack([60 + 80 * ACROSS, 100 - 22 * np.sin(2 * np.pi * ACROSS)]),
    "cornered": np.array([(60, 100), (100, 65), (140, 100)]),
}


@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize("shape", GUIDES)
def test_the_boundary_lands_on_a_drawn_guide(shape, scale):
    size, points = 200 * scale, GUIDES[shape] * scale - 0.4
    upper = above(points, size)
    stripes = np.add(BLUE, 20 * np.sin(np.arange(size) / 1.5)[:, None])
    image = np.where(upper[..., None], grainy(RED, 12, size), grainy(stripes, 4, size))
    hole = np.zeros((size, size), bool)
    hole[55 * scale : 145 * scale, 60 * scale : 140 * scale] = True

    y, x = np.nonzero(redder(fill_holes(image, hole, [Curve(points)])) != upper)

    there_and_back = np.vstack([points, points[::-1]]).astype(np.float32)
    misses = [abs(cv2.pointPolygonTest(there_and_back, (float(u), float(v)), True)) for u, v in zip(x, y, strict=True)]
    assert max(misses, default=0) <= 1.5


def test_a_guide_parts_textures_of_one_colour():
    points = GUIDES["cornered"]
    upper = above(points, 200)
    image = np.where(upper, grainy(128, 30, 200)[..., 0], grainy(128, 2, 200)[..., 0])
    hole = radii(200) < 40
    filled = fill_holes(image, hole, [Curve(points)])
    assert filled[hole & above(points - (0, 4), 200)].std() > 20
    assert filled[hole & ~above(points + np.array((0, 4)), 200)].std() < 4


def test_a_guide_that_ends_on_another_keeps_three_colours_apart():
    y, x = np.mgrid[:160, :160]
    colours = np.array([RED, BLUE, (70, 170, 60)])[np.where(y < 70, 0, np.where(x < 85, 1, 2))]
    guides = [Curve([(40, 69.5), (120, 69.5)]), Curve([(84.5, 120), (84.5, 71)])]
    error = np.abs(fill_holes(grainy(colours, 4), radii() < 38, guides) - colours).max(axis=2)
    assert error[(np.abs(y - 69.5) > 2) & (np.abs(x - 84.5) > 2)].max() < 35


def test_a_guide_along_a_wire_continues_it():
    image = grainy(sky(), 2)
    image[79:81] = 20
    filled = fill_holes(image, radii() < 40, [Curve([(38, 79.5), (122, 79.5)])])
    assert filled[79:81].max() < 70
    assert np.delete(filled, np.s_[77:83], axis=0).min() > 70


def test_a_doubtful_wrong_guide_does_no_harm():
    upper = above(np.array([(0, 79.5), (160, 79.5)]), 160)
    image, hole = grainy(np.where(upper[..., None], RED, BLUE)), radii() < 25
    wrong = [Curve([(62, 62), (98, 98)], 0.1)]
    assert (redder(fill_holes(image, hole, wrong)) != upper)[np.r_[:77, 83:160]].sum() == 0


@pytest.mark.parametrize("size", [160, 640])
def test_grain_is_kept(size):
    image, hole = grainy(BLUE, size=size), radii(size) < size / 5
    changes = np.abs(np.diff(fill_holes(image, hole)[..., 1].astype(float), append=0))
    assert changes[radii(size) < size / 8].mean() == pytest.approx(8 * 2 / np.sqrt(np.pi), rel=0.25)


def test_a_smooth_sky_has_no_seam():
    filled = fill_holes(sky(400) / 255, radii(400) < 90) * 255
    assert np.abs(filled - sky(400)).max() < 4
    assert max(np.abs(np.diff(filled, axis=axis)).max() for axis in (0, 1)) < 1


def test_the_halo_round_a_tight_mask_stays_out_of_the_fill():
    image, hole = grainy(np.where(radii()[..., None] < 32, RED, sky()), 2), radii() < 30
    assert np.abs(fill_holes(image, hole) - sky())[hole].max() < 12


@pytest.mark.parametrize("area", [np.s_[:, 340:], np.s_[10:13, 380:383]], ids=["far", "tiny"])
def test_patches_come_only_from_the_sample_area(area):
    image = grainy(np.where(np.arange(400)[:, None] < 330, BLUE, RED), size=400)
    hole, sample_area = np.zeros((2, 400, 400), bool)
    hole[180:230, 40:90], sample_area[area] = True, True
    assert redder(fill_holes(image, hole, sample_area=sample_area))[190:220, 50:80].all()


def test_a_preview_shows_the_guided_layout():
    points = GUIDES["cornered"] * 4
    upper = above(points, 800)
    image, hole = grainy(np.where(upper[..., None], RED, BLUE), size=800), radii(800) < 160
    preview = fill_holes(np.where(hole[..., None], 0, image), hole, [Curve(points)], preview=True)
    assert np.array_equal(preview[~hole], image[~hole])
    assert (redder(preview) == upper)[hole].mean() > 0.98


def test_progress_rises_to_one_and_can_cancel():
    image, hole, shares = grainy(BLUE), (radii() < 20) | (radii() > 100), []
    fill_holes(image, hole, progress=shares.append)
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == 1 and len(set(shares)) > 3

    def cancel(share):
        if share > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        fill_holes(image, hole, progress=cancel)


def test_a_speck_that_the_brush_missed_does_not_grow():
    image, hole = grainy(BLUE, 3, 400), radii(400) < 100
    image[radii(400) < 3], hole[radii(400) < 3] = 0, False
    assert np.abs(fill_holes(image, hole)[hole] - np.array(BLUE)).max() < 25

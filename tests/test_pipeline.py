"""From a photo and a mask to a guided fill, through the public functions."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import scf_editor as scf
from scf_editor import kernels
from scf_editor.errors import InputError
from scf_editor.kernels import parallel_map
from scf_editor.masks import grown
from scf_editor.progress import Cancelled

Y, X = np.mgrid[:160, :160]
HOLE = np.hypot(X - 80, Y - 80) < 28
ROOF = np.abs(X - 80) < Y - 66


def photo(shape=ROOF):
    colours = np.where(shape[..., None], (170, 70, 50), (120, 170, 230))
    return (colours + np.random.default_rng(0).normal(0, 5, (*shape.shape, 1))).astype(np.uint8)


def misplaced(filled, shape=ROOF):
    """How many pixels more than 1.5 from the shape's outline have the other side's colour."""
    wrong = (filled[..., 0] > filled[..., 2]) != shape
    return np.count_nonzero(wrong & (grown(shape, -1.5) | ~grown(shape, 1.5)))


def test_automatic_guides_rebuild_a_corner_that_patches_alone_lose():
    assert misplaced(scf.inpaint(photo(), HOLE)) == 0
    assert misplaced(scf.inpaint(photo(), HOLE, guides=None)) > 20


def test_a_hidden_stretch_of_pole_comes_back():
    pole = np.abs(X - 80 - 0.2 * (Y - 80)) < 3
    filled = scf.inpaint(photo(pole), HOLE)
    assert misplaced(filled, pole) == 0 and (filled[..., 0] > filled[..., 2])[pole & HOLE].mean() > 0.85


def test_automatic_guides_are_the_curves_of_complete():
    curves = scf.complete(photo(), HOLE)
    assert np.array_equal(scf.inpaint(photo(), HOLE), scf.inpaint(photo(), HOLE, guides=curves))


def test_plain_points_serve_as_a_guide():
    flat_top = ROOF & (Y > 79.5)
    guide = [(55, 91), (66.5, 79.5), (93.5, 79.5), (105, 91)]
    assert misplaced(scf.inpaint(photo(), HOLE, guides=[guide]), flat_top) == 0


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("channels", [0, slice(3), [0, 1, 2, 2]], ids=["grey", "RGB", "RGBA"])
def test_only_the_hole_changes_whatever_it_hides(dtype, white, channels):
    image = (photo()[..., channels] / 255 * white).astype(dtype)
    spoilt = image.copy()
    spoilt[HOLE] = white
    filled = scf.inpaint(spoilt, HOLE)
    assert filled.dtype == dtype and np.array_equal(filled[~HOLE], image[~HOLE])
    assert np.array_equal(filled, scf.inpaint(image, HOLE))


def test_the_number_of_threads_has_no_effect(monkeypatch):
    hole = HOLE | (np.hypot(X - 25, Y - 120) < 14)
    monkeypatch.setattr(kernels, "THREADS", 4)
    filled = scf.inpaint(photo(), hole, seed=7)
    monkeypatch.setattr(kernels, "THREADS", 1)
    assert np.array_equal(filled, scf.inpaint(photo(), hole, seed=7))


def test_growing_is_filling_a_wider_mask():
    assert np.array_equal(scf.inpaint(photo(), HOLE, grow=4), scf.inpaint(photo(), grown(HOLE, 4)))


def test_a_feather_fades_outward_from_the_hole():
    image = photo(np.zeros_like(HOLE))
    change = np.abs(scf.inpaint(image, HOLE, feather=9).astype(int) - image)
    near, far = grown(HOLE, 3) & ~HOLE, grown(HOLE, 9) & ~grown(HOLE, 6)
    assert change[near].mean() > 3 * change[far].mean() > 0
    assert not change[~grown(HOLE, 9)].any()


def test_an_empty_mask_changes_nothing():
    assert np.array_equal(scf.inpaint(photo(), np.zeros_like(HOLE)), photo())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": HOLE[1:]}, "the mask is 160 x 159"),
        ({"mask": np.ones_like(HOLE)}, "nothing to copy from"),
        ({"mask": np.where(HOLE, np.nan, 0)}, "NaN"),
        ({"image": photo().astype(np.int32)}, "uint8, uint16 or float"),
        ({"guides": "magic"}, "guides must be"),
        ({"guides": [[(0, 0), (np.nan, 5)]]}, "NaN"),
        ({"sigma": 0}, "sigma"),
        ({"tau": -1}, "tau"),
        ({"sample_area": HOLE}, "sample area"),
    ],
)
def test_bad_input_gets_one_line(options, message):
    with pytest.raises(InputError, match=message) as caught:
        scf.inpaint(**{"image": photo(), "mask": HOLE} | options)
    assert "\n" not in str(caught.value)


def test_progress_never_goes_back_and_cancelling_leaves_the_input_alone():
    image, shares = photo(), []
    scf.inpaint(image, HOLE, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1

    def cancel(share):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        scf.inpaint(image, HOLE, progress=cancel)
    assert np.array_equal(image, photo())


def test_blas_is_serial_only_while_a_map_runs():
    def threads(_=None):
        return max(pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"])

    with threadpool_limits(2, "blas"):
        assert parallel_map(lambda _: parallel_map(threads, range(2)), range(2)) == [[1, 1]] * 2
        assert threads() == 2

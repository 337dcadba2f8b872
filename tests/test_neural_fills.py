"""What a network is shown, and what becomes of its result. Plain functions stand in for it, so torch is not needed."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.color import rgb2gray
from skimage.feature import canny

import scf_editor as scf
from scf_editor import pipeline
from scf_editor.cli import main
from scf_editor.neural import crops
from scf_editor.neural.network import Kind, Network
from scf_editor.progress import Cancelled
from scf_editor.settings.completion import FillSettings

HOLE = np.zeros((70, 93), bool)
HOLE[20:50, 30:62] = True
PHOTO = np.random.default_rng(0).integers(30, 60, (70, 93, 3), np.uint8)
PHOTO[36:] += np.uint8([150, 120, 60])


def level(y):
    return [np.array([(29.5, y), (61.5, y)])]


class StandIn:
    """Records its inputs. It paints a blur of all of them, or else one colour; its edge generator draws column 40."""

    def __init__(self, kind=Kind.INPAINTING, colour=None):
        self.inputs, self.colour = [], colour
        self.network = Network(dict.fromkeys([kind, Kind.EDGES], Path("stand-in")), self)

    def run(self, kind, planes, progress):
        progress(0.5)
        self.inputs.append(planes)
        assert planes.dtype == np.float32 and 0 <= planes.min() <= planes.max() <= 1
        assert planes.shape[1] % 8 == planes.shape[2] % 8 == 0
        if kind is Kind.EDGES:
            return np.float32(0.9) * (np.indices(planes.shape[1:])[1:] == 40)
        if self.colour:
            return np.ones_like(planes[:3]) * np.float32(self.colour)[:, None, None]
        return np.array([cv2.blur(0.8 * plane + 0.2 * planes[3], (41, 41)) for plane in planes[:3]])

    def last(self):
        return self.inputs[-1][:, : HOLE.shape[0], : HOLE.shape[1]]


@pytest.fixture
def short_reach(monkeypatch):
    """Makes small holes as hard as large ones."""
    monkeypatch.setattr(crops, "TRAINED_SIDE", 32)
    monkeypatch.setattr(crops, "_MARGIN", 8)
    for kind in crops.REACH:
        monkeypatch.setitem(crops.REACH, kind, crops.Reach(6, 96**2))


def test_edgeconnect_is_shown_a_white_hole_with_canny_edges_round_it_and_the_guide_through_it():
    model = StandIn()
    for y in (36, 28):
        scf.inpaint(PHOTO, HOLE, guides=level(y), model=model.network)
        *rgb, edges = model.last()
        np.testing.assert_allclose(np.dstack(rgb), np.where(HOLE[..., None], 1, PHOTO / 255), atol=1e-6)
        wanted = canny(rgb2gray(PHOTO), sigma=2, mask=~HOLE)
        assert wanted[:, 28].any()
        wanted[y, 29:63] = True
        np.testing.assert_array_equal(edges, wanted)
        shown = pipeline.network_edges(PHOTO, HOLE, [scf.Curve(*level(y))], FillSettings())
        np.testing.assert_array_equal(shown, wanted)


def test_guessed_edges_take_the_place_of_the_curves():
    model = StandIn()
    pipeline.fill(PHOTO, HOLE, [scf.Curve(*level(28))], FillSettings(), None, network=model.network, guessed=True)
    grey, visible, mask = model.inputs[0][:, :70, :93]
    np.testing.assert_allclose(grey, np.where(HOLE, 1, rgb2gray(PHOTO)), atol=1e-6)
    np.testing.assert_array_equal(visible, canny(rgb2gray(PHOTO), sigma=2, mask=~HOLE))
    np.testing.assert_array_equal(mask, HOLE)
    wanted = visible.copy()
    wanted[19:51, 40] = 0.9
    np.testing.assert_array_equal(model.last()[3], wanted)
    np.testing.assert_array_equal(pipeline.network_edges(PHOTO, HOLE, [], FillSettings(), model.network), wanted > 0)
    assert len(model.inputs) == 2
    with pytest.raises(scf.InputError, match="both of EdgeConnect's generators"):
        scf.inpaint(PHOTO, HOLE, guides="guessed")


def test_lama_is_shown_a_band_of_patches_along_the_guide():
    model = StandIn(Kind.PROGRAM, colour=(0, 0, 1))
    filled = scf.inpaint(PHOTO, HOLE, guides=level(35.5), model=model.network)
    red, _, _, mask = model.last()
    band = HOLE & (mask == 0)
    assert band[33:39, 30:62].all() and band.sum() == 7 * 32 and not mask[~HOLE].any() and not red[mask == 1].any()
    assert filled[34, 30:62, 0].max() < 80 and filled[37, 30:62, 0].min() > 160
    assert (filled[mask == 1] == (0, 0, 255)).all()
    scf.inpaint(PHOTO, HOLE, guides=None, model=model.network)
    np.testing.assert_array_equal(model.last()[3], HOLE)


IMAGES = {
    "grey": PHOTO[..., 0],
    "one channel": PHOTO[..., :1],
    "grey and alpha": PHOTO[..., :2],
    "opaque": np.dstack([PHOTO, np.full(HOLE.shape, 255, np.uint8)]),
    "16-bit with alpha": PHOTO[..., [0, 1, 2, 0]] * np.uint16(257),
    "12 bits in 16": PHOTO * np.uint16(16),
    "opaque float": np.dstack([PHOTO / 255, np.ones(HOLE.shape)]).astype(np.float32),
    "half": (PHOTO / 255).astype(np.float16),
    "HDR": PHOTO / 10 - 4,
}


@pytest.mark.parametrize("kind", [Kind.INPAINTING, Kind.PROGRAM])
@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("name", IMAGES)
def test_only_the_hole_changes_and_what_it_held_has_no_effect(name, coarse, kind, request):
    if coarse:
        request.getfixturevalue("short_reach")
    image, scribbled = IMAGES[name], IMAGES[name].copy()
    scribbled[HOLE] = np.nan if image.dtype.kind == "f" else 99
    first, second = (scf.inpaint(x, HOLE, guides=level(35.5), model=StandIn(kind).network) for x in (image, scribbled))
    assert first.shape == image.shape and first.dtype == image.dtype and np.isfinite(first).all()
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first[~HOLE], image[~HOLE])
    assert 0.1 < first[HOLE].mean(dtype=float) / image.mean(dtype=float) < 4
    if "opaque" in name:
        np.testing.assert_array_equal(first[..., 3], image[..., 3])
    if "alpha" in name:
        assert first[25, 45, -1] < 0.5 * first[45, 45, -1]


@pytest.mark.parametrize("kind", [Kind.INPAINTING, Kind.PROGRAM])
@pytest.mark.parametrize("case", ["empty", "pixel", "corner", "all but a pixel", "all but a frame", "dense", "one row"])
def test_any_hole_is_filled(case, kind, short_reach):
    hole = np.full(HOLE.shape, case.startswith("all"))
    where = {"pixel": (9, 9), "corner": np.s_[40:, 60:], "all but a pixel": (3, 3), "one row": np.s_[:, 30:60]}
    hole[where.get(case, np.s_[:0])] ^= True
    if case == "all but a frame":
        hole[[0, -1]] = hole[:, [0, -1]] = False
    if case == "dense":
        hole = np.random.default_rng(0).random(hole.shape) < 0.6
    photo, hole = (PHOTO[:1], hole[:1]) if case == "one row" else (PHOTO, hole)
    blanks = (np.where(hole[..., None], np.uint8(blank), photo) for blank in (0, 255))
    first, second = (scf.inpaint(x, hole, guides=level(35.5), model=StandIn(kind).network) for x in blanks)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first[~hole], photo[~hole])


def test_a_deep_hole_keeps_the_networks_colour_and_gets_the_photos_grain():
    photo = np.random.default_rng(0).normal(120, 12, (420, 500, 1)).astype(np.uint8).repeat(3, axis=2)
    hole, model = np.zeros((420, 500), bool), StandIn(colour=(0.7, 0.4, 0.3))
    hole[110:330, 150:370] = True
    rough, filled = (
        pipeline.fill(photo, hole, [], FillSettings(), None, preview, network=model.network)[130:310, 170:350]
        for preview in (True, False)
    )
    assert [planes.shape for planes in model.inputs] == [(4, 144, 168)]
    assert rough[..., 0].std() == 0 and 6 < filled[..., 0].std() < 14
    assert np.abs(cv2.blur(filled, (15, 15)) - 255 * np.array(model.colour)).max() < 3


def test_a_shrunk_guide_stays_in_place(short_reach):
    shown = pipeline.network_edges(PHOTO, HOLE, [scf.Curve(*level(28))], FillSettings())
    assert np.flatnonzero(shown[:, 45]).tolist() == [27, 28, 29]


def test_near_holes_share_a_pass_and_only_a_changed_crop_is_run_again():
    photo, hole = np.tile(PHOTO, (4, 12, 1)), np.zeros((280, 1116), bool)
    hole[20:50, 30:62] = hole[100:130, 100:120] = hole[100:130, 1000:1020] = True
    model = StandIn(colour=(1, 0, 1))
    filled = scf.inpaint(photo, hole, guides=None, model=model.network)
    assert len(model.inputs) == 2 and (filled[hole] == (255, 0, 255)).all()
    scf.inpaint(photo, hole, guides=level(30), model=model.network)
    assert len(model.inputs) == 3


def test_a_long_wire_is_filled_in_parts_at_a_fine_scale():
    photo, hole = np.tile(PHOTO, (1, 25, 1)), np.zeros((70, 2325), bool)
    hole[10:16] = True
    model = StandIn(colour=(1, 0, 1))
    assert (scf.inpaint(photo, hole, guides=None, model=model.network)[hole] == (255, 0, 255)).all()
    assert sum(planes.shape[2] for planes in model.inputs) >= 2325


def test_progress_only_rises_and_can_cancel(short_reach):
    shares = []
    scf.inpaint(PHOTO, HOLE, guides="guessed", model=StandIn().network, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1

    def cancel(share):
        if share > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        scf.inpaint(PHOTO, HOLE, model=StandIn().network, progress=cancel)


def test_the_export_is_what_edgeconnect_would_be_shown_as_a_square(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("a.png", PHOTO[..., ::-1])
    cv2.imwrite("a.mask.png", HOLE * np.uint8(255))
    assert main(["inpaint", "a.png", "-o", "out.png", "--export-edgeconnect", "for"]) == 0
    image, mask, edges = (
        cv2.imread(f"for/{part}/a.png", cv2.IMREAD_UNCHANGED) for part in ("images", "masks", "edges")
    )
    assert image.shape == (96, 96, 3) and mask.shape == edges.shape == (96, 96)
    model = StandIn()
    scf.inpaint(PHOTO, HOLE, model=model.network)
    np.testing.assert_allclose(np.dstack([image[..., ::-1], edges])[:70, :93] / 255, np.dstack(model.last()), atol=1e-6)
    np.testing.assert_array_equal(mask[:70, :93], HOLE * 255)
    assert edges[:70, :93][HOLE].any() and "\nEDGE: 2" in (config := Path("for/config.yml").read_text())
    assert "\nNMS: 0" in config
    assert main(["inpaint", "for/images/a.png", "--mask", "a.mask.png", "-o", "b.png", "--export-edgeconnect", "for"])
    assert "could overwrite" in capsys.readouterr().err

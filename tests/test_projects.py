import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from scf_editor import InputError
from scf_editor.document import Document
from scf_editor.drawings.strokes import Drawing
from scf_editor.edits import Edits, Link
from scf_editor.files import projects
from scf_editor.files.projects import read_project, write_project
from scf_editor.geometry import Keypoint, Role
from scf_editor.guides import Guide
from scf_editor.lines import Lines
from scf_editor.pictures import Inks, Picture
from scf_editor.settings.display import Display
from scf_editor.settings.document import DocumentSettings, ViewSettings
from scf_editor.settings.grouping import Fit, Weights
from scf_editor.settings.stimuli_figures import ContourDeletion

SAMPLES = Path(__file__).parent / "samples"


def sample(version=projects.VERSION):
    """Every part of a document in use. The saved samples hold exactly this."""
    pixels = (np.arange(21 * 30 * 4).reshape(21, 30, 4) * 23).astype(np.uint16)
    document = Document.new("Étude <b>1</b>", Picture(pixels, b"profile", {"Make": "a", "XResolution": 300.0}))
    document.image = pixels[::-1].copy()
    for number, mask in enumerate(document.masks.values()):
        mask[2 + number : 9, 3 : 29 - number] = True
    a, b = Keypoint(1.25, 2.5, 10.1, Role.SOURCE), Keypoint(20, 1 / 3, 170, Role.SINK)
    c, d = Keypoint(4, 18, 0, detected=True), Keypoint(25, 17, 180, detected=True)
    guide = Guide(((4, 18, False), (12.5, 9, True), (25, 17, False)), (c, d))
    document.edits = Edits((a, b, c, d), (Keypoint(9, 9, 90, detected=True),), (Link(a, b, True),), (guide,))
    document.detected = (c, d, Keypoint(15, 3, 270, detected=True))
    document.settings = DocumentSettings(sigma=0.1, bins=24, seed=7, feather=2, sensitivity=0.7, filling=True)
    document.view = ViewSettings(task="field", layers=("sink",), opacities={"sink": 0.5}, tops={"sink": 1e-3})
    if version >= 2:
        fit = Fit(importance={"closure": 1}, cues={"closure.loop": (2, 0.5)}, slope=3, offset=-1)
        weights = Weights(importance={"proximity": 0.25}, fits={"strokes": fit})
        design = ContourDeletion(keep="middles", unit="deg", drawing_size=12.5, line_width=0.1, seed=4)
        display = Display(screen_width_px=1920, screen_width_cm=53, distance_cm=57, gamma=2.2)
        document.settings = document.settings.replace(
            as_drawing=True,
            edges={"sensitivity": 0.2, "completion": False, "noise": 0.39, "downscale": 2},
            primitives={"primitives": "fragments", "detail": 0.8},
            grouping={"coarseness": 0.7, "material": "strokes", "weights": weights},
            sketch={"detail": 0.1},
            bench={"design": design, "display": display, "tau": 40, "factors": {"rotation": "0, 90"}, "repeats": 3},
        )
        document.view = document.view.replace(task="group", stages=("operators",), predictions=(), sketch=("photo",))
        document.lines = Lines.of([(0, 1, 2, 1 / 3), (5, 5, 5, 5), (9, 2, 7, 4)], "contours", [2, 0, -1], [-1, 4, 4])
        document.drawing = Drawing(
            [np.array([(0, 0), (1 / 7, 9)]), np.array([(3, 3), (8, 3), (3, 3.5)])], (12, 10), 1.5
        )
    if version >= 3:
        inks = Inks(np.dstack([pixels[..., :1] // 2, pixels]), b"inks", pixels)
        tags = {**document.original.tags, "GPS:Latitude": (48.0, 51.0, 28.8)}
        document.original = document.original._replace(tags=tags, inks=inks)
    return document


def assert_same(a, b):
    for ours, theirs in ((a.image, b.image), (a.original.pixels, b.original.pixels)):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    for name in a.masks:
        np.testing.assert_array_equal(a.masks[name], b.masks[name], strict=True)
    assert (a.name, a.original.profile, dict(a.original.tags)) == (b.name, b.original.profile, dict(b.original.tags))
    assert (a.edits, a.settings, a.view, a.detected) == (b.edits, b.settings, b.view, b.detected)
    np.testing.assert_equal(a.lines and vars(a.lines), b.lines and vars(b.lines))
    np.testing.assert_equal(a.original.inks, b.original.inks)
    np.testing.assert_equal(a.drawing, b.drawing)


def rewritten(path, change):
    with zipfile.ZipFile(SAMPLES / "version2.scf") as old, zipfile.ZipFile(path, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(members["project.json"])
        change(manifest, members)
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return path


def claiming(*shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize("version", range(1, projects.VERSION + 1))
def test_every_format_version_opens_whole(version):
    assert_same(read_project(SAMPLES / f"version{version}.scf"), sample(version))


@pytest.mark.parametrize("compress", [True, False])
def test_a_project_reopens_identically(tmp_path, compress):
    write_project(tmp_path / "a.scf", sample(), compress)
    assert_same(read_project(tmp_path / "a.scf"), sample())


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_every_depth_reopens_identically(tmp_path, dtype):
    document = Document.new("a", Picture(np.arange(35).reshape(5, 7).astype(dtype)))
    original = document.image
    for document.image in (original, original[::-1] + 1):
        write_project(tmp_path / "a.scf", document)
        assert_same(read_project(tmp_path / "a.scf"), document)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(version=99, edits="anything"), "newer SCF Editor"),
        (lambda manifest, _: manifest["settings"].update(sigma=-1), "damaged.*sigma"),
        (lambda manifest, _: manifest["edits"]["keypoints"].pop(0), "damaged"),
        (lambda manifest, _: manifest["detected"].append([99, 0, 0, 3, True]), "off the 30 x 21 image"),
        (lambda _, members: members.pop("hole.npy"), "damaged"),
        (lambda _, members: members.update({"hole.npy": members["fills.npy"]}), "differ in size"),
        (lambda _, members: members.update({"taught.npy": members["profile.npy"]}), "one whole number each"),
        (lambda _, members: members.update({"stroke_bounds.npy": members["truth.npy"]}), "fewer than two points"),
        (lambda _, members: members.update({"original.npy": claiming(10**5, 10**5)}), "not as long as it says"),
        (lambda _, members: members.update({"truth.npy": claiming(10**6) + bytes(10**6)}), "limit of 200,000"),
        (lambda manifest, _: manifest["drawing"].update(shape=[0, 9]), "positive whole pixels"),
    ],
)
def test_a_faulty_project_is_named_and_left_untouched(tmp_path, change, message):
    before = (path := rewritten(tmp_path / "a.scf", change)).read_bytes()
    with pytest.raises(InputError, match=f"a.scf.*{message}"):
        read_project(path)
    assert path.read_bytes() == before


def test_a_size_that_the_file_cannot_hold_is_refused(tmp_path):
    for size, message in ((11 * 2**30, "limit of 10 GB"), (2**30, "too short")):
        path = rewritten(tmp_path / "a.scf", lambda *_: None)
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("more", b"")
            archive.getinfo("original.npy").file_size = size
        with pytest.raises(InputError, match=message):
            read_project(path)


def test_random_damage_is_reported_or_harmless(tmp_path):
    whole, random, refused = (SAMPLES / "version3.scf").read_bytes(), np.random.default_rng(0), 0
    for trial in range(400):
        data = bytearray(whole[: random.integers(len(whole))] if trial % 8 == 0 else whole)
        if trial % 8:  # half of them in the zip's directory, at its end
            data[-random.integers(500 if trial % 2 else len(data))] ^= 0x11
        (tmp_path / "a.scf").write_bytes(data)
        try:
            assert_same(read_project(tmp_path / "a.scf"), sample())
        except InputError:
            refused += 1
    assert refused > 200


def test_a_failed_save_leaves_the_old_project(tmp_path, monkeypatch):
    write_project(path := tmp_path / "a.scf", sample())

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(projects, "add_array", full_disk)
    with pytest.raises(InputError, match="no space"):
        write_project(path, Document.new("b", Picture(np.zeros((2, 2), np.uint8))))
    assert list(tmp_path.iterdir()) == [path]
    assert_same(read_project(path), sample())

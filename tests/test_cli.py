"""The commands, on files and on folders."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import savemat

import scf_editor as scf
from scf_editor.cli import main
from scf_editor.files.projects import write_project
from scf_editor.files.scenes import read_scene

SCENE = "width: 64\ndiff_sqrt: 0.15\ntau: 30\nsources: [{x: 20, y: 32, theta: 30}]\nsinks: [{x: 44, y: 32, theta: 150}]"
HOLE = np.zeros((72, 96), bool)
HOLE[22:50, 34:62] = True
PHOTO = np.random.default_rng(0).integers(30, 50, (72, 96, 3), np.uint8)
PHOTO[36:] += np.uint8([150, 120, 60])


def save(name, pixels):
    Path(name).parent.mkdir(exist_ok=True)
    assert cv2.imwrite(name, pixels * np.uint8(255) if pixels.dtype == bool else pixels[..., ::-1])


def load(name):
    return cv2.imread(name)[..., ::-1]


def files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yml").write_text(SCENE)
    save("a.png", PHOTO)
    save("a.mask.png", HOLE)


@pytest.fixture
def run(capfd):
    """Runs a command line, checks its exit status, and returns what it printed to the stream that goes with that."""

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capfd.readouterr()
        assert status or not err
        return err if status else out

    return run


@pytest.mark.parametrize("scheme", ["exact", "paper"])
def test_field_saves_what_the_function_gives(run, scheme):
    assert "sigma 0.15, tau 50" in run(f"field scene.yml -o out.npz --scheme {scheme} --tau 50")
    field = scf.completion_field([(20, 32, 30)], (64, 64), sinks=[(44, 32, 150)], sigma=0.15, tau=50, scheme=scheme)
    with np.load("out.npz") as saved:
        for name in ("source", "sink", "completion", "keypoints", "sigma", "tau", "scheme", "bins"):
            np.testing.assert_array_equal(saved[name], getattr(field, name))
        assert saved["roles"].tolist() == ["source", "sink"]


def test_field_reports_the_walk_that_it_chose(run):
    Path("scene.yml").write_text(SCENE.replace("diff_sqrt: 0.15\ntau: 30", "bins: 12"))
    assert "sigma 0.1291, tau 24" in run("field scene.yml -o out.npz")
    with np.load("out.npz") as saved:
        assert saved["completion"].shape == (64, 64, 12)


def test_field_draws_and_traces_a_scene_or_a_project(run):
    write_project(Path("scene.scf"), read_scene(Path("scene.yml")))
    for line in ("scene.yml -o 1.png", "scene.scf -o 2.png", "scene.scf -o curves.json"):
        run(f"field {line}")
    np.testing.assert_array_equal(load("1.png"), load("2.png"))
    (curve,) = json.loads(Path("curves.json").read_text())["curves"]
    columns, rows = np.rint(curve["points"]).astype(int).T
    assert load("1.png")[rows, columns].sum(axis=1).min() > 300 and load("1.png")[50:].max() < 20


def test_field_says_why_a_keypoint_has_no_curve(run):
    Path("scene.yml").write_text(SCENE.partition("sinks")[0])
    assert "keypoint 1: it faces no keypoint" in run("field scene.yml -o out.svg")


def test_complete_saves_what_the_function_gives(run):
    assert "sigma" in run("complete a.png -o out.json")
    saved = [curve["points"] for curve in json.loads(Path("out.json").read_text())["curves"]]
    assert saved and saved == [curve.points.tolist() for curve in scf.complete(PHOTO, HOLE)]
    run("complete a.png -o out.svg")
    run("complete a.png -o out.png")
    assert Path("out.svg").read_text().count("<polyline") == len(saved) and load("out.png").shape == PHOTO.shape


def test_complete_needs_no_mask_for_a_drawing(run):
    Path("in").mkdir()
    page = np.full((60, 120, 3), 255, np.uint8)
    page[29:32, 10:50] = page[29:32, 70:110] = 0
    save("in/scan.png", page)
    Path("in/scan.svg").write_text("an earlier result")
    Path("in/vector.SVG").write_text(
        '<svg width="120" height="60"><path d="M11 30.5H49M71 30.5H109" stroke="red" stroke-width="2"/></svg>'
    )
    dashes = np.empty(2, object)
    dashes[:] = [np.array([[11.0, 31, 50, 31]]), np.array([[72.0, 31, 111, 31]])]
    savemat("in/traced.mat", {"vecLD": {"imsize": [120, 60], "contours": dashes}})
    run("complete in -o out")
    for name in ("scan", "vector", "traced"):
        (curve,) = json.loads(Path(f"out/{name}.json").read_text())["curves"]
        np.testing.assert_allclose([curve["points"][0], curve["points"][-1]], [(49.5, 30), (70, 30)], atol=0.8)
    run("complete in/traced.mat --drawing 1 -o out.png")
    assert load("out.png").shape == page.shape
    assert "holds 1 drawing" in run("complete in/traced.mat --drawing 2 -o out.png", status=1)


def test_complete_asks_for_a_photos_mask(run):
    photo = Path(scf.__file__).parents[1] / "resources/coffee.png"
    Path("coffee.png").write_bytes(photo.read_bytes())
    assert "there is no coffee.mask.png" in run("complete coffee.png -o out.json", status=1)


@pytest.mark.parametrize("guides", ["auto", "none"])
def test_inpaint_saves_what_the_function_gives(run, guides):
    run(f"inpaint a.png --mask a.mask.png -o new/out.png --seed 3 --guides {guides}")
    np.testing.assert_array_equal(load("new/out.png"), scf.inpaint(PHOTO, HOLE, seed=3, guides=guides))
    np.testing.assert_array_equal(load("new/out.png")[~HOLE], PHOTO[~HOLE])


def test_saved_curves_guide_as_automatic_ones_do(run):
    run("complete a.png -o curves")
    run("inpaint a.png -o 1.png --guides curves")
    run("inpaint a.png -o 2.png --guides curves/a.json")
    run("inpaint a.png -o 3.png")
    assert np.array_equal(load("1.png"), load("3.png")) and np.array_equal(load("2.png"), load("3.png"))


def test_an_empty_mask_changes_nothing(run):
    save("a.mask.png", np.zeros_like(HOLE))
    assert "the mask is empty" in run("inpaint a.png -o out.png")
    assert "0 curves" in run("complete a.png -o out.json")
    np.testing.assert_array_equal(load("out.png"), PHOTO)


@pytest.mark.parametrize(
    ("command", "written"),
    [("inpaint", {"b.JPG", "c.v2.tif"}), ("complete", {"b.json", "c.v2.json"}), ("field", {"d.npz"})],
)
def test_a_folder_gives_a_result_for_each_input(run, command, written):
    for name in ("b.JPG", "b.edges.png", "c.v2.tif", ".hidden.png"):
        save(f"in/{name}", PHOTO)
    for name in ("b.mask.png", "c.v2.MASK.png"):
        save(f"in/{name}", HOLE)
    Path("in/d.yaml").write_text(SCENE)
    Path("in/notes.txt").touch()
    run(f"{command} in -o out")
    assert {path.name for path in Path("out").iterdir()} == written


def test_a_folder_goes_on_past_bad_files(run):
    save("alone.png", np.random.default_rng(0).integers(0, 256, PHOTO.shape, np.uint8))
    save("broken.mask.png", HOLE)
    Path("broken.png").write_text("not a picture")
    for name in ("twin.png", "twin.jpg"):
        save(name, PHOTO)
    lines = sorted(run("complete . -o out", status=1).splitlines())
    assert [line.split(": ")[1] for line in lines] == ["alone.png", "broken.png", "twin.jpg", "twin.png"]
    assert [path.name for path in Path("out").iterdir()] == ["a.json"]


def test_an_input_is_replaced_only_when_asked(run):
    save("a.png", np.where(HOLE[..., None], np.uint8(255), PHOTO))
    run("inpaint a.png -o a.png --overwrite")
    assert load("a.png").max() < 255


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inpaint missing.png -o out.png", "missing.png: no such file"),
        ("inpaint text.png --mask a.mask.png -o out.png", "text.png: this is not an image"),
        ("inpaint a.png --mask text.png -o out.png", "text.png: this is not an image"),
        ("inpaint small.png -o out.png", "small.png: there is no small.mask.png"),
        ("complete a.png --mask small.png -o out.png", "small.png: the mask is 96 x 10 but the image is 96 x 72"),
        ("inpaint a.png --mask full.png -o out.png", "a.png: the mask covers the whole image"),
        ("inpaint a.png --guides text.png -o out.png", "text.png: this is not valid JSON"),
        ("inpaint a.png -o out.xyz", "out.xyz: the name must end in"),
        ("inpaint a.png -o a.png/out.png", "out.png: "),
        ("inpaint a.png -o a.png", "a.png: this would overwrite an input"),
        ("inpaint a.png -o .", "a.png: this would overwrite an input"),
        ("inpaint a.png -o a.mask.png --overwrite", "a.mask.png: this would overwrite an input"),
        ("inpaint a.png --sample-area full.png -o full.png", "full.png: this would overwrite an input"),
        ("complete a.png -o a.png", "a.png: this would overwrite an input"),
        ("inpaint . -o out.tif", "out.tif: the output for a folder must be a folder"),
        ("field empty -o out", "empty: the folder holds nothing"),
        ("field off.yml -o out.npz", "off.yml: the keypoint at (440, 32) is off"),
        ("field wide.yml -o out.npz", "limit of 1,000,000,000 values"),
        ("field wide.yml -o out.png --scheme paper", "wide.yml: the paper scheme is too slow"),
        ("field a.png -o out.npz", "a.png: the name must end in"),
        ("feild scene.yml -o out.npz", "feild: no such file or command"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, line, message):
    Path("text.png").write_text("not a picture")
    Path("off.yml").write_text(SCENE.replace("44", "440"))
    Path("wide.yml").write_text(SCENE.replace("64", "6000"))
    Path("empty").mkdir()
    save("small.png", HOLE[:10])
    save("full.png", np.ones_like(HOLE))
    before = files()
    (error,) = run(line, status=1).splitlines()
    assert message in error and files() == before


@pytest.mark.parametrize("option", ["--sigma 0", "--tau -1", "--sigma nan", "--tau many", "--colour"])
@pytest.mark.parametrize("command", ["field scene.yml", "complete a.png", "inpaint a.png"])
def test_a_bad_option_is_one_line(run, command, option):
    (error,) = run(f"{command} -o out.png {option}", status=2).splitlines()
    assert option.split()[0].lstrip("-") in error and not Path("out.png").exists()


def test_help_loads_no_heavy_library():
    result = subprocess.run([sys.executable, "-Ximporttime", "-m", "scf_editor", "--help"], capture_output=True)
    assert result.returncode == 0 and b"inpaint" in result.stdout
    assert not any(name in result.stderr for name in (b"numba", b"PySide6", b"cv2"))

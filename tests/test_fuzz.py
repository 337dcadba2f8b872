"""Damaged files give a result or one line that names them, and what is written reads back."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.io import savemat

from scf_editor.drawings.strokes import Drawing
from scf_editor.errors import InputError
from scf_editor.files.conditions import read_conditions
from scf_editor.files.curves import read_curves, write_curves
from scf_editor.files.drawings import read_drawings, read_painted_drawing
from scf_editor.files.projects import read_project
from scf_editor.files.scenes import read_scene
from scf_editor.files.segments import Page, read_segments, write_groups
from scf_editor.files.set_tables import table_bytes
from scf_editor.files.stimuli import drawing_bytes, read_design_drawing, read_display, write_display
from scf_editor.files.weights import read_weights, write_weights
from scf_editor.geometry import Curve
from scf_editor.lines import Lines
from scf_editor.settings.display import Display
from scf_editor.settings.grouping import RULES, Weights

pytestmark = pytest.mark.filterwarnings("error", "ignore::scf_editor.files.svg.LeftOut")

POINT = {"x": 20, "y": 30.5, "theta": 30}
SCENE = {"width": 64, "height": 48, "sigma": 0.2, "tau": 30, "scheme": "exact", "bins": 12, "sources": [POINT]}
SCENE |= {"sinks": [{"x": 44, "y": 30, "angle": 150}], "keypoints": [POINT | {"x": 9, "role": "sink"}]}
CURVES = {"size": [64, 48], "curves": [{"points": [[5, 20], [30, 25.5], [60, 20]], "confidence": 0.5}] * 2}
SEGMENTS = {"size": [64, 90], "segments": [[1, 2, 30, 4], [30, 4, 50, 9], [5, 50, 5, 80], [9, 9, 9, 9]]}
SEGMENTS |= {"labels": [1, 1, "leg", None], "material": "strokes"}
FIT = {"importance": {"closure": 1, "proximity": 2}, "cues": {"closure.loop": [2, 0.5]}, "slope": 3, "offset": -1}
WEIGHTS = {"version": 1, "rules": "full", "importance": {"proximity": 0.4, "color": 0}, "fits": {"strokes": FIT}}
DISPLAY = {"screen_width_px": 1920, "screen_width_cm": 53, "distance_cm": 57, "gamma": 2.2}
COPY = {"shape": [40, 60], "width": 1.5, "strokes": [[[1, 2], [30, 9], [50, 30]], [[30, 9], [5, 35]]]}
TABLE = """kind,width,height,side_length,support_ratio,line_length,control,seed,gamma,sigma,image_file,answer
kanizsa,128,128,60,0.4,,0,5,2.2,0.1,a.png,left
kanizsa,128,128,60,"0,5",,true,,,,b.png,"a, b"
"""
SVG = """<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY pen "stroke:#000;stroke-width:2">]>
<svg xmlns="http://www.w3.org/2000/svg" width="64" height="48" viewBox="0 0 128 96" preserveAspectRatio="xMinYMax">
<style>g > .a, #b {fill: none; stroke: rgb(9,0,0) !important} @media print {* {display: none}}</style>
<linearGradient id="g"><stop stop-color="red" stop-opacity="0.5"/></linearGradient>
<clipPath id="c"><circle cx="60" cy="50" r="45"/></clipPath>
<symbol id="s" viewBox="0 0 9 9"><rect width="80%" height="5" rx="1" fill="url(#g)"/></symbol>
<g transform="rotate(5 9 9) scale(1.1)" clip-path="url(#c)" opacity="0.9" stroke-linecap="round">
<path class="a" d="M10 20h30v9C5 5 40 9 50 50s9 9 20 0Q9 9 70 20t9 9a9 20 5 1 0 20 9z" stroke-dasharray="9 3"/>
<polygon id="b" points="30,30 90,40 50,80"/><line x1="5" y1="60" x2="99" y2="70" style="&pen;"/></g>
<use href="#s" x="5" y="70" width="20" height="20"/><ellipse cx="99" cy="9" rx="9" ry="4"/><text>a</text></svg>"""
CONTOURS = np.fromiter([np.array([(1.0, 1, 25, 1), (25, 1, 25, 29)]), np.array([(9, 5, 1, 35)], np.uint16)], object)
VECLD = {"originalImage": "cat.png", "imsize": np.array([60, 40]), "contours": CONTOURS}
PROJECT = Path(__file__).parent / "samples" / "version3.scf"

NUMBERS = [
    0,
    -1,
    1,
    2,
    0.5,
    -0.5,
    1e-9,
    1e-300,
    255,
    999_999,
    -999_999,
    2**31,
    2**64,
    1e308,
    float("nan"),
    float("inf"),
]
VALUES = [*NUMBERS, *NUMBERS, 10**400, None, True, "", "a\nb", "1,5", "\ud800", [], {}, [[]], [0], {"a": 1}]
WORDS = [
    *map(str, NUMBERS),
    *"%!\\\"';,\t\r\n\0é",
    "",
    "none",
    "url(#s)",
    "#s",
    "#c",
    "use",
    "svg",
    "NA",
    "&a",
    "*a",
    "<<:",
]


def pick(random, options):
    return options[random.integers(len(options))]


def with_damaged_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        place, other, count = *random.integers(len(data) + 1, size=2), random.integers(1, 9)
        changes = b"", random.bytes(count), random.bytes(1) + data[place + 1 : place + count], data[other:][:count]
        data[place : place + count] = pick(random, changes)
    return bytes(data[: random.integers(len(data))] if random.random() < 0.05 else data)


def with_other_words(random, text):
    words = re.findall(r"-?[\d.]+|[\w#-]+|.", text, re.DOTALL)
    places = [place for place, word in enumerate(words) if word[-1].isalnum()]
    for _ in range(random.integers(1, 3)):
        words[pick(random, places)] = pick(random, WORDS if random.random() < 0.7 else words)
    return "".join(words).encode()


def with_other_value(random, content, values=VALUES):
    """One value, anywhere in lists and dictionaries, is replaced, dropped or repeated."""
    if not isinstance(content, list | dict) or not content or random.random() < 0.05:
        return pick(random, values)
    content, key = content.copy(), pick(random, [*content] if isinstance(content, dict) else range(len(content)))
    if (choice := random.random()) < 0.05:
        del content[key]
    elif choice < 0.1 and isinstance(content, list):
        content.append(content[key])
    else:
        content[key] = with_other_value(random, content[key], values)
    return content


def other_array(random, array):
    if random.random() < 0.5 and array.size:
        with np.errstate(all="ignore"):
            array = array.astype(pick(random, [array.dtype, array.dtype, float, np.int64, np.uint64, np.float16]))
            array.flat[random.integers(array.size)] = np.array(float(pick(random, NUMBERS))).astype(array.dtype)
        return array
    forms = array[:0], array[:1], array.T, array[None], array.ravel(), np.zeros(())
    return pick(random, forms).astype(pick(random, [array.dtype, array.dtype, bool, complex, ">u2", "U2"]))


def damaged_text(text):
    return lambda random: (
        with_other_words(random, text) if random.random() < 0.7 else with_damaged_bytes(random, text.encode())
    )


def damaged_content(content, dump=json.dumps):
    as_text = damaged_text(dump(content))
    return lambda random: dump(with_other_value(random, content)).encode() if random.random() < 0.6 else as_text(random)


def damaged_mat(random):
    record, choice = dict(VECLD), random.random()
    if choice < 0.2:
        record["contours"] = np.fromiter([other_array(random, CONTOURS[0]), CONTOURS[1]], object)
    elif choice < 0.4:
        record[pick(random, [*record])] = pick(random, [other_array(random, VECLD["imsize"]), "a", {"a": 1}, CONTOURS])
    savemat(file := io.BytesIO(), {"vecLD": record}, do_compression=choice > 0.9)
    data = bytearray(file.getvalue())
    if 0.4 <= choice < 0.7:  # a type, a size or a dimension
        word = pick(random, [0, 1, 2, 14, 15, 200, 2**16 + 5, 2**31 - 1, 2**32 - 1])
        np.frombuffer(data, "<u4")[random.integers(32, len(data) // 4)] = word
    return bytes(data) if choice < 0.7 else with_damaged_bytes(random, data)


def damaged_project(random):
    if (choice := random.random()) < 0.1:
        return with_damaged_bytes(random, PROJECT.read_bytes())
    with zipfile.ZipFile(PROJECT) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = pick(random, [name for name in members if name.endswith(".npy")])
    if choice < 0.6:
        members["project.json"] = json.dumps(with_other_value(random, json.loads(members["project.json"])))
    elif choice < 0.8:
        np.save(file := io.BytesIO(), other_array(random, np.load(io.BytesIO(members[name]))))
        members[name] = file.getvalue()
    else:
        members[name] = with_damaged_bytes(random, members[name][:128]) + members[name][128:]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


READERS = {
    "project.scf": (read_project, damaged_project),
    "scene.yml": (read_scene, damaged_content(SCENE, yaml.safe_dump)),
    "curves.json": (read_curves, damaged_content(CURVES)),
    "segments.json": (read_segments, damaged_content(SEGMENTS)),
    "weights.json": (read_weights, damaged_content(WEIGHTS)),
    "display.json": (read_display, damaged_content(DISPLAY)),
    "copy.json": (read_design_drawing, damaged_content(COPY)),
    "table.csv": (read_conditions, damaged_text(TABLE)),
    "drawing.svg": (read_painted_drawing, damaged_text(SVG)),
    "drawing.mat": (read_drawings, damaged_mat),
}


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_named_in_one_line(tmp_path, name):
    (read, damaged), path, refused = READERS[name], tmp_path / name, 0
    for seed in range(trials := 100 if name == "drawing.svg" else 250):
        path.write_bytes(damaged(np.random.default_rng(seed)))
        try:
            read(path)
        except InputError as error:
            assert str(error).startswith(f"{path}: ") and len(str(error).splitlines()) == 1, seed
            refused += 1
    assert 0.2 * trials < refused < 0.97 * trials


@pytest.fixture(params=range(5))
def random(request):
    return np.random.default_rng(request.param)


def test_curves_read_back(tmp_path, random):
    curves = [Curve(random.uniform(0, 39, (count, 2)), random.integers(9) / 8) for count in random.integers(2, 30, 9)]
    for name, tolerance in (("a.json", 0), ("a.svg", 0.0051)):
        write_curves(tmp_path / name, curves, np.zeros((40, 60), np.uint8), np.zeros((40, 60), bool))
        for ours, theirs in zip(curves, read_curves(tmp_path / name, (40, 60)), strict=True):
            np.testing.assert_allclose(theirs.points, ours.points, 0, tolerance)
            assert theirs.confidence == (1 if tolerance else ours.confidence)


def test_segments_and_their_groups_read_back(tmp_path, random):
    lines, labels = Lines.of(random.normal(0, 1e3, (30, 4)), "elements"), random.integers(6, size=30)
    write_groups(tmp_path / "a.json", Page(lines, (70, 90)), labels)
    again, shape = read_segments(tmp_path / "a.json")
    assert (again.segments.tolist(), again.material, shape) == (lines.segments.tolist(), "elements", (70, 90))
    np.testing.assert_array_equal(again.truth[:, None] == again.truth, labels[:, None] == labels)


def test_weights_displays_and_drawings_read_back(tmp_path, random):
    weights = Weights(
        importance=dict(zip(RULES["full"], random.random(8).tolist(), strict=True)), fits={"strokes": FIT}
    )
    write_weights(path := tmp_path / "a.json", weights)
    assert read_weights(path) == weights
    write_display(path, display := Display(distance_cm=random.uniform(1, 99), gamma=random.uniform(1, 3)))
    assert read_display(path) == display
    path.write_bytes(drawing_bytes(drawing := Drawing([*random.normal(0, 99, (4, 7, 2))], (9, 8), random.random())))
    np.testing.assert_equal(read_design_drawing(path), drawing)


def test_a_scene_reads_back_in_any_style(tmp_path, random):
    rows = random.uniform(0, 47, (20, 3)).round(random.integers(9)).tolist()
    content = {"width": 48, "keypoints": [dict(zip(POINT, row, strict=True)) for row in rows]}
    for text in (yaml.safe_dump(content), yaml.safe_dump(content, default_flow_style=True), json.dumps(content)):
        (path := tmp_path / "a.yml").write_text(text, pick(random, ["utf-8", "utf-8-sig", "utf-16"]))
        assert [[*keypoint[:3]] for keypoint in read_scene(path).keypoints] == rows


def test_a_table_reads_back_with_any_labels(tmp_path, random):
    notes = ["a" + "".join(random.choice([*"é,;\t\"'\n #|1"], 6)) + "z" for _ in range(9)]
    rows = [{"kind": "kanizsa", "support_ratio": random.uniform(0.1, 0.9), "note": note} for note in notes]
    (path := tmp_path / "a.csv").write_bytes(table_bytes(rows, rows[0]))
    found = [(row.design.support_ratio, row.labels["note"]) for row in read_conditions(path).conditions]
    assert found == [(row["support_ratio"], row["note"]) for row in rows]

import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from test_grouping import bars, clutter, grid, same

import scf_editor as scf
from scf_editor.cli import main
from scf_editor.files.documents import lines_document, read_document
from scf_editor.files.projects import write_project
from scf_editor.files.segments import read_segments
from scf_editor.gui.examples import proximity_or_similarity
from scf_editor.lines import Lines

SEGMENTS = proximity_or_similarity().lines.segments
ROWS, COLUMNS = np.divmod(np.arange(60), 10)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def labels_of(path):
    return np.array(json.loads(path.read_text())["labels"])


def test_group_keeps_the_order_ignores_labels_and_matches_the_function(tmp_path):
    segments = clutter("contours", 0)
    save(tmp_path / "in" / "a.json", {"size": [400, 400], "segments": segments.tolist(), "labels": ["nonsense"]})
    save(tmp_path / "in" / "empty.json", {"segments": []})
    for options, keywords in (
        ("", {}),
        ("--rules paper --weights equal", {"rules": "paper", "weights": "equal"}),
        ("--coarseness 0.2", {"coarseness": 0.2}),
    ):
        assert main(f"group in -o out {options}".split()) == 0
        result = json.loads((tmp_path / "out" / "a.json").read_text())
        assert result == {
            "size": [400, 400],
            "segments": segments.tolist(),
            "labels": scf.group(segments, **keywords).tolist(),
        }
    assert labels_of(tmp_path / "out" / "empty.json").size == 0


@pytest.mark.parametrize("scale", [1, 0.001, -3])
def test_pictures_show_each_group_in_a_colour_whatever_the_units(tmp_path, scale):
    save(tmp_path / "a.json", (SEGMENTS * scale).tolist())
    assert main(["group", "a.json", "-o", "a.svg"]) == main(["group", "a.json", "-o", "a.png"]) == 0
    groups = list(ElementTree.parse("a.svg").getroot())
    assert [len(group) for group in groups] == [10] * 6 and len({group.get("stroke") for group in groups}) == 6
    picture = cv2.imread("a.png")
    colours = {
        tuple(
            picture[
                round((float(line.get("y1")) + float(line.get("y2"))) / 2 - 0.5),
                round((float(line.get("x1")) + float(line.get("x2"))) / 2 - 0.5),
            ]
        )
        for group in groups
        for line in group
    }
    assert len(colours) == 6 and (255, 255, 255) not in colours


def test_photos_drawings_and_projects_are_grouped(tmp_path):
    photo = np.random.default_rng(0).integers(90, 130, (240, 400, 3), np.uint8)
    page = np.full((240, 400), 255, np.uint8)
    for x in (100, 300):
        cv2.circle(photo, (x, 120), 30 + x // 6, (220, 40 + x // 2, 30), -1)
        cv2.circle(page, (x, 120), 30 + x // 6, 0, 2)
    photo = cv2.add(
        cv2.GaussianBlur(photo, (0, 0), 1),
        np.linspace(0, 90, 400).astype(np.uint8)[None, :, None].repeat(240, 0).repeat(3, 2),
    )
    cv2.imwrite("photo.png", photo)
    cv2.imwrite("page.png", page)
    (tmp_path / "vector.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="240" fill="none" stroke="black">'
        '<circle cx="100" cy="120" r="46"/><rect x="230" y="50" width="140" height="140"/></svg>'
    )
    for source in ("photo.png", "photo.png --primitives fragments", "page.png", "vector.svg"):
        assert main(f"group {source} -o out.json".split()) == 0
        sides = read_segments(tmp_path / "out.json").lines.segments[:, 0] > 200
        assert same(labels_of(tmp_path / "out.json"), sides * 1), source
    document = lines_document("a", Lines.of(SEGMENTS).teaching(COLUMNS == 0), (500, 600))
    write_project(tmp_path / "a.scf", document)
    assert main(["group", "a.scf", "-o", "out.json"]) == 0
    assert same(labels_of(tmp_path / "out.json"), np.where(COLUMNS, ROWS, 9))


def test_a_picture_of_dots_is_grouped_as_dots(tmp_path):
    page, (centres, row, _) = np.full((400, 400), 255, np.uint8), grid(6, 8, 40, 58)
    for centre in (centres + 50).astype(int):
        cv2.circle(page, centre.tolist(), 8, 0, -1, cv2.LINE_AA)
    cv2.imwrite("dots.png", page)
    assert main(["group", "dots.png", "-o", "out.json"]) == 0
    heights = read_segments(tmp_path / "out.json").lines.segments[:, 1]
    assert len(heights) == len(row) and same(labels_of(tmp_path / "out.json"), np.rint(heights / 58).astype(int))


def test_learned_weights_change_the_grouping_and_learning_again_changes_nothing(tmp_path):
    names = [f"Column {column}" if index % 3 else f"column {column} " for index, column in enumerate(COLUMNS)]
    save(tmp_path / "set" / "a.json", {"segments": SEGMENTS.tolist(), "labels": names})
    save(
        tmp_path / "set" / "more" / "one.json", {"segments": bars(*grid(3, 3, 9, 9)[:2], 4).tolist(), "labels": [0] * 9}
    )
    assert main(["learn", "set", "-o", "set/weights.json"]) == 0
    first = (tmp_path / "set" / "weights.json").read_bytes()
    assert main(["learn", "set", "-o", "set/weights.json"]) == 0
    assert (tmp_path / "set" / "weights.json").read_bytes() == first
    assert main(["group", "set/a.json", "-o", "out.json", "--weights", "set/weights.json"]) == 0
    assert same(labels_of(tmp_path / "out.json"), COLUMNS)


@pytest.mark.parametrize(
    "content",
    [
        {"similarity": 1},
        {"Importance": {"SIMILARITY": "1", "color": 0}},
        {"Rules": "Full", "weights": {"similarity": 1}},
    ],
)
def test_typed_weights_are_read(tmp_path, content):
    assert same(scf.group(SEGMENTS, weights=scf.read_weights(save(tmp_path / "w.json", content))), COLUMNS)


def test_segments_as_other_programs_write_them(tmp_path):
    for content in (
        SEGMENTS[:, None].tolist(),
        {"Segments": SEGMENTS.reshape(-1, 2, 2).tolist(), "Size": [600.0, 500.0]},
    ):
        np.testing.assert_array_equal(read_document(save(tmp_path / "a.json", content)).lines.segments, SEGMENTS)
    content = {"segments": SEGMENTS[:5].tolist(), "labels": [2, "2", None, -1, 0.0]}
    assert read_segments(save(tmp_path / "a.json", content)).lines.truth.tolist() == [0, 0, -1, -1, 1]


@pytest.mark.parametrize(
    ("files", "command", "message"),
    [
        ({}, "group a.json -o a.json", "overwrite an input"),
        ({}, "group a.json -o b.json --weights nearness", "no such file, nor one of"),
        ({}, "group a.json -o b.json --weights closure --rules paper", "paper model's weights must be"),
        ({"w": {"proximty": 1}}, "group a.json -o b.json --weights w.json", "w.json: importance: proximty is no rule"),
        ({"w": {"proximity": 1}}, "group a.json -o w.json --weights w.json", "overwrite an input"),
        (
            {"w": {"rules": "paper", "proximity": 1}},
            "group a.json -o b.json --weights w.json --rules full",
            "w.json: these",
        ),
        ({"w": {"version": 9, "proximity": 1}}, "group a.json -o b.json --weights w.json", "newer SCF Editor"),
        ({"c": {"segments": [[1, 2, 3]]}}, "group c.json -o b.json", "c.json: segments[0]"),
        ({}, "learn a.json -o b.json", "a.json: it has no labels"),
        ({"c": {"segments": SEGMENTS.tolist(), "labels": [0] * 60}}, "learn c.json -o b.json", "nothing to learn"),
        ({"c": {"segments": SEGMENTS.tolist(), "labels": [0]}}, "learn c.json -o b.json", "1 label for 60 segments"),
        (
            {"c": {"segments": SEGMENTS.tolist(), "labels": ROWS.tolist()}},
            "learn c.json -o c.json",
            "overwrite an input",
        ),
    ],
)
def test_a_fault_is_one_line_and_loses_nothing(tmp_path, capsys, files, command, message):
    paths = [save(tmp_path / f"{name}.json", content) for name, content in (files | {"a": SEGMENTS.tolist()}).items()]
    before = [path.read_bytes() for path in paths]
    assert main(command.split()) == 1
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert sorted(tmp_path.iterdir()) == sorted(paths) and [path.read_bytes() for path in paths] == before

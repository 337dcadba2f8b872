"""Scenes, curves, segments, weights, profiles and tables as people type them and as programs save them."""

import json

import numpy as np
import pytest
from scipy.io import savemat

from scf_editor.errors import InputError
from scf_editor.files import svg
from scf_editor.files.conditions import read_conditions
from scf_editor.files.curves import read_curves
from scf_editor.files.documents import read_document
from scf_editor.files.scenes import read_scene
from scf_editor.files.segments import read_segments
from scf_editor.files.stimuli import read_display
from scf_editor.files.weights import read_weights

SCENE = "width: 64\nkeypoints:\n- {x: 9, y: 8, theta: 30}\n"
GUIDES = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"
width="60" height="40" viewBox="0 0 60 40" fill="none" stroke="black">
<image href="photo.png" display="none"/><g inkscape:groupmode="layer" style="display:none"><path d="M1 1H9"/></g>
<g inkscape:groupmode="layer" transform="translate(2,1)"><polyline points="3.5,4.5 20.5,9.5"/>
<path style="fill:none;stroke:#ffffff;stroke-width:1px" d="m 8.5,19.5 h 30"/></g></svg>"""


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_typed_scene(file, encoding):
    text = f"# 30° up\nScheme: Paper\nDiff-Sqrt: 0,158\ntau:\xa070,5\n{SCENE}"
    text = text.replace("\xa0", " ") if encoding == "cp1252" else text
    scene = read_scene(file("a.yml", text.replace("\n", "\r\n"), encoding))
    assert (scene.settings.scheme, scene.settings.sigma, scene.settings.tau) == ("paper", 0.158, 70.5)
    assert scene.keypoints[0][:3] == (9, 8, 30)


def test_labels_that_look_alike_are_one_group(file):
    labels = ["Flügel", "flu\u0308gel ", 2, "2.0", float("nan"), None, -1, 0, -0.0]
    page = read_segments(file("a.json", json.dumps({"segments": [[0, 0, 9, 9]] * 9, "labels": labels})))
    assert page.lines.truth.tolist() == [0, 0, 1, 1, -1, -1, -1, 2, 2]


def test_names_and_words_in_any_style(file):
    display = read_display(file("a.json", '{"screenWidthPx": 1920, "Screen width (cm)": "53,5", "GAMMA": "2.2"}'))
    assert (display.screen_width_px, display.screen_width_cm, display.gamma) == (1920, 53.5, 2.2)
    weights = read_weights(file("a.json", '{"Rules": " Paper ", "Proximity": 2}'))
    assert (weights.rules, weights.importance) == ("paper", {"proximity": 2})


@pytest.mark.parametrize(
    "text",
    [
        '"","kind","support.ratio","sides","control","note"\n"1","kanizsa",0.25,NA,TRUE,NA\n',
        '"";"kind";"support.ratio";"sides";"control";"note"\r\n"1";"kanizsa";0,25;NA;TRUE;NA\r\n',
        ",kind,support_ratio,sides,control,note\n0,kanizsa,0.25,4.0,True,NA\n",
        "sep=;\nKind;Support ratio;Sides;Control;note;;\nKanizsa;25 %;;WAHR;NA;;\n;;;;;;\n",
    ],
    ids=["write.csv", "write.csv2", "pandas", "Excel"],
)
def test_tables_as_programs_save_them(file, text):
    ((design, _, _, labels, *_),) = read_conditions(file("a.csv", text)).conditions
    assert (design.support_ratio, design.sides, design.control, labels["note"]) == (0.25, 4, True, "NA")


def test_a_drawing_is_chosen_by_a_number_as_pandas_writes_it(file, tmp_path):
    drawings = [{"imsize": [side, side], "contours": np.array([(1, 1, 9, 9)])} for side in (20, 30)]
    savemat(tmp_path / "a.mat", {"vecLD": drawings})
    table = file("a.csv", "kind,drawing,which\ncontour_deletion,a.mat,2.0\ncontour_deletion,a.mat,1\n")
    assert [row.drawing.shape for row in read_conditions(table).conditions] == [(30, 30), (20, 20)]


@pytest.mark.filterwarnings("error")
def test_guides_edited_in_inkscape(file):
    curves = read_curves(path := file("a.SVG", GUIDES.replace(' display="none"', "")), (40, 60))
    assert [curve.points.tolist() for curve in curves] == [[[5, 5], [22, 10]], [[10, 20], [40, 20]]]
    with pytest.raises(InputError, match="for a 60 x 40 image, not for 30 x 20"):
        read_curves(path, (20, 30))


def test_a_vector_file_is_read_once(file, monkeypatch):
    read, paths = svg.read_svg, []
    monkeypatch.setattr(svg, "read_svg", lambda path: paths.append(path) or read(path))
    document = read_document(path := file("a.svg", GUIDES))
    assert paths == [path] and document.shape == document.drawing.shape == (40, 60)


MERGES = "a: &a {" + ", ".join(f"k{i}: 1" for i in range(500)) + "}\nb:\n" + "- {<<: *a}\n" * 500
FAULTS = [
    (read_scene, SCENE.replace("x: 9", "x: 9,5"), "5 has no value; write a decimal point"),
    (read_scene, SCENE.replace("x: 9", "x:9"), "a space after each colon"),
    (read_scene, SCENE + "tau: 1,250", "could be 1250 or 1.25"),
    (read_scene, SCENE + "a: &a [*a]", "inside what it stands for"),
    (read_scene, SCENE + "a: " + "[" * 101 + "]" * 101, "limit of 100 deep"),
    (read_scene, SCENE + "- {}\n" * 20_000, "limit of 20,000 keypoints"),
    (read_scene, SCENE + MERGES, "200,000 values"),
    (read_display, '{"gamma": 2.2, "gamma": 1}', "'gamma' is given twice"),
    (read_display, '{"gamma": 2,2}', "decimal point"),
    (read_display, '{"gamma": 2.2,}', "commas before a closing bracket"),
    (read_weights, '{"fits": {"strokes": {"importance": {}, "cues": {}}}}', "names no rule"),
    (read_weights, "[" + "0," * 10_001, "limit of 10,000 values"),
    (read_segments, json.dumps([[0, 0, 1, 1]] * 50_001), "limit of 50,000"),
    (read_segments, '[{"x1": 0}]', r"segments\[0\] must be a valid list"),
    (read_curves, "[" + "0," * 4_000_001, "limit of 4,000,000 values"),
    (read_conditions, "kind\n" + "kanizsa\n" * 100_001, "limit of 100,000 rows"),
    (read_conditions, "kind" + "\n" * 2**21, "limit of 1,048,576 lines"),
    (read_conditions, "kind" + ",a" * 1000 + "\nkanizsa", "limit of 1,000 columns"),
    (read_conditions, '"kind"\t"sides"\n"1"\t"kanizsa"\t3\n', "row names"),
]


@pytest.mark.parametrize(("read", "text", "message"), FAULTS, ids=[message for *_, message in FAULTS])
def test_a_doubtful_or_excessive_file_is_refused_with_its_cause(file, read, text, message):
    with pytest.raises(InputError, match=f"a.txt: .*{message}"):
        read(file("a.txt", text))

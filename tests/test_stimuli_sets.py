"""Tables of conditions, sets of stimuli and the `stimulus` command."""

import csv
import hashlib
import json
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
import svgelements

from scf_editor.cli import main
from scf_editor.errors import InputError
from scf_editor.files.conditions import read_conditions
from scf_editor.files.curves import read_curves
from scf_editor.files.sets import write_set
from scf_editor.files.stimuli import write_stimulus
from scf_editor.progress import Cancelled
from scf_editor.settings.display import Display
from scf_editor.settings.stimuli import DESIGNS, GaborPath, Kanizsa
from scf_editor.stimuli.conditions import cross, factor_levels
from scf_editor.stimuli.stimulus import stimulus

SMALL = Kanizsa(width=128, height=128, side_length=60)
LEAF = '<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><path d="M9 50Q50 0 90 50Q50 99 9 50H90" fill="none" stroke="black"/></svg>'  # noqa: E501


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capfd):
    def run(line, status=0):
        assert main(["stimulus", *shlex.split(line)]) == status
        out, error = capfd.readouterr()
        assert len(error.splitlines()) == bool(status)
        return error or out

    return run


def files(folder="."):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def table(text, encoding="utf-8"):
    Path("table.csv").write_bytes(text.encode(encoding))
    return read_conditions("table.csv").conditions


@pytest.mark.parametrize("text", ["0.3, 0.5", "0.3,0.5", "0.3 0.5", "0,3; 0,5;", "30%, 50%"])
def test_levels_as_people_type_them(text):
    assert factor_levels(SMALL, "support_ratio", text) == [0.3, 0.5]


@pytest.mark.parametrize(("text", "reason"), [("0,3, 0,5", "two ways"), ("0,3,0,5", "0 twice"), ("", "no levels")])
def test_doubtful_levels_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        cross(SMALL, {"rotation": text})


def test_crossing_gives_each_stimulus_a_seed_and_its_control_the_same():
    designs = [
        c.design for c in cross(GaborPath(), {"path_angle": "0, 30", "closed": "no, yes"}, repeats=3, controls=True)
    ]
    assert len(designs) == 24 and len({design.seed for design in designs}) == 12
    assert [design.replace(control=True) for design in designs[::2]] == designs[1::2]
    assert not {d.seed for d in designs} & {c.design.seed for c in cross(GaborPath(seed=1), repeats=12)}
    with pytest.raises(InputError, match="more than the limit"):
        cross(SMALL, {"rotation": range(360)}, repeats=10**6)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("kind,support_ratio,width,control\nkanizsa,0.6,1200,1\n", "utf-8"),
        ("Kind;Support ratio;Width;Control\r\nKanizsa;0,6;1.200;WAHR\r\n;;;\r\n", "utf-8-sig"),
        ('sep=,\nÉtude 1, été\n\nkind, supportRatio, width, control,,\nkanizsa, "0,6", "1,200", VRAI,,\n', "cp1252"),
        ("kind\tsupport-ratio\twidth\tcontrol\rkanizsa\t60 %\t1\xa0200,00\tIGAZ\r", "utf-8"),
        ("kind\tsupport_ratio\twidth\tcontrol\r\nkanizsa\t0,6\t1200\t1\r\n", "utf-16"),
    ],
)
def test_tables_from_any_locale(text, encoding):
    (condition,) = table(text, encoding)
    assert dict(condition.design) | {"seed": 0} == dict(Kanizsa(support_ratio=0.6, width=1200, control=True))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("kind;side_length\nkanizsa;1.250", "row 2: side_length is 1.250, which could be 1250 or 1.25"),
        ("kind,support_ratio\nkanizsa,0.5\n\nkanizsa,0,6", "row 4: '6' is in column 3"),
        ("kind,support_ratio\nkanizsa,1.5", "row 2: support_ratio must be less"),
        ("kind,sides\nkanizsa,4.5", "row 2: sides must be a valid integer"),
        ("kind,rotation\nkanizsa,05-Jan", "row 2: rotation must be a number"),
        ("kind,suport_ratio\nkanizsa,0.5", "name it support_ratio"),
        ("kind,side_length (deg)\nkanizsa,5", "name it side_length"),
        ("kind,sides,Sides\nkanizsa,3,4", "two columns"),
        ("kind,path_angle\nkanizsa,5", "row 2: kanizsa has no setting path_angle"),
        ("kind,tau\nkanizsa,50\nkanizsa,60", "row 3: tau is 60 here and 50 above"),
        ("kind,drawing\ncontour_deletion,none.svg", "row 2: none.svg"),
        ('kind,note\nkanizsa,"open\nkanizsa,b', "quotation mark"),
        ("kind,note\nkanizsa,Größe", "row 2: note is not in UTF-8"),
        ("kind,sides\n", "no rows"),
    ],
)
def test_bad_tables_name_the_row(text, reason):
    with pytest.raises(InputError, match=reason):
        table(text, "cp1252")


def test_rows_without_seeds_never_repeat_a_display():
    seeds = [c.design.seed for c in table("kind,control\ngabor_path,0\ngabor_path,0\ngabor_path,1\ngabor_path,1")]
    assert seeds[0] != seeds[1] and seeds[:2] == seeds[2:]


def test_a_set_is_complete_and_remakes_itself(run):
    Path("leaf.svg").write_text(LEAF)
    Path("table.csv").write_text(
        "kind;unit;side_length;control;drawing;background;ink;corrAns;Réponse 2;x;image_file\n"
        "kanizsa;deg;7,3;0;;;;left;=1+1;-2,5;\n"
        "kanizsa;deg;7,3;1;;;;right;é;+;\n"
        "gabor_path;;;;;;;;;;path.png\n"
        "contour_deletion;;;;leaf.svg;0;1;;;;\n",
        "utf-8",
    )
    run("display --screen-width-px 1920 --screen-width-cm 53 --distance-cm 57 --gamma 2.2 -o lab.json")
    assert "labels, not read as settings: corrAns" in run("--conditions table.csv --display lab.json --svg -o set")
    written, conditions = files("set"), rows("set/conditions.csv")
    assert all(name.isidentifier() and name.isascii() for name in conditions[0])
    assert [row["pair_id"] for row in conditions] == ["1", "1", "2", "3"]
    assert [conditions[0][name] for name in ("corrAns", "Reponse_2", "column_x")] == ["left", "'=1+1", "-2,5"]
    assert len({(row["sigma"], row["tau"]) for row in conditions + rows("set/predictions.csv")}) == 1
    assert all(hashlib.sha256(written[row["image_file"]]).hexdigest() == row["image_sha256"] for row in conditions)
    sums = dict(line.split("  ")[::-1] for line in written["checksums.sha256"].decode().splitlines())
    assert sums == {n: hashlib.sha256(data).hexdigest() for n, data in written.items() if n != "checksums.sha256"}
    assert len(read_curves(Path("set/predictions/0001_kanizsa.json"))) == 4

    elements = [row for row in rows("set/elements.csv") if row["image_file"] == "images/path.png"]
    image = cv2.imread("set/images/path.png", cv2.IMREAD_UNCHANGED)
    places = np.array([(row["y_px_from_top"], row["x_px_from_left"]) for row in elements], float).round().astype(int)
    assert len(places) == 212 and image[*places.T].min() > 235
    assert image[0, 0] == int(conditions[2]["background_value"]) == 186

    Path("leaf.svg").unlink()
    run("--conditions set/conditions.csv -o again")
    assert files("again") == written


def test_a_bad_row_stops_everything(run):
    Path("table.csv").write_text("kind,side_length\nkanizsa,300\nkanizsa,900\n")
    assert "table.csv: row 3: the figure needs" in run("--conditions table.csv -o new/set", 1)
    Path("table.csv").write_text("kind,image_file\nkanizsa,a.png\nkanizsa,../A.png\n")
    assert "row 3: another image" in run("--conditions table.csv -o new/set", 1)
    assert not Path("new").exists()


def test_cancelling_leaves_things_as_they_were():
    def cancel(share):
        if share > 0.5:
            raise Cancelled

    write_set("set", cross(SMALL))
    before = files()
    for folder in ("set", "new/set"):
        with pytest.raises(Cancelled):
            write_set(folder, cross(SMALL, repeats=6), overwrite=True, progress=cancel)
    assert files() == before and [path.name for path in Path().iterdir()] == ["set"]


def test_only_an_earlier_sets_own_files_are_replaced(run):
    Path("set").mkdir()
    Path("set/study.psyexp").write_text("mine")
    run("kanizsa --vary support-ratio=0.3,0.5 --with-controls -o set")
    assert len(list(Path("set/images").iterdir())) == 4
    assert "--overwrite" in run("kanizsa -o set", 1)
    assert "overwrite an input" in run("--conditions set/conditions.csv -o set --overwrite", 1)
    run("kanizsa -o set --overwrite")
    assert len(list(Path("set/images").iterdir())) == 1 and Path("set/study.psyexp").read_text() == "mine"
    for name, reason in (("images/mask.png", "in the way"), ("conditions.csv", "was changed")):
        Path("set", name).write_text("mine")
        before = files()
        assert reason in run("kanizsa -o set --overwrite", 1) and files() == before
        Path("set", name).unlink()


def test_the_command_draws_what_the_function_does(run):
    line = "kanizsa --sides 3 --contrast -0.5 --bits 16 --gamma 2.2 --control -o a.png --element-table a.csv"
    assert "sigma 0.05164, tau 150" in run(f"{line} --prediction a.json")
    made = stimulus("kanizsa", sides=3, contrast=-0.5, bits=16, control=True, display=Display(gamma=2.2))
    assert (cv2.imread("a.png", cv2.IMREAD_UNCHANGED) == made.image).all() and len(rows("a.csv")) == 3
    assert json.loads(Path("a.json").read_text())["strength"] == pytest.approx(made.prediction.strength, rel=1e-5)
    assert not any(chunk in Path("a.png").read_bytes() for chunk in (b"gAMA", b"sRGB", b"iCCP", b"tIME"))
    assert "support_ratio must be" in run("kanizsa --support-ratio 2 -o b.png", 2)
    assert "must end in" in run("kanizsa -o b.jpg", 1)
    assert "kanizsa, ehrenstein" in run("necker -o b.png", 1)
    assert "overwrite an input" in run("ehrenstein -o c.png") + run("gabor-outline --drawing c.png -o c.png", 1)


@pytest.mark.parametrize("kind", ["kanizsa", "occlusion", "ehrenstein"])
def test_svg_outlines_are_those_of_the_png(kind):
    made = stimulus(kind, rotation=20)
    write_stimulus("a.svg", made)
    paths = [shape for shape in svgelements.SVG.parse("a.svg").elements() if isinstance(shape, svgelements.Path)]
    picture = np.full((1024, 1024), 128, np.uint8)
    for path in paths:
        points = np.vstack([segment.npoint(np.linspace(0, 1, 100)) for segment in path[1:]]) - 0.5
        cv2.fillPoly(picture, [np.rint(points * 16).astype(np.int32)], path.fill.red, shift=4)
    assert len(paths) == len(made.segments)
    wrong = (np.abs(picture - made.image.astype(int)) > 2).astype(np.uint8)
    assert not cv2.erode(wrong, np.ones((3, 3))).any()


@pytest.mark.parametrize("kind", DESIGNS)
def test_every_setting_is_an_option(kind, run):
    Path("leaf.svg").write_text(LEAF)
    design = DESIGNS[kind]()
    given = {name: value for name, value in design if name != "kind" and value is not None}
    options = " ".join(f"--{name.replace('_', '-')}={value}" for name, value in given.items())
    run(f"{kind} {options} {'--drawing leaf.svg' * design.needs_drawing} -o set")
    assert read_conditions("set/conditions.csv").conditions[0].design.replace(seed=0) == design

"""The Stimulus, Edges and Sketch tasks, and fitting sigma."""

import csv
import json
import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox
from user import ALT

import scf_editor as scf
from scf_editor.cli import main
from scf_editor.files.projects import read_project
from scf_editor.gui import examples
from scf_editor.gui.pyramids import pixels_of
from scf_editor.gui.tasks.stimulus import as_document

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99">
<path d="M9 9H90V90H9Z M9 50H90" fill="none" stroke="red"/></svg>"""


@pytest.fixture
def bench(user):
    user.keys("Ctrl+Shift+N")
    user.wait()
    return user.window.tasks.panel("stimulus")


def made(user):
    user.wait()
    return user.editor.stimulus.current


def test_the_prediction_follows_the_controls_and_a_saved_stimulus_is_the_commands(user, bench, tmp_path):
    before = made(user).figures["strength"]
    user.slide(bench.controls["support_ratio"].slider, 20)
    assert made(user).figures["strength"] > before and len(made(user).curves.polygons) == 4 and made(user).field
    user.type_into(bench.controls["support_ratio"].box, "0,625")
    user.type_into(bench.controls["width"].box, "800")
    assert (
        user.editor.viewport.shape == (1024, 800)
        and f"{made(user).figures['strength']:.3g}" in bench.outcome.text.text()
    )
    user.answering(lambda: user.keys("Ctrl+E"), tmp_path / "a.png")
    assert main(f"stimulus kanizsa --support-ratio 0.625 --width 800 -o {tmp_path / 'b.png'}".split()) == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    bright = made(user).field.pixels.view(np.uint8)[..., 3::4].mean() * made(user).field.pixels.size
    user.push("Control")
    field = made(user).field
    assert not made(user).curves.polygons and (not field or field.pixels.view(np.uint8)[..., 3::4].sum() < bright / 4)
    user.choose(bench.kind, "Ehrenstein")
    user.choose(bench.kind, "Kanizsa")
    assert made(user).stimulus.design.support_ratio == 0.625
    user.keys("F6")
    assert user.editor.viewport.shape == user.document.shape


def test_every_kind_is_shown_with_every_layer_and_undoes(user, bench, tmp_path):
    (tmp_path / "a.svg").write_text(SVG)
    user.push("Keypoints")
    user.push("Closure saliency")
    user.choose(bench.kind, "Contour deletion")
    assert "choose one" in bench.outcome.text.text() and not user.window.commands["export_stimulus"].isEnabled()
    user.answering(lambda: user.push("Choose a drawing…"), tmp_path / "a.svg")
    pictures = set()
    for index in range(bench.kind.count()):
        user.choose(bench.kind, bench.kind.itemText(index))
        assert made(user) and "Strength" in bench.outcome.text.text()
        pictures.add(pixels_of(user.canvas.picture()).tobytes())
    assert len(pictures) == 9
    user.answering(lambda: user.keys("Ctrl+S"), tmp_path / "a.scf")
    (tmp_path / "a.svg").unlink()
    image = made(user).stimulus.image
    user.session.history.setIndex(0)
    assert made(user).stimulus.design.kind == "kanizsa" and "sides" in bench.controls and user.document.drawing is None
    user.load(read_project(tmp_path / "a.scf"))
    np.testing.assert_array_equal(made(user).stimulus.image, image)
    assert not user.failures


def test_an_impossible_design_says_why_until_it_is_mended(user, bench):
    user.type_into(bench.controls["side_length"].box, "2000")
    assert not made(user) and "image" in bench.outcome.text.text() and not user.window.commands["make_set"].isEnabled()
    user.keys("Ctrl+Z")
    assert made(user) and user.window.commands["make_set"].isEnabled()


def test_degrees_need_a_profile_and_keep_the_picture(user, bench, tmp_path):
    image = made(user).stimulus.image
    user.choose(bench.controls["unit"].choice, "deg")
    assert "display profile" in user.failures.pop() and bench.controls["unit"].choice.currentText() == "px"
    for name, text in (("screen_width_px", "1920"), ("screen_width_cm", "53"), ("distance_cm", "57")):
        user.type_into(bench.screen_controls[name].box, text)
    user.choose(bench.controls["unit"].choice, "deg")
    assert bench.controls["side_length"].box.value() == pytest.approx(300 / (57 * np.tan(np.radians(1)) * 1920 / 53))
    assert np.abs(made(user).stimulus.image.astype(int) - image).max() <= 1
    user.type_into(bench.screen_controls["gamma"].box, "2.2")
    (tmp_path / "t.csv").write_text("kind,side_length\nkanizsa,6\n")
    user.answering(lambda: user.push("From a table…"), tmp_path / "t.csv", tmp_path)
    user.type_into(bench.controls["side_length"].box, "6")
    np.testing.assert_array_equal(cv2.imread(str(next((tmp_path / "images").iterdir())), 0), made(user).stimulus.image)
    user.answering(user.window.commands["save_display"].trigger, tmp_path / "d.json")
    user.load(examples.stimulus_bench())
    user.answering(user.window.commands["load_display"].trigger, tmp_path / "d.json")
    assert user.document.settings.bench.display.distance_cm == 57


def test_crossed_factors_make_a_set_that_its_own_table_makes_again(user, bench, tmp_path):
    def fill_in():
        dialog = QApplication.activeModalWidget()
        (factor, levels), accept = dialog.factors[0], dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
        user.choose(factor, "Support ratio")
        QTest.keyClicks(levels, "0.3, x")
        notes.append((dialog.count.text(), accept.isEnabled()))
        QTest.keyClicks(levels, "\b0.6")
        notes.append((dialog.count.text(), accept.isEnabled()))
        accept.click()

    notes, first, second = [], tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()
    QTimer.singleShot(0, fill_in)
    user.answering(lambda: user.push("Make a set…"), first)
    assert "'x'" in notes[0][0] and not notes[0][1] and notes[1][0].startswith("4 images") and notes[1][1]
    with (first / "conditions.csv").open(encoding="utf-8-sig") as file:
        assert [row["support_ratio"] for row in csv.DictReader(file)] == ["0.3", "0.3", "0.6", "0.6"]
    user.answering(lambda: user.push("From a table…"), first / "conditions.csv", second)
    assert (first / "checksums.sha256").read_text() == (second / "checksums.sha256").read_text()

    (tmp_path / "t.csv").write_text("kind;sides\nkanizsa;3\n")
    user.answering(lambda: user.push("From a table…"), tmp_path / "t.csv", second, "Cancel")
    assert len(list((second / "images").iterdir())) == 4
    user.answering(lambda: user.push("From a table…"), tmp_path / "t.csv", second, "Yes")
    assert len(list((second / "images").iterdir())) == 1 and not user.failures


def test_a_stimulus_goes_on_to_the_other_tasks(user, bench):
    user.choose(bench.kind, "Dot lattice")
    stimulus = made(user).stimulus
    user.keys("F6")
    user.push("Open it as a picture")
    user.wait()
    assert user.window.isWindowModified()
    np.testing.assert_array_equal(user.document.image, stimulus.image)
    assert user.document.settings.sigma == stimulus.sigma and len(user.document.keypoints) == len(stimulus.keypoints)
    user.keys("F2")
    user.wait()
    groups = user.editor.groups.current
    assert all(np.ptp(groups.lines.segments[groups.labels == label, 1]) < 1e-6 for label in set(groups.labels))


def test_a_change_made_while_the_stimulus_opens_is_not_lost(user, bench, monkeypatch):
    changed = threading.Event()
    monkeypatch.setattr("scf_editor.gui.bench.as_document", lambda *given: changed.wait(30) and as_document(*given))
    made(user)
    picture, kind = user.document.original, user.document.settings.bench.design.kind

    def open_then_change():
        user.push("Open it as a picture")
        QTest.keyClick(bench.kind, Qt.Key.Key_Down)
        changed.set()

    user.answering(open_then_change, "Cancel")
    assert user.document.original is picture and user.document.settings.bench.design.kind != kind


def test_edges_show_each_stage_and_go_on_to_editing_export_and_grouping(user, tmp_path):
    user.load(examples.noisy_letters())
    panel, first = user.window.tasks.panel("edges"), user.editor.edges.current
    assert panel.noise.box.value() == pytest.approx(0.39, abs=0.04) and panel.noise.auto.isChecked()
    pictures = set()
    for name in panel.stages.boxes:
        user.session.show(stages=(name,))
        user.wait()
        pictures.add(pixels_of(user.canvas.picture()).tobytes())
    assert len(pictures) >= 6
    user.answering(lambda: user.push("Export edges…"), tmp_path / "a.png")
    np.testing.assert_array_equal(cv2.imread(str(tmp_path / "a.png"), 0) > 0, scf.detect_edges(user.document.image))
    user.slide(panel.sensitivity.slider, 120)
    user.wait()
    assert user.editor.edges.current.stages.evidence is first.stages.evidence
    assert len(user.editor.edges.current.stages.curves) > len(first.stages.curves)
    user.keys("Ctrl+Z")

    user.push("Edit")
    user.wait()
    count = len(guides := user.document.edits.guides)
    user.click(guides[0].points[len(guides[0].points) // 2], ALT)
    user.answering(lambda: user.push("Export edges…"), tmp_path / "a.json")
    assert len(json.loads((tmp_path / "a.json").read_text())["curves"]) == count - 1
    user.push("Group")
    user.wait()
    assert user.document.view.task == "group" and user.editor.groups.current.labels.max() >= 2


def test_a_cancelled_task_says_so_and_can_be_tried_again(user):
    lane = user.editor.lanes.edges
    lane.may_start = lambda job: False
    user.window.storage.load(examples.noisy_letters)
    user.until(lambda: lane.current)
    user.keys("Esc")
    lane.may_start = lambda job: True
    assert user.window.tasks.panel("edges").outcome.text.text() == "Cancelled."
    user.push("Try again")
    user.wait()
    assert user.editor.edges.current


def test_the_sketch_follows_its_detail_and_is_classified(user, tmp_path):
    for number in range(3):
        for name in ("round", "crossed"):
            page, reach = np.full((120, 120), 255, np.uint8), 40 + 5 * number
            cv2.circle(page, (60, 60), reach, 0, 2) if name == "round" else cv2.drawMarker(
                page, (60, 60), 0, 1, 2 * reach, 2
            )
            (tmp_path / "classes" / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(tmp_path / "classes" / name / f"{number}.png"), page)
    user.load(examples.sketched_photo())
    panel, first = user.window.tasks.panel("sketch"), user.editor.sketch.current
    user.slide(panel.detail.slider, 100)
    user.wait()
    now = user.editor.sketch.current
    assert now.plan is first.plan and len(now.sketch.strokes) > len(first.sketch.strokes)
    user.answering(lambda: user.push("Save sketch…"), tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text().count("<path") == len(now.sketch.strokes)
    user.slide(panel.detail.slider, -400)
    user.answering(lambda: user.push("Choose a folder of sketches…"), tmp_path / "classes")
    assert [panel.ranking.topLevelItem(row).text(0) for row in range(2)] == ["round", "crossed"]
    user.answering(lambda: user.push("Choose a folder of sketches…"), tmp_path / "classes" / "round")
    assert "no subfolder" in user.failures[0] and panel.ranking.topLevelItemCount() == 2


def test_sigma_is_fitted_to_the_curves_drawn(user):
    fitted = []
    for height in (8, 40):
        user.load(examples.blank_scene((200, 300)))
        user.keys("G")
        user.drag(*[(x, 100 + height * np.sin(x / 30)) for x in range(30, 270, 8)], steps=1)
        user.push("Fit σ to the curves that I drew")
        user.wait()
        fitted.append(user.document.settings.sigma)
        assert fitted[-1] == pytest.approx(scf.fit_sigma([user.document.edits.guides[0].points]), rel=0.01)
    assert fitted[1] > 2 * fitted[0] and user.document.settings.tau is None


def test_a_large_photos_edges_come_as_a_draft_first(user, monkeypatch):
    monkeypatch.setattr("scf_editor.gui.tasks.edges._DRAFT_CELLS", 1000)
    edges, seen = user.editor.edges, []
    edges.changed.connect(lambda: edges.result and seen.append((edges.result.stages.evidence.grid.step, edges.current)))
    user.load(examples.noisy_letters())
    (coarse, during), (fine, after) = seen[0], seen[-1]
    assert coarse > fine and during is None
    np.testing.assert_array_equal(after.stages.edges(), scf.detect_edges(user.document.image))

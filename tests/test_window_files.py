import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColorSpace, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication
from scenes import horizon
from test_projects import assert_same
from test_window_field import colour_at, seen
from user import LEFT, NONE

from scf_editor import InputError
from scf_editor.document import Document
from scf_editor.files.images import read_picture, write_picture
from scf_editor.files.projects import read_project
from scf_editor.gui import system
from scf_editor.gui.examples import EXAMPLES
from scf_editor.gui.pyramids import as_qimage
from scf_editor.pictures import Picture


@pytest.mark.parametrize(("example", "curves"), list(zip(EXAMPLES[:3], (2, 3, 1), strict=True)))
def test_each_example_opens_with_its_curves(user, example, curves):
    user.push(example.title)
    user.wait()
    assert len(user.curves) >= curves and user.canvas.isVisible()


def test_a_project_reopens_looking_the_same(launch, tmp_path):
    user = launch()
    user.load(horizon(masked=True))
    user.keys("Return", "Return")
    user.wait()
    user.drag((20, 50), (20, 70))
    user.keys("K")
    user.drag((100, 20), (120, 20))
    user.keys("Esc")
    user.push("Source field")
    user.wait()
    assert user.window.isWindowModified()
    user.answering(lambda: user.keys("Ctrl+S"), tmp_path / "work0.5")
    assert not user.window.isWindowModified()
    other = launch()
    other.push("work0.5.scf")
    assert (seen(other) == seen(user)).all()
    assert_same(other.document, user.document)


def test_unsaved_work_is_never_dropped_unasked(user, tmp_path):
    write_picture(tmp_path / "next.png", Picture(np.zeros((9, 9), np.uint8)))
    user.load(horizon())
    user.click((30, 30))
    user.answering(user.window.close, "Cancel")
    user.answering(user.window.close, "Save", "Cancel")
    user.answering(lambda: user.window.storage.open(tmp_path / "next.png"), "Cancel")
    user.answering(user.window.close, "Save", tmp_path / "work.png")
    assert user.window.isVisible() and user.document.masks["hole"][30, 30] and "must end in" in user.failures[0]
    user.answering(user.window.close, "Save", tmp_path / "work.scf")
    assert user.window.isHidden() and read_project(tmp_path / "work.scf").masks["hole"][30, 30]


@pytest.mark.parametrize("name", ["<b>a.scf", "b.png", "c.yml"])
def test_a_damaged_file_gets_a_message_and_costs_nothing(user, tmp_path, name):
    (tmp_path / name).write_bytes(b"\x00 nonsense")
    user.load(horizon())
    user.click((30, 30))
    user.window.storage.open(tmp_path / name)
    user.wait()
    assert name in user.window.banner.text.text() and user.window.banner.isVisible()
    assert user.document.masks["hole"][30, 30] and (tmp_path / name).read_bytes() == b"\x00 nonsense"


KILLED = """
import os, sys
from pathlib import Path
from scenes import horizon
from user import User
from scf_editor.gui.window import Window
from PySide6.QtWidgets import QApplication
application, folder = QApplication([]), Path(sys.argv[1])
user = User(Window(folder))
user.window.show()
user.load(horizon())
user.window.recovery.timer.setInterval(10)
user.click((30, 30))
user.until(lambda: list(folder.glob("recovery/*/work.scf")))
os._exit(9)
"""


def test_work_is_recovered_after_a_kill(launch, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "data"], cwd=Path(__file__).parent)
    assert killed.returncode == 9
    user = launch()
    user.push("Recover")
    user.wait()
    user.window.recovery.timer.start(10)
    assert user.document.masks["hole"][30, 30] and user.window.isWindowModified()
    user.until(lambda: not user.window.recovery.timer.isActive() and user.editor.idle)
    assert len(list(tmp_path.glob("data/recovery/*/work.scf"))) == 1
    assert not launch().window.recovery.orphans(), "that one belongs to a running editor"
    user.answering(user.window.close, "Discard")
    assert not list(tmp_path.glob("data/recovery/*"))


def test_drop_and_paste(user, tmp_path):
    write_picture(tmp_path / "été.PNG", horizon().original)
    data, place = QMimeData(), QPointF(300, 300)
    data.setUrls([QUrl.fromLocalFile(tmp_path / "été.PNG")])
    QApplication.sendEvent(user.window, QDragEnterEvent(place, Qt.DropAction.CopyAction, data, LEFT, NONE))
    QApplication.sendEvent(user.window, QDropEvent(place, Qt.DropAction.CopyAction, data, LEFT, NONE))
    user.wait()
    assert user.document.name == "été" and user.window.storage.recent == [tmp_path / "été.PNG"]
    pixels = horizon().image[:33, :51].copy()
    QApplication.clipboard().setImage(as_qimage(pixels, QImage.Format.Format_RGB888).copy())
    user.keys("Ctrl+V")
    user.wait()
    np.testing.assert_array_equal(user.document.image, pixels, strict=True)
    QApplication.clipboard().clear()


def test_a_mask_is_exported_and_imported(user, tmp_path):
    user.load(horizon(masked=True))
    user.answering(user.window.commands["export_mask"].trigger, tmp_path / "m.png")
    user.click((10, 10))
    user.answering(user.window.commands["import_mask"].trigger, tmp_path / "m.png")
    assert (user.document.masks["hole"] == horizon(masked=True).masks["hole"]).all()
    write_picture(tmp_path / "small.png", Picture(np.zeros((5, 5), np.uint8)))
    user.answering(user.window.commands["import_mask"].trigger, tmp_path / "small.png")
    assert "5 x 5" in user.failures[0] and user.document.masks["hole"].any()


def test_the_canvas_honours_a_profile_and_a_saved_image_keeps_it(user, tmp_path):
    profile = bytes(QColorSpace(QColorSpace.NamedColorSpace.SRgbLinear).iccProfile().data())
    user.load(Document.new("linear", Picture(np.full((40, 40, 3), 128 * 257, np.uint16), profile)))
    assert colour_at(user, (20, 20)) == pytest.approx([188] * 3, abs=1)
    user.answering(lambda: user.keys("Ctrl+E"), tmp_path / "out")
    saved = read_picture(tmp_path / "out.png")
    assert saved.profile == profile and saved.pixels.dtype == np.uint16


def test_layout_and_theme_are_remembered(launch):
    user = launch()
    user.load(horizon())
    user.keys("F8")
    user.window.commands["light"].trigger()
    user.window.close()
    user.until(user.window.isHidden)
    window = launch().window
    assert not window.docks["history"].isHidden() and window.palette().window().color().lightness() > 200


def test_the_other_examples_open_on_their_task_with_a_result(user):
    for example in EXAMPLES[3:]:
        user.window.show_welcome()
        user.push(example.title)
        user.wait()
        assert [task for task in user.editor.followers if task.active and task.current]
        assert not user.window.welcome.cards[EXAMPLES.index(example)].icon().pixmap(9).isNull()


def test_no_two_commands_share_a_key(user):
    keys = [key.toString() for action in user.window.commands.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) > 50 and all(keys)


def test_the_first_run_compiles_aside_and_says_so(user):
    user.window.warm_up.start()
    user.until(lambda: "compiling" in user.window.status.job.text())
    user.window.storage.load(lambda: horizon(masked=True))
    user.until(lambda: not user.window.warm_up.compiling and user.editor.idle, 300)
    assert len(user.curves) == 1
    user.window.warm_up.start()
    assert not user.window.warm_up.compiling
    user.wait()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no extra libraries")
def test_a_missing_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setitem(os.environ, "QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system, "_loads", lambda library: "cursor" not in library)
    with pytest.raises(InputError, match=r"apt install libxcb-cursor0$"):
        system.check_system()

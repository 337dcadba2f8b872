import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scenes import BLOT, GROUND, SKY, horizon
from test_window_field import colour_at
from user import SHIFT

import scf_editor as scf
from scf_editor import pipeline
from scf_editor.document import Document
from scf_editor.files.images import read_picture, write_picture
from scf_editor.pictures import Picture


def near(colour):
    return pytest.approx(colour, abs=20)


def test_the_main_job_gives_what_the_function_gives(user, tmp_path):
    photo = horizon().image
    write_picture(tmp_path / "photo.png", Picture(photo))
    user.answering(lambda: user.keys("Ctrl+O"), tmp_path / "photo.png")
    user.editor.set_options(brush_size=36)
    user.drag((74, 60), (86, 60))
    user.wait()
    assert [curve.points[:, 1].mean() for curve in user.curves] == [pytest.approx(59.5, abs=0.5)]
    user.push("Fill")
    assert colour_at(user, (80, 55)) == near(SKY) and colour_at(user, (80, 64)) == near(GROUND)
    user.answering(lambda: user.push("Save image…"), tmp_path / "out")
    assert (read_picture(tmp_path / "out.png").pixels == scf.inpaint(photo, user.document.masks["hole"])).all()
    assert (read_picture(tmp_path / "photo.png").pixels == photo).all()


def test_undoing_a_fill_brings_its_mask_back_visibly(user):
    user.load(horizon(masked=True))
    tinted = colour_at(user, (80, 54))
    user.keys("Return", "Return")
    assert colour_at(user, (80, 54)) == near(SKY)
    assert not user.document.masks["hole"].any() and user.document.image[54, 80].tolist() == near(SKY)
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert (colour_at(user, (80, 54)) == tinted).all() and (user.document.image == horizon().image).all()
    user.keys("Ctrl+Y", "Ctrl+Y")
    assert colour_at(user, (80, 54)) == near(SKY) and not user.document.masks["hole"].any()


def test_the_fill_follows_a_guide_while_it_is_held(user):
    user.load(horizon(masked=True))
    user.keys("F", "G")
    assert colour_at(user, (80, 55)) == near(SKY)
    user.press((80, 59.5))
    user.move((80, 47))
    assert colour_at(user, (80, 55)) == near(GROUND)
    user.release((80, 47))


def test_a_drawn_guide_replaces_the_curve_under_it(user):
    user.load(horizon(masked=True))
    user.keys("G")
    user.drag((55, 59.5), (105, 59.5), held=SHIFT)
    user.wait()
    assert [curve.sigma for curve in user.curves] == [None]


def test_split_and_hold_show_the_original(user):
    user.load(horizon(masked=True))
    user.keys("F")
    user.wait()
    user.keys("Y")
    assert colour_at(user, (73, 54)) == near(BLOT) and colour_at(user, (86, 54)) == near(SKY)
    user.drag((79.5, 100), (40, 100))
    assert colour_at(user, (73, 54)) == near(SKY) and not user.document.masks["hole"][100].any()
    QTest.keyPress(user.window.windowHandle(), Qt.Key.Key_Backslash)
    assert colour_at(user, (73, 54)) == near(BLOT)
    QTest.keyRelease(user.window.windowHandle(), Qt.Key.Key_Backslash)
    assert colour_at(user, (73, 54)) == near(SKY)


def test_variation_feather_and_sampling_area_are_those_of_the_function(user):
    document = horizon(masked=True)
    document.masks["avoid"][:, :50] = True
    user.load(document)
    user.keys("F", "Shift+F")
    user.slide(user.window.retouch.feather.slider, 15)
    user.wait()
    options = {"seed": 1, "feather": user.document.settings.feather, "sample_area": ~document.masks["avoid"]}
    assert options["feather"] > 0
    assert (user.editor.filling.final.image == scf.inpaint(document.image, document.masks["hole"], **options)).all()


def test_a_large_hole_gets_a_preview_first_and_is_saved_in_full(user, tmp_path):
    document = Document.new("large", Picture(horizon().image.repeat(12, axis=0).repeat(12, axis=1)))
    document.masks["hole"][500:940, 720:1200] = True
    user.load(document)
    shown = []
    user.editor.filling.changed.connect(lambda: shown.append(user.editor.filling.final is not None))
    user.answering(lambda: user.keys("F", "Ctrl+E"), tmp_path / "out.tif")
    assert shown == [False, True]
    assert (read_picture(tmp_path / "out.tif").pixels == user.editor.filling.final.image).all()


def test_a_long_fill_shows_progress_and_is_cancelled(user, monkeypatch):
    def endless(*arguments, **_):
        while not threading.Event().wait(0.005):
            arguments[-1](0.4)

    user.load(horizon(masked=True))
    monkeypatch.setattr(pipeline, "fill", endless)
    user.keys("F")
    user.until(user.window.status.cancel.isVisible)
    assert user.window.status.bar.value() == 40
    user.push("Cancel")
    user.wait()
    assert not user.editor.filling.wanted and user.document.masks["hole"].any()


def test_a_fill_that_cannot_be_made_says_why(user):
    user.load(horizon())
    user.keys("Ctrl+I")
    user.wait()
    user.keys("F")
    user.wait()
    assert "nothing to copy from" in user.window.banner.text.text() and not user.editor.filling.proposal
    user.keys("Ctrl+Z", "Ctrl+Y")
    user.wait()
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert not user.document.masks["hole"].any() and not user.window.banner.isVisible()


def test_the_next_spot_can_be_painted_while_a_fill_waits_to_be_applied(user):
    user.load(horizon(masked=True))
    user.editor.lanes.fill.may_start = lambda job: False
    user.keys("Return", "Return")
    user.click((20, 20))
    user.editor.lanes.fill.may_start = lambda job: True
    user.editor.lanes.fill.advance()
    user.wait()
    assert (user.document.image == scf.inpaint(horizon().image, horizon(masked=True).masks["hole"])).all()
    assert user.document.masks["hole"][20, 20] and not user.document.masks["hole"][42:].any()

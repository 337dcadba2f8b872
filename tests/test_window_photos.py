"""Photos on the canvas, and saving them from the window."""

import os
import threading

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from scenes import horizon
from test_window_field import colour_at

from scf_editor import pipeline
from scf_editor.document import Document
from scf_editor.files.images import read_picture, write_picture
from scf_editor.files.projects import read_project
from scf_editor.gui import dialogs
from scf_editor.gui.jobs import Job
from scf_editor.pictures import Picture


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("grey.exr", np.float16(0.18), 118),
        ("colour.exr", np.float32([0.18] * 3), 118),
        ("twelve bits.tif", np.uint16(3072), 192),
        ("floats to 255.tif", np.float32(200), 199),
        ("floats to 1.tif", np.float32(0.4), 102),
    ],
)
def test_deep_images_are_neither_black_nor_white(user, tmp_path, name, value, shown):
    write_picture(tmp_path / name, Picture(np.full((40, 40, *value.shape), value)))
    user.window.storage.open(tmp_path / name)
    user.wait()
    assert colour_at(user, (20, 20)) == pytest.approx([shown] * 3, abs=1)
    assert (user.document.image == value).all()


def test_transparency_shows_as_chequers(user):
    user.load(Document.new("clear", Picture(np.full((400, 400, 4), (255, 0, 0, 0), np.uint8))))
    assert {tuple(colour_at(user, (x, 200))) for x in range(180, 220)} == {(153,) * 3, (204,) * 3}


def test_the_fill_is_exported_alone_and_in_layers(user, tmp_path):
    user.load(document := horizon(masked=True))
    hole, photo = document.masks["hole"].copy(), document.image
    assert not user.window.commands["export_fill"].isEnabled()
    user.keys("Return", "Return")
    user.wait()
    user.answering(lambda: user.push("Fill alone…"), tmp_path / "fill")
    user.answering(lambda: user.push("Layers…"), tmp_path / "layers")
    layer = read_picture(tmp_path / "fill.png").pixels
    np.testing.assert_array_equal(np.where(layer[..., 3:], layer[..., :3], photo), user.document.image)
    assert not layer[~hole].any() and layer[hole, 3].mean() > 0
    np.testing.assert_array_equal(PSDImage.open(tmp_path / "layers.psd").topil(), user.document.image)
    np.testing.assert_array_equal(PSDImage.open(tmp_path / "layers.psd")[0].topil().convert("RGB"), photo)


def test_a_format_that_loses_depth_is_used_only_after_a_yes(user, tmp_path):
    user.load(Document.new("deep", Picture(np.full((40, 40, 3), 100 * 257, np.uint16))))
    user.answering(lambda: user.keys("Ctrl+E"), tmp_path / "out.jpg", "Cancel")
    assert not (tmp_path / "out.jpg").exists()
    user.answering(lambda: user.keys("Ctrl+E"), tmp_path / "out.jpg", "Yes")
    np.testing.assert_allclose(Image.open(tmp_path / "out.jpg"), 100, atol=1)


def test_the_location_is_kept_only_for_the_photo_that_it_was_asked_for(user, tmp_path):
    def saves_location(name):
        user.answering(lambda: user.keys("Ctrl+E"), tmp_path / name)
        with Image.open(tmp_path / name) as image:
            return bool(image.getexif().get_ifd(0x8825))

    picture = horizon().original._replace(tags={"GPS:LatitudeRef": "N", "GPS:Latitude": (48.0, 51.0, 30.0)})
    user.load(Document.new("first", picture))
    assert not saves_location("1.jpg")
    user.window.commands["location"].trigger()
    assert saves_location("2.jpg")
    user.load(Document.new("second", picture))
    assert not saves_location("3.jpg")


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_full_disk_leaves_the_old_project_and_the_work(user, tmp_path):
    import resource

    user.load(horizon())
    user.answering(lambda: user.keys("Ctrl+S"), path := tmp_path / "work.scf")
    user.click((30, 30))
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2, limits[1]))
    try:
        user.keys("Ctrl+S")
        user.wait()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "work.scf" in user.window.banner.text.text() and path.read_bytes() == old and user.window.isWindowModified()
    user.keys("Ctrl+S")
    user.wait()
    assert read_project(path).masks["hole"][30, 30]


def test_a_fault_in_a_job_is_shown_and_the_editor_carries_on(user, monkeypatch):
    user.load(horizon(masked=True))
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "fill", lambda *_, **__: 1 / 0)
        user.keys("F")
        user.wait()
    assert "ZeroDivisionError" in user.window.banner.text.text()
    user.failures.clear()
    user.keys("Shift+F")
    user.wait()
    assert user.editor.filling.final


def test_closing_waits_for_an_image_that_waits_to_be_saved(user, tmp_path, monkeypatch):
    user.load(horizon())
    gate = threading.Event()
    monkeypatch.setattr(dialogs, "ask_to_save", lambda *_: (tmp_path / "out.png", ""))
    user.editor.lanes.files.submit(Job("", lambda _: gate.wait(30)))
    user.keys("Ctrl+E")
    user.window.close()
    gate.set()
    user.until(user.window.isHidden)
    np.testing.assert_array_equal(read_picture(tmp_path / "out.png").pixels, horizon().image)

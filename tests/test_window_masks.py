import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scenes import horizon
from user import ALT, LEFT, MIDDLE, NONE, SHIFT

from scf_editor.gui.coverage import Coverage
from scf_editor.gui.pyramids import pixels_of
from scf_editor.masks import BLOCK, changed_windows


@pytest.fixture
def user(user):
    user.load(horizon())
    return user


def hole(user):
    return user.document.masks["hole"]


def test_a_stroke_is_one_unbroken_step(user):
    user.editor.set_options(brush_size=1)
    user.drag((10, 20), (150, 20), steps=2)
    assert hole(user)[20, 10:151].all() and hole(user).sum() == 141
    assert user.window.commands["undo"].text() == "Undo brush"
    user.keys("Ctrl+Z")
    assert not hole(user).any()
    user.keys("Ctrl+Shift+Z")
    assert hole(user).sum() == 141


def test_shift_click_draws_a_line_and_the_eraser_cuts_it(user):
    user.click((10, 20))
    user.click((100, 20), SHIFT)
    assert hole(user)[20, 10:101].all()
    user.keys("E", "]", "]")
    user.click((50, 20))
    assert user.editor.brush_size == 8 and not hole(user)[20, 47:54].any() and hole(user)[20, 44]


@pytest.mark.parametrize(
    ("key", "points", "area"),
    [
        ("R", [(20, 20), (60, 50)], 41 * 31),
        ("O", [(20, 20), (80, 60)], np.pi * 30.5 * 20.5),
        ("L", [(20, 20), (100, 20), (20, 80)], 82 * 62 / 2),
        ("B", [(20, 40), (120, 40)], 6 * 106),
    ],
)
def test_every_shape_adds_and_with_alt_subtracts(user, key, points, area):
    user.keys(key)
    user.drag(*points)
    assert hole(user).sum() == pytest.approx(area, rel=0.15 if key == "B" else 0.05)
    user.drag(*points, held=ALT)
    assert not hole(user).any()


@pytest.mark.parametrize("finish", ["first corner", "Return", "double click"])
def test_polygon(user, finish):
    user.keys("P")
    for corner in [(20, 20), (100, 20), (100, 80)]:
        user.move(corner)
        user.click(corner)
    if finish == "double click":
        user.double_click((20, 80))
    else:
        user.click((20, 80))
        assert not hole(user).any()
        user.keys("Return") if finish == "Return" else user.click((20, 20))
    assert hole(user).sum() == pytest.approx(81 * 61, rel=0.02) and not user.canvas.dragging


def test_a_rough_box_snaps_to_the_object(user):
    user.keys("W")
    user.drag((55, 35), (108, 88))
    user.wait()
    assert hole(user)[50:70, 70:90].all() and hole(user).sum() < 27**2


def test_escape_takes_back_a_stroke_in_progress(user):
    user.press((20, 20))
    user.move((60, 60))
    assert hole(user).any()
    user.keys("Esc")
    user.move((90, 60))
    user.release((90, 60))
    assert not hole(user).any() and not user.session.coverage["hole"].any() and not user.session.history.count()


def test_grow_shrink_invert_and_clear(user):
    user.keys("R")
    user.drag((20, 20), (60, 50))
    start = hole(user).copy()
    user.keys("Ctrl+]", "Ctrl+]")
    user.wait()
    assert np.flatnonzero(hole(user)[35]).tolist() == list(range(16, 65))
    user.keys("Ctrl+[", "Ctrl+[", "Ctrl+I")
    user.wait()
    assert (hole(user)[25:45] == ~start[25:45]).all()
    user.push("Clear")
    assert not hole(user).any()


def test_the_same_tools_paint_the_sampling_areas(user):
    QTest.keyClick(user.window.options.target, Qt.Key.Key_End)
    user.click((30, 30))
    assert user.document.masks["avoid"][30, 30] and not hole(user).any()


def test_pen_pressure_scales_the_brush(user):
    user.editor.set_options(brush_size=40)
    at, pen = QPointF(*user.editor.viewport.to_canvas((80, 60))), QPointingDevice.primaryPointingDevice()
    touch = QTabletEvent(QEvent.Type.TabletPress, pen, at, at, 0.25, 0, 0, 0, 0, 0, NONE, LEFT, LEFT)
    QApplication.sendEvent(user.canvas, touch)
    user.click((80, 60))
    assert hole(user)[60].sum() in (10, 11)


def test_the_smallest_brush_has_a_visible_cursor(user):
    user.editor.set_options(brush_size=1)
    user.editor.viewport.actual_size()
    bare = pixels_of(user.canvas.grab().toImage())
    user.move((30, 30))
    assert (pixels_of(user.canvas.grab().toImage()) != bare).any(axis=2).sum() > 50


def test_wheel_and_pinch_zoom_at_the_pointer(user):
    viewport = user.editor.viewport
    place, zoom = viewport.to_canvas((30, 40)), viewport.zoom
    user.wheel((30, 40), 2)
    at, kind = QPointF(*place), Qt.NativeGestureType.ZoomNativeGesture
    pinch = QNativeGestureEvent(kind, QPointingDevice.primaryPointingDevice(), 2, at, at, at, 0.5, QPointF())
    QApplication.sendEvent(user.canvas, pinch)
    assert viewport.zoom == pytest.approx(zoom * 1.2**2 * 1.5) and viewport.to_canvas((30, 40)) == pytest.approx(place)
    user.keys("Ctrl+1")
    assert viewport.magnification == pytest.approx(1)
    user.keys("Ctrl+0")
    assert viewport.zoom == zoom


def test_space_and_the_middle_button_pan_without_painting(user):
    corner, handle = user.editor.viewport.corner, user.window.windowHandle()
    QTest.keyPress(handle, Qt.Key.Key_Space)
    user.drag((50, 50), (60, 50), steps=1)
    QTest.keyRelease(handle, Qt.Key.Key_Space)
    user.press((50, 50), button=MIDDLE)
    user.move((50, 60))
    user.release((50, 50), button=MIDDLE)
    assert (user.editor.viewport.corner > corner + 30).all() and not hole(user).any()


def test_no_held_key_outlasts_a_switch_of_windows(user, launch):
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Backslash, Qt.Key.Key_Alt):
        QTest.keyPress(user.canvas, key)
    assert user.editor.peeking
    launch()
    user.focus()
    user.click((30, 30))
    assert hole(user)[30, 30] and not user.editor.peeking


@pytest.mark.parametrize("seed", range(5))
def test_coverage_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    mask = np.zeros(random.integers(1, 700, 2), bool)
    coverage = Coverage(mask)
    for _ in range(8):
        window = tuple(slice(*sorted(random.integers(0, side + 1, 2))) for side in mask.shape)
        mask[window] = random.random(mask[window].shape) < 0.002
        coverage.update(mask, window)
    for halvings, level in enumerate(coverage.levels, 1):
        assert set(map(tuple, np.argwhere(level))) == set(map(tuple, np.argwhere(mask) >> halvings))
    assert mask[coverage.extent(mask.shape)].sum() == mask.sum()


@pytest.mark.parametrize(("channels", "dtype"), [((), np.uint8), ((3,), np.uint16), ((4,), np.float32)])
def test_changed_windows_hold_every_change(channels, dtype):
    random = np.random.default_rng(0)
    before = np.full((500, 701, *channels), np.nan if dtype == np.float32 else 0, dtype)
    after, rebuilt = before.copy(), before.copy()
    after[random.integers(500, size=2), [700, 3]] = 1
    for window in (windows := changed_windows(before, after)):
        rebuilt[window] = after[window]
    np.testing.assert_array_equal(rebuilt, after)
    assert sum(after[window][..., None].shape[0] * after[window].shape[1] for window in windows) <= 18 * BLOCK**2

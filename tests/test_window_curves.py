import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSpinBox
from scenes import horizon, scene, two_pairs
from user import ALT, CONTROL, LEFT, SHIFT

from scf_editor.contours.aiming import angle_at
from scf_editor.edits import Edits
from scf_editor.geometry import Keypoint, Role, direction, resample, turn
from scf_editor.gui.examples import kanizsa_triangle
from scf_editor.gui.marks import HANDLE_LENGTH
from scf_editor.guides import Guide


def pairs(user):
    user.wait()
    return {tuple(sorted(curve.keypoints)) for curve in user.curves}


def test_a_click_takes_its_angle_from_the_edge_and_a_drag_aims(user):
    document = horizon(masked=True)
    document.settings = document.settings.replace(detect=False)
    user.load(document)
    user.keys("K")
    user.click((57, 60))
    user.click((102, 60))
    user.drag((20, 100), (40, 80))
    assert np.abs(turn([k.angle for k in user.document.keypoints], [0, 180, 45])).max() < 3
    assert pairs(user) == {(0, 1)} and user.session.history.count() == 3


@pytest.mark.parametrize("angle", range(5, 360, 50))
def test_the_angle_points_to_where_an_edge_is_hidden(angle):
    offsets = np.dstack(np.meshgrid(np.arange(80), np.arange(80))) - 40
    image, hole = np.clip(offsets @ direction(angle + 90) + 0.5, 0, 1), offsets @ direction(angle) > 2
    assert abs(turn(angle_at(image, hole, np.array([40.0, 40])), angle)) < 4
    assert angle_at(image * 0, hole, np.array([40.0, 40])) is None


def test_at_an_inducer_the_angle_carries_on_the_straight_edge():
    document = kanizsa_triangle()
    for keypoint in document.keypoints:
        for miss in ((0, 0), (1, -1)):
            angle = angle_at(document.image, document.masks["hole"], np.add(keypoint[:2], miss))
            assert abs(turn(angle, keypoint.angle)) < 1.5


def test_edits_keep_the_numbering():
    found = [Keypoint(10.0 * i, 0, 0, detected=True) for i in range(5)]
    moved, added = found[1]._replace(y=4, detected=False), Keypoint(3, 30, 0)
    edits = Edits().adding(added).linking(found[4], found[2], True).changing({found[1]: moved})
    assert edits.merged(found) == [found[0], moved, *found[2:], added]
    assert edits.rules(edits.merged(found)).forced == {(2, 4)}


def test_the_field_and_the_curve_follow_a_keypoint_while_it_is_held(user):
    user.load(scene((40, 60, 0), (120, 60, 180)))
    user.press((120, 60))
    user.move((120, 30))
    user.wait()
    arrows = user.editor.live.overlay.arrows
    assert user.curves[0].points[-1] == pytest.approx((120, 30), abs=0.3)
    assert 15 < np.median(arrows[abs(arrows[:, 0] - 80) < 6, 2] % 360) < 45
    user.release((120, 30))
    user.keys("Ctrl+Z")
    assert user.document.keypoints[1][:2] == (120, 60)


def test_turn_select_nudge_label_and_delete(user):
    user.load(two_pairs())
    user.drag((40 + HANDLE_LENGTH / user.editor.viewport.zoom, 45), (60, 26), held=SHIFT)
    assert user.document.keypoints[0].angle == 45
    user.drag((100, 20), (140, 100))
    user.keys("Right", "Right", "2")
    assert [(k.x, k.role) for k in user.document.keypoints[1::2]] == [(122, Role.SINK)] * 2
    assert user.session.history.count() == 3
    user.drag((122, 45), (300, 45))
    assert [k.x for k in user.document.keypoints] == [40, 159, 40, 159]
    user.keys("Del")
    user.click((40, 70), ALT)
    assert [k[:2] for k in user.document.keypoints] == [(40, 45)]


def test_link_forbid_and_next_partner(user):
    user.load(two_pairs())
    assert pairs(user) == {(0, 1), (2, 3)}
    user.drag((40, 45), (120, 70), held=CONTROL)
    assert pairs(user) == {(0, 3), (1, 2)}
    user.keys("U")
    user.click((40, 45))
    assert pairs(user) == {(0, 1), (2, 3)}
    user.keys("N")
    assert (0, 3) in pairs(user)
    user.keys("N")
    assert (0, 1) in pairs(user)
    user.click((120, 45), SHIFT)
    user.keys("X")
    assert (0, 1) not in pairs(user)


def test_a_deleted_keypoint_is_not_detected_again(user):
    user.load(horizon(masked=True))
    user.keys("V")
    left, right = sorted(user.document.keypoints)
    user.click(left[:2], ALT)
    user.keys("B")
    user.click((140, 20))
    user.wait()
    assert [k.x for k in user.document.keypoints] == [right.x]


def test_a_bent_curve_stays_put_while_the_rest_recomputes(user):
    user.load(two_pairs())
    user.keys("G")
    user.drag((80, 45), (80, 25))
    (guide,) = user.document.edits.guides
    assert guide.points[:, 1].min() == pytest.approx(25, abs=0.5) and len(guide.controls) == 3
    user.double_click((80, 25))
    assert user.document.edits.guides[0].controls[1][2]
    user.drag((60, 35), (55, 20))
    assert len(user.document.edits.guides[0].controls) == 4
    user.keys("Del", "V")
    (guide,) = user.document.edits.guides
    user.drag((120, 70), (120, 90))
    user.wait()
    assert len(guide.controls) == 3 and user.document.edits.guides == (guide,)
    assert [curve.points[-1, 1].round() for curve in user.curves] == [45, 90]


@pytest.mark.parametrize(("document", "at", "left"), [(two_pairs, (60, 45), 1), (lambda: horizon(True), (70, 60), 0)])
def test_a_deleted_curve_stays_away(user, document, at, left):
    user.load(document())
    user.keys("G")
    user.click(at, ALT)
    user.wait()
    assert not [curve for curve in user.curves if np.abs(curve.points[:, 1] - at[1]).max() < 2]
    assert len(user.curves) >= left


def test_a_guide_drawn_by_hand_keeps_its_corner(user):
    user.load(scene())
    user.keys("G")
    user.drag((20, 100), (80, 20), (140, 100), steps=20)
    (guide,) = user.document.edits.guides
    assert np.array(guide.controls) == pytest.approx(np.array([(20, 100, 0), (80, 20, 1), (140, 100, 0)]), abs=0.6)


@pytest.mark.parametrize("seed", range(10))
def test_a_fitted_guide_is_close_and_has_few_points(seed):
    headings = np.cumsum(np.interp(np.arange(150), [0, 75, 150], np.random.default_rng(seed).normal(0, 1, 3)))
    path = np.cumsum(direction(headings), axis=0)
    guide = Guide.fitted(path, 0.5)
    assert np.linalg.norm(path[:, None] - resample(guide.points, 2000), axis=2).min(axis=1).max() < 0.6
    assert len(guide.controls) <= 8


def type_into(user, row, column, text):
    table = user.window.tables.keypoint_table
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, column)).center())
    for character in text:
        QTest.keyClick(user.window.windowHandle(), character)
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_Return)
    user.wait()


def test_exact_values_are_typed_in_the_table(user):
    user.load(two_pairs())
    user.keys("F7")
    type_into(user, 1, 0, "118,125")
    type_into(user, 1, 2, "-170.5")
    assert user.document.keypoints[1][:3] == (118.125, 45, 189.5)
    type_into(user, 1, 1, "500")
    type_into(user, 1, 1, "2bf")
    assert user.document.keypoints[1].y == 45 and user.canvas.tool.title == "Move keypoints"
    assert "off the 160 x 120 image" in user.failures[0] and "not a number" in user.failures[1]


def test_the_pair_table_gives_reasons_and_selects_on_the_canvas(user):
    user.load(two_pairs())
    user.keys("F7")
    table = user.window.tables.pair_table
    rows = {table.model().index(r, 0).data(): r for r in range(table.model().rowCount())}
    cell = table.model().index
    assert cell(rows["1 and 2"], 2).data().startswith("Joined") and float(cell(rows["1 and 2"], 1).data()) == 1
    assert cell(rows["1 and 4"], 2).data() == "Outranked: 1 is joined to 2 and 4 is joined to 3"
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(cell(rows["1 and 4"], 0)).center())
    assert [k[:2] for k in user.session.selection.keypoints] == [(40, 45), (120, 70)]
    user.drag((20, 60), (140, 80))
    user.until(lambda: [index.row() for index in table.selectionModel().selectedRows()] == [rows["3 and 4"]], 5)
    table.setFocus()
    user.keys("Ctrl+C")
    assert QApplication.clipboard().text().startswith("#\tPair\tAffinity\tOutcome\n1\t1 and 2\t1\tJoined")
    QApplication.clipboard().clear()


def test_a_blank_scene_takes_keypoints_at_once(user):
    def type_size():
        dialog = QApplication.activeModalWidget()
        dialog.findChildren(QSpinBox)[0].setValue(300)
        QTest.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(50, type_size)
    user.keys("Ctrl+N")
    user.wait()
    user.click((100, 100))
    user.click((200, 100))
    assert user.document.shape == (512, 300) and [k.angle for k in user.document.keypoints] == [0, 180]

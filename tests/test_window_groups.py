import json

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from test_grouping import blob, polyline, same
from user import ALT, SHIFT

import scf_editor as scf
from scf_editor.colours import GROUP_COLOURS
from scf_editor.files.documents import lines_document
from scf_editor.files.projects import read_project
from scf_editor.geometry import direction
from scf_editor.gui import examples
from scf_editor.lines import Lines

ROWS, COLUMNS = np.divmod(np.arange(60), 10)


@pytest.fixture
def lattice(user):
    user.load(examples.proximity_or_similarity())
    return user


def panel(user):
    return user.window.tasks.panel("group")


def groups(user):
    user.wait()
    return user.editor.groups.current


def middle(user, segment):
    return user.editor.groups.lines.segments[segment].reshape(2, 2).mean(axis=0)


def colour_at(user, segment):
    user.wait()
    place = user.canvas.mapFrom(user.window, user.place(middle(user, segment)))
    shown = user.canvas.grab().toImage().pixelColor(place).getRgb()[:3]
    return int(np.abs(np.subtract(GROUP_COLOURS, shown)).sum(axis=1).argmin())


def test_a_slider_recolours_the_groups_during_the_drag_and_is_one_step(lattice):
    user, handle = lattice, lattice.window.windowHandle()
    assert same(groups(user).labels, ROWS) and colour_at(user, 0) == colour_at(user, 5) != colour_at(user, 10)
    slider = panel(user).rules["similarity"].slider
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=(grip := user.handle_of(slider)))
    grip.setX(grip.x() + slider.width() // 2)
    user.move_to(grip)
    assert same(groups(user).labels, COLUMNS) and colour_at(user, 0) == colour_at(user, 10) != colour_at(user, 5)
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=grip)
    assert user.session.history.count() == 1 and panel(user).presets.currentText() == "Your weights"
    weights = user.document.settings.grouping.weights
    assert same(groups(user).labels, scf.group(user.document.lines.segments, weights=weights))
    user.keys("Ctrl+Z")
    assert same(groups(user).labels, ROWS) and panel(user).rules["similarity"].box.value() == 0.2


def test_groups_keep_their_colours_as_others_join_and_lines_are_added(user):
    random = np.random.default_rng(0)
    outlines = [blob((x, 100), radius, random) for x, radius in ((80, 50), (190, 40), (330, 60), (520, 45))]
    user.load(lines_document("blobs", Lines.of(np.vstack(outlines)), (200, 600)))
    before = groups(user).colours
    for pixels in (8, 8, -16):
        user.slide(panel(user).coarseness.slider, pixels)
        after = groups(user)
        for label in set(after.labels):
            members = np.flatnonzero(after.labels == label)
            if len(members) == 24 and pixels > 0:
                assert after.colours[members[0]] == before[members[0]]
    before = after.colours
    user.keys("I")
    user.drag((400, 20), (460, 20))
    assert len(groups(user).colours) == 97 and np.mean(groups(user).colours[:96] == before) > 0.7


def test_a_click_shows_the_group_and_its_reasons(lattice):
    lattice.click(middle(lattice, 23))
    assert groups(lattice).members(lattice.editor.groups.picked).tolist() == (ROWS == 2).tolist()
    (own, _), (rival, _) = panel(lattice).bars.pulls
    assert "10 lines" in panel(lattice).why.text() and own["proximity"] > rival["proximity"]
    assert own["similarity"] < rival["similarity"]
    lattice.keys("Esc")
    assert not panel(lattice).bars.pulls


def test_merged_split_and_painted_groups_hold_while_sliders_move_and_undo(lattice):
    user = lattice
    user.click(middle(user, 0))
    user.click(middle(user, 10), SHIFT)
    user.push("Merge")
    assert same(groups(user).labels, np.maximum(ROWS, 1))
    user.keys("D")
    user.drag(middle(user, 39), middle(user, 59), steps=8)
    painted = (COLUMNS == 9) & (ROWS > 2)
    assert same(groups(user).labels, np.where(painted, 9, np.maximum(ROWS, 1)))
    user.drag(middle(user, 58), held=SHIFT)
    painted[58] = True
    user.slide(panel(user).rules["similarity"].slider, 90)
    assert same(groups(user).labels, np.where(painted, 11, np.where(ROWS < 2, 10, COLUMNS)))
    assert "against your groups: F 0." in panel(user).outcome.text.text()

    user.keys("A")
    user.click(middle(user, 0))
    user.keys("Ctrl+Shift+G")
    assert same(groups(user).labels[:20], COLUMNS[:20]) and groups(user).labels[0] != groups(user).labels[20]
    user.push("Release")
    assert groups(user).labels[0] == groups(user).labels[20]
    user.keys("D")
    user.drag(middle(user, 58), held=ALT)
    assert groups(user).labels[58] == groups(user).labels[48]
    user.session.history.setIndex(0)
    assert same(groups(user).labels, ROWS) and not user.failures


def test_learning_from_painted_groups_moves_the_sliders_and_spreads(lattice, tmp_path):
    user = lattice
    user.keys("D")
    for column in (2, 3, 6):
        user.drag(middle(user, column), middle(user, 50 + column), steps=12)
    before = panel(user).rules["proximity"].box.value() / panel(user).rules["similarity"].box.value()
    user.push("Learn from my groups")
    assert same(groups(user).unaided, COLUMNS) and "F 1.00" in panel(user).outcome.text.text()
    assert panel(user).rules["proximity"].box.value() < before * panel(user).rules["similarity"].box.value()

    user.answering(lambda: user.push("Save…"), tmp_path / "w.json")
    assert same(scf.group(user.document.lines.segments, weights=scf.read_weights(tmp_path / "w.json")), COLUMNS)
    user.answering(lambda: user.keys("Ctrl+S"), tmp_path / "a.scf")
    assert same(read_project(tmp_path / "a.scf").lines.taught, user.document.lines.taught)
    user.load(examples.proximity_or_similarity())
    user.answering(lambda: user.push("Load…"), tmp_path / "w.json")
    assert same(groups(user).labels, COLUMNS)


def test_one_group_of_everything_teaches_nothing(user):
    user.load(
        lines_document("a", Lines.of(examples.proximity_or_similarity().lines.segments, truth=[0] * 60), (480, 620))
    )
    user.push("Learn from my groups")
    user.wait()
    assert "nothing to learn" in user.failures[0] and not user.session.history.count()


def test_a_files_labels_are_scored_live_and_presets_switch_the_model(user, tmp_path):
    segments = examples.proximity_or_similarity().lines.segments
    (tmp_path / "a.json").write_text(json.dumps({"segments": segments.tolist(), "labels": COLUMNS.tolist()}))
    user.answering(lambda: user.keys("Ctrl+O"), tmp_path / "a.json")
    assert "against the labels: F 0.00" in panel(user).outcome.text.text()
    user.choose(panel(user).presets, "Similarity alone")
    assert "F 1.00" in panel(user).outcome.text.text()
    user.choose(panel(user).model, "Paper’s model")
    user.choose(panel(user).presets, "Published weights")
    assert not panel(user).rules["closure"].isVisible() and panel(user).rules["proximity"].box.value() == 0.608
    user.answering(lambda: user.push("Export groups…"), tmp_path / "b.json")
    saved = json.loads((tmp_path / "b.json").read_text())
    assert same(saved["labels"], scf.group(segments, rules="paper", weights="published"))


def test_lines_are_drawn_snapped_and_erased_on_a_blank_page(user):
    user.load(examples.blank_scene((300, 400)))
    user.keys("I")
    assert "no lines" in (user.wait() or panel(user).outcome.text.text())
    for start, end in (((50, 50), (150, 50)), ((151, 51), (150, 150)), ((300, 200), (350, 250))):
        user.drag(start, end)
    user.click((250, 60))
    segments = user.document.lines.segments
    assert (segments[1, :2] == segments[0, 2:]).all() and (segments[3, :2] == segments[3, 2:]).all()
    assert groups(user).labels[0] == groups(user).labels[1]
    user.drag((340, 200), (310, 250), held=ALT)
    assert len(user.document.lines) == 3
    user.keys("A")
    user.wait()
    user.click((100, 50))
    user.keys("Del")
    assert len(groups(user).labels) <= 1 and user.session.history.count() == 6


def test_a_group_becomes_keypoints_that_close_it_or_a_mask(user):
    ring = 120 + 80 * direction(np.arange(0, 361, 10))
    arcs = polyline(ring)[np.arange(36) % 12 > 1]
    user.load(lines_document("ring", Lines.of([*arcs, (300, 20, 300, 220)]).teaching(np.arange(30)), (240, 340)))
    user.click(middle(user, 0))
    user.push("Complete its gaps")
    user.wait()
    assert user.document.view.task == "field" and len(user.document.keypoints) == 6 and len(user.curves) == 3
    assert all(abs(np.hypot(*(curve.points - 120).T) - 80).max() < 1.5 for curve in user.curves)
    user.keys("F2")
    user.push("Make a mask")
    user.wait()
    hole = user.document.masks["hole"]
    assert user.document.view.task == "retouch" and hole[120, 45:195].all() and not hole[:, 215:].any()
    user.keys("Return", "Return")
    user.wait()
    assert user.document.lines.segments.tolist() == [[300, 20, 300, 220]]


def test_a_photos_lines_follow_its_detail_until_they_are_edited(user):
    user.load(examples.sketched_photo())
    user.keys("F2")
    count = len(groups(user).lines)
    assert not user.session.history.count() and groups(user).grouper.material == "contours"
    user.slide(panel(user).detail.slider, 30)
    assert len(groups(user).lines) > count
    user.click(middle(user, 0))
    user.push("Hold")
    user.wait()
    assert not panel(user).detail.isVisible()
    user.push("Find lines afresh")
    assert groups(user).lines.taught.max() == -1 and panel(user).detail.isVisible()


def test_a_drawing_opens_completed_and_its_strokes_can_be_grouped(user, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), 255 - examples.kanizsa_triangle().image)
    user.answering(lambda: user.keys("Ctrl+O"), tmp_path / "a.png")
    user.push("Complete its gaps")
    user.wait()
    expected = scf.complete(user.document.image)
    assert user.document.view.task == "field" and len(user.curves) == len(expected) == 3
    np.testing.assert_allclose(user.curves[0].points, expected[0].points)
    user.keys("F2")
    user.answering(lambda: user.keys("Ctrl+O"), tmp_path / "a.png")
    assert len(groups(user).lines) > 12
    user.keys("B")
    user.drag((20, 20), (40, 20))
    user.wait()
    assert not user.curves

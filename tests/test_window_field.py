import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton
from scenes import horizon, scene, two_pairs
from user import SHIFT

import scf_editor as scf
from scf_editor.colours import bright_value
from scf_editor.files.images import read_picture
from scf_editor.geometry import Grid, Role
from scf_editor.gui.panels.layers import LAYERS
from scf_editor.gui.pyramids import pixels_of
from scf_editor.gui.sampling import scenes

PAIR = (40, 70, 30, Role.SOURCE), (120, 70, 150, Role.SINK)


def reference(**options):
    return scf.completion_field([PAIR[0][:3]], (120, 160), sinks=[PAIR[1][:3]], **options)


def seen(user):
    user.wait()
    return pixels_of(user.canvas.picture()).astype(int)


def colour_at(user, point):
    user.wait()
    x, y = user.editor.viewport.to_canvas(point).astype(int)
    return pixels_of(user.canvas.grab().toImage())[y, x, :3].astype(int)


@pytest.mark.parametrize("title", [title for title, _ in LAYERS.values()])
def test_each_layer_shows_and_hides(user, title):
    user.load(horizon(masked=True))
    user.keys("F6")
    before = seen(user)
    user.push(title)
    assert (seen(user) != before).any(axis=2).sum() > 100
    user.push(title)
    assert (seen(user) == before).all() and not user.session.history.count()


def test_opacity(user):
    user.load(scene(*PAIR))
    user.session.show(layers=("completion",))
    full = colour_at(user, (80, 60))
    slider = user.window.field.layers.sliders["completion"]
    user.slide(slider, -(slider.width() - 16) // 2)
    assert colour_at(user, (80, 60)) == pytest.approx(full / 2, abs=12) and full.max() > 200


def test_the_probe_reads_the_values_of_the_function(user):
    user.load(scene(*PAIR))
    user.move((75, 58))
    user.wait()
    for layer, values in user.window.field.probe.values.items():
        expected = getattr(reference(), layer)[58, 75]
        assert values == pytest.approx(expected, abs=0.01 * float(expected.max())) and expected.max() > 0


def test_a_draft_gives_values_per_pixel(user):
    user.load(scene((10, 60, 0, Role.SOURCE), (150, 60, 180, Role.SINK)))
    (shown,) = scenes(user.editor.live.solution)
    for layer in ("source", "completion"):
        fine, coarse = (
            shown.summary(layer, Grid(1, 1, 80, 60, step), None, step > 1, lambda _: None) for step in (1, 2)
        )
        assert coarse.density == pytest.approx(fine.density, rel=0.1)


def test_dragging_sigma_is_one_step_and_auto_takes_it_back(user):
    user.load(scene(*PAIR))
    scale = user.window.field.sigma
    assert scale.box.value() == pytest.approx(reference().sigma, rel=1e-3) and scale.auto.isChecked()
    user.slide(scale.slider, 40)
    user.wait()
    assert user.curves[0].sigma == user.document.settings.sigma == scale.box.value() > 1.5 * reference().sigma
    assert user.session.history.count() == 1 and not scale.auto.isChecked()
    user.push("Auto", scale)
    assert user.document.settings.sigma is None


def test_tau_is_typed_exactly(user):
    user.load(scene(*PAIR))
    box = user.window.field.tau.box
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "33,125")
    user.keys("Return")
    assert user.document.settings.tau == 33.125


def test_a_locked_range_lets_a_weaker_field_look_weaker(user):
    user.load(scene(*PAIR))
    user.session.show(layers=("completion",), log=False)
    user.wait()
    user.push("Lock range")
    assert user.document.view.tops["completion"] == pytest.approx(bright_value(reference().density), rel=0.08)
    assert colour_at(user, (80, 59)).sum() > 20
    user.session.adjust("Set tau", tau=8)
    user.session.commit()
    assert colour_at(user, (80, 59)).sum() == 0
    user.push("Lock range")
    assert colour_at(user, (80, 59)).sum() > 20


def test_one_orientation_and_one_pair(user):
    user.load(two_pairs())
    user.session.show(layers=("completion", "keypoints"))
    user.click((40, 45))
    user.click((120, 45), SHIFT)
    assert colour_at(user, (80, 70)).sum() > 200
    user.push("Only the selection")
    assert colour_at(user, (80, 70)).sum() < 20 < 200 < colour_at(user, (80, 45)).sum()
    user.load(scene(*PAIR))
    user.session.show(layers=("completion",), orientation=30, log=False)
    assert colour_at(user, (44, 68)).sum() > 200 and colour_at(user, (116, 68)).sum() == 0


def test_a_click_on_the_contact_sheet_adopts_its_settings(user):
    user.load(scene(*PAIR))
    user.push("Contact sheet…")
    user.wait()
    last = user.dialog().findChildren(QToolButton)[-1]
    user.push(last.text(), user.dialog())
    settings, field = user.document.settings, reference()
    assert (settings.sigma, settings.tau) == pytest.approx((4 * field.sigma, 4 * field.tau), rel=0.01)


def test_the_schemes_side_by_side_are_those_of_the_function(user, tmp_path):
    user.load(scene(*PAIR))
    user.push("Exact and paper…")
    user.wait()
    exact, paper = (reference(scheme=scheme).density for scheme in ("exact", "paper"))
    assert f" {np.abs(exact / exact.sum() - paper / paper.sum()).sum() / 2:.0%} " in user.dialog().note.text()
    user.dialog().reject()


def test_fields_curves_and_the_view_are_exported(user, tmp_path):
    user.load(scene(*PAIR))
    for command, name in (("export_fields", "a"), ("export_curves", "b.json"), ("export_view", "c.png")):
        user.answering(user.window.commands[command].trigger, tmp_path / name)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["completion"], reference().completion)
    assert str(reference().curves[0].points[5].tolist()) in (tmp_path / "b.json").read_text()
    assert (read_picture(tmp_path / "c.png").pixels == seen(user)).all()


def test_the_number_of_orientations_reaches_the_probe_and_the_export(user, tmp_path):
    user.load(scene(*PAIR))
    user.move((20, 20))  # Qt drops a move to where an earlier test left the pointer
    user.move((75, 58))
    user.session.adjust("Set orientations", bins=12)
    user.session.commit()
    user.wait()
    assert len(user.window.field.probe.values["source"]) == 12
    user.answering(user.window.commands["export_fields"].trigger, tmp_path / "a")
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["completion"], reference(bins=12).completion)

"""Thousands of random actions raise nothing, and undoing them all restores the start exactly."""

import os

import numpy as np
from PySide6.QtWidgets import QApplication
from scenes import horizon
from test_projects import assert_same
from user import ALT, CONTROL, NONE, SHIFT

from scf_editor.files.projects import read_project, write_project
from scf_editor.gui.panels.controls import Scale

OPENS_A_DIALOG = {"new", "open", "save", "save_as", "save_image", "export_view", "quit", "paste", "shortcuts"}
OPENS_A_DIALOG |= {"new_stimulus"}
WITHOUT_KEYS = ["hold", "release", "learn", "to_keypoints", "to_mask", "find_lines", "group_curves", "fit_sigma"]


def test_random_actions(user, tmp_path):
    random, window = np.random.default_rng(int(os.environ.get("MONKEY_SEED", 0))), user.window
    user.load(horizon(masked=True))
    start = user.session.snapshot()
    keys = [c.keys.split()[0] for name, c in window.commands.commands.items() if c.keys and name not in OPENS_A_DIALOG]
    layers = window.field.layers
    boxes = [*layers.boxes.values(), layers.log, layers.lock, layers.only, layers.slice, window.field.sigma.auto]

    def pick(options):
        return options[random.integers(len(options))]

    def point():
        """Often on something that can be taken hold of."""
        solution = user.editor.live.solution
        things = [k[:2] for k in user.session.keypoints] + [pick(c.points) for c in solution.curves]
        guide = user.session.selection.guide
        things += [control[:2] for control in guide.controls] if guide else []
        place = pick(things) if things and random.random() < 0.6 else random.uniform(-5, (165, 125))
        rows, columns = user.editor.viewport.visible()
        return np.clip(place, (columns.start - 1, rows.start - 1), (columns.stop, rows.stop))

    def held():
        return pick([NONE] * 5 + [SHIFT, ALT, CONTROL])

    def interrupted_drag():
        user.press(point(), held())
        user.move(point())
        user.keys(pick(keys))
        user.move(point())
        user.release(point())

    def slide():
        scales = [scale for scale in window.tasks.findChildren(Scale) if scale.isVisible()]
        if scales and (scale := pick(scales)).slider.isEnabled():
            user.slide(scale.slider, int(random.integers(-100, 60)))

    def command():
        window.commands[pick(WITHOUT_KEYS)].trigger()

    def on_canvas(action):
        return lambda: (
            user.canvas.rect().contains(user.canvas.mapFrom(window, user.place(at := point()))) and action(at)
        )

    actions = [
        *[lambda: user.keys(pick(keys))] * 9,
        lambda: user.keys(pick("GGVVKKADI")),
        lambda: user.keys(pick(["Ctrl+0", "Esc", "Ctrl+D", "Return"])),
        *[on_canvas(lambda at: user.drag(at, point(), point(), held=held(), steps=1))] * 4,
        *[on_canvas(lambda at: user.click(at, held()))] * 3,
        on_canvas(user.double_click),
        on_canvas(lambda _: interrupted_drag()),
        lambda: user.wheel(point(), random.normal(0, 2)),
        lambda: user.editor.set_options(target=pick(["hole"] * 4 + ["allow", "avoid"])),
        lambda: pick(boxes).click(),
        slide,
        command,
    ]
    for number in range(3000):
        pick(actions)()
        QApplication.processEvents() if number % 25 else user.wait()
    user.keys("Return")
    user.wait()
    write_project(tmp_path / "end.scf", end := user.session.snapshot())
    assert_same(read_project(tmp_path / "end.scf"), end)

    history = user.session.history
    names, reached = {history.text(i) for i in range(history.index())}, history.index()
    assert reached > 200 and len(names) > 20, names
    for index, expected in ((0, start), (reached, end)):
        history.setIndex(index)
        user.wait()
        user.document.view = expected.view
        assert_same(user.document, expected)

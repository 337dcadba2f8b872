"""Everything that the menus, the buttons and the keys can do, as one table."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from scf_editor.document import Edits
from scf_editor.geometry import Role
from scf_editor.gui import editing, mask_operations

if TYPE_CHECKING:
    from scf_editor.gui.window import Window

Test = Callable[["Window"], object]


def _always(window: "Window") -> bool:
    return True


def _open(window: "Window") -> bool:
    return window.session.is_open


def _painted(window: "Window") -> bool:
    return window.session.coverage[window.editor.target].any()


def _filling(window: "Window") -> bool:
    return window.editor.filling.wanted


def _has_keypoints(window: "Window") -> bool:
    return bool(window.session.document.edits.keypoints or window.session.document.detected)


def _selected(least: int, most: float = float("inf")) -> Test:
    return lambda window: least <= len(window.session.selection.keypoints) <= most


class Command(NamedTuple):
    """`keys` are separated by spaces. A command that `interrupts` first finishes any drag.

    One that is `on_canvas` leaves its keys to the boxes, sliders and tables while those have the focus.
    """

    text: str
    run: Callable[["Window"], object]
    keys: str = ""
    icon: str = ""
    enabled: Test = _open
    checked: Test | None = None
    interrupts: bool = True
    on_canvas: bool = False

    def available(self, window: "Window") -> bool:
        """Nothing acts on a document that is out of sight."""
        return self.enabled is _always or (window.working and bool(self.enabled(window)))


def _role(role: Role, text: str, key: str) -> Command:
    return Command(text, lambda w: editing.set_role(w.editor, role), key, enabled=_selected(1), on_canvas=True)


def _nudge(word: str, dx: int, dy: int) -> Command:
    text = f"Nudge {word.lower()}"
    return Command(text, lambda w: editing.nudge(w.editor, dx, dy), word, enabled=_selected(1), on_canvas=True)


def _turn(text: str, degrees: float, key: str) -> Command:
    return Command(text, lambda w: editing.turn_by(w.editor, degrees), key, enabled=_selected(1), on_canvas=True)


def _theme(name: str, text: str) -> Command:
    return Command(text, lambda w: w.set_theme(name), enabled=_always, checked=lambda w: w.theme == name)


def _view(text: str, run: Callable[["Window"], object], keys: str, icon: str = "") -> Command:
    return Command(text, run, keys, icon, interrupts=False)


# fmt: off
COMMANDS = {
    "open": Command("Open…", lambda w: w.storage.choose_and_open(), "Ctrl+O", "mdi6.folder-open-outline", _always),
    "new": Command("New blank scene…", lambda w: w.storage.new_scene(), "Ctrl+N", enabled=_always),
    "welcome": Command("Examples and recovery…", lambda w: w.show_welcome(), enabled=_always),
    "save": Command("Save project", lambda w: w.storage.save(), "Ctrl+S", "mdi6.content-save-outline"),
    "save_as": Command("Save project as…", lambda w: w.storage.save(ask=True), "Ctrl+Shift+S"),
    "save_image": Command("Save image…", lambda w: w.exports.image(), "Ctrl+E", "mdi6.image-outline"),
    "export_view": Command("Export view as PNG…", lambda w: w.exports.view(w.canvas.picture()), "Ctrl+Shift+E"),
    "export_curves": Command("Export curves…", lambda w: w.exports.curves()),
    "export_fields": Command("Export fields as NPZ…", lambda w: w.exports.fields(), enabled=_has_keypoints),
    "quit": Command("Quit", lambda w: w.close(), "Ctrl+Q", enabled=_always),

    "undo": Command("Undo", lambda w: w.session.history.undo(), "Ctrl+Z", "mdi6.undo",
                    lambda w: w.session.history.canUndo()),
    "redo": Command("Redo", lambda w: w.session.history.redo(), "Ctrl+Shift+Z Ctrl+Y", "mdi6.redo",
                    lambda w: w.session.history.canRedo()),
    "paste": Command("Paste as new image", lambda w: w.paste(), "Ctrl+V", enabled=_always),
    "delete": Command("Delete", lambda w: editing.delete(w.editor), "Del Backspace",
                      enabled=lambda w: w.session.selection.keypoints or w.session.selection.guide),
    "select_all": Command("Select all keypoints", lambda w: editing.select_all(w.editor), "Ctrl+A",
                          enabled=_has_keypoints),
    "escape": Command("Cancel", lambda w: w.escape(), "Esc", enabled=_always, interrupts=False),
    "confirm": Command("Finish polygon, fill or apply", lambda w: w.confirm(), "Return Enter", interrupts=False,
                       on_canvas=True),

    "smaller": _view("Smaller brush", lambda w: w.editor.resize_brush(False), "["),
    "larger": _view("Larger brush", lambda w: w.editor.resize_brush(True), "]"),
    "grow": Command("Grow", lambda w: mask_operations.grow(w.editor, 1), "Ctrl+]", enabled=_painted),
    "shrink": Command("Shrink", lambda w: mask_operations.grow(w.editor, -1), "Ctrl+[", enabled=_painted),
    "invert": Command("Invert", lambda w: mask_operations.invert(w.editor), "Ctrl+I"),
    "clear": Command("Clear", lambda w: w.session.clear_mask("Clear mask", w.editor.target), "Ctrl+D",
                     enabled=_painted),
    "import_mask": Command("Import mask…", lambda w: w.import_mask()),
    "export_mask": Command("Export mask…", lambda w: w.exports.mask(), enabled=_painted),

    "fill": Command("Fill", lambda w: w.editor.filling.start(), "F",
                    enabled=lambda w: w.session.coverage["hole"].any() and not _filling(w)),
    "vary": Command("Another variation", lambda w: w.editor.filling.vary(), "Shift+F", "mdi6.dice-5-outline", _filling),
    "apply": Command("Apply", lambda w: w.editor.filling.apply(), "Ctrl+Return", enabled=_filling),
    "discard": Command("Discard fill", lambda w: w.editor.filling.discard(), enabled=_filling),
    "masks": Command("Show mask", lambda w: w.editor.set_options(shows_masks=not w.editor.shows_masks), "M",
                     enabled=_filling, checked=lambda w: w.editor.shows_masks),
    "split": Command("Before / after", lambda w: w.editor.toggle_split(), "Y", "mdi6.compare",
                     lambda w: w.editor.split or w.editor.backdrop.retouched, lambda w: w.editor.split),

    "source": _role(Role.SOURCE, "Source", "1"),
    "sink": _role(Role.SINK, "Sink", "2"),
    "either": _role(Role.AUTO, "Either", "3"),
    "left": _nudge("Left", -1, 0), "right": _nudge("Right", 1, 0),
    "up": _nudge("Up", 0, -1), "down": _nudge("Down", 0, 1),
    "turn_left": _turn("Turn 1° anticlockwise", 1, ","), "turn_right": _turn("Turn 1° clockwise", -1, "."),
    "reverse": _turn("Turn round", 180, "T"),
    "link": Command("Link", lambda w: editing.link(w.editor, True), "J", enabled=_selected(2, 2)),
    "forbid": Command("Forbid link", lambda w: editing.link(w.editor, False), "X", enabled=_selected(2, 2)),
    "unlink": Command("Pair automatically", lambda w: editing.link(w.editor, None), "U", enabled=_selected(1)),
    "next": Command("Next partner", lambda w: editing.next_partner(w.editor), "N", enabled=_selected(1, 1)),
    "corner": Command("Corner or smooth point", lambda w: editing.toggle_corner(w.editor), "C",
                      enabled=lambda w: w.session.selection.control is not None),
    "reset": Command("Remove all edits by hand", lambda w: w.session.edit("Remove edits", Edits()),
                     enabled=lambda w: w.session.document.edits != Edits()),

    "retouch": Command("Retouch", lambda w: w.session.show(task="retouch"), "F5",
                       checked=lambda w: w.session.document.view.task == "retouch"),
    "field": Command("Field", lambda w: w.session.show(task="field"), "F6",
                     checked=lambda w: w.session.document.view.task == "field"),
    "zoom_in": _view("Zoom in", lambda w: w.editor.viewport.zoom_by(1.5), "Ctrl++ Ctrl+="),
    "zoom_out": _view("Zoom out", lambda w: w.editor.viewport.zoom_by(1 / 1.5), "Ctrl+-"),
    "fit": _view("Fit", lambda w: w.editor.viewport.fit(), "Ctrl+0", "mdi6.fit-to-screen-outline"),
    "actual": _view("Actual pixels", lambda w: w.editor.viewport.actual_size(), "Ctrl+1", "mdi6.numeric-1-box-outline"),
    "tables": Command("Keypoint and pair tables", lambda w: w.toggle_dock("tables"), "F7",
                      checked=lambda w: not w.docks["tables"].isHidden()),
    "history": Command("History", lambda w: w.toggle_dock("history"), "F8",
                       checked=lambda w: not w.docks["history"].isHidden()),
    "sheet": Command("Contact sheet…", lambda w: w.study("sheet"), enabled=_has_keypoints),
    "schemes": Command("Exact and paper…", lambda w: w.study("schemes"), enabled=_has_keypoints),
    "system": _theme("system", "System theme"), "light": _theme("light", "Light theme"),
    "dark": _theme("dark", "Dark theme"),
    "shortcuts": Command("Shortcuts", lambda w: w.show_shortcuts(), "F1", enabled=_always),
}
# fmt: on

# "|" is a separator, and "recent" and "tools" are filled in by the window.
MENUS = {
    "&File": "new open recent welcome | save save_as | save_image export_view export_curves export_fields | quit",
    "&Edit": "undo redo | paste | select_all delete | tools",
    "&Mask": "grow shrink invert clear | smaller larger | import_mask export_mask",
    "F&ill": "fill vary apply discard | masks split",
    "&Outlines": "source sink either | turn_left turn_right reverse | link forbid unlink next | corner | reset",
    "&View": "retouch field | zoom_in zoom_out fit actual | tables history sheet schemes | system light dark",
    "&Help": "shortcuts",
}
SELECTION_MENU = "source sink either reverse | link forbid unlink next | corner | delete"

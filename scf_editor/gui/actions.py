"""Everything that the menus, the buttons and the keys can do, as one table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scf_editor.edits import Edits
from scf_editor.files.formats import IMAGE_SUFFIXES
from scf_editor.geometry import Role
from scf_editor.gui import dialogs, editing, examples, mask_operations, networks, outlines, teaching, when
from scf_editor.settings.document import Task

if TYPE_CHECKING:
    from scf_editor.gui.window import Window


def _guess_edges(window: "Window") -> None:
    filling = window.editor.filling
    filling.use_network(filling.filler.network, not filling.filler.guessed)


def _delete(window: "Window") -> None:
    (teaching.delete if window.editor.groups.active else editing.delete)(window.editor)


def _import_mask(window: "Window") -> None:
    window.storage.choose_file("Import mask", {"Images": IMAGE_SUFFIXES}, partial(mask_operations.load, window.editor))


def _load_weights(window: "Window") -> None:
    window.storage.choose_file("Load weights", dialogs.JSON, partial(teaching.load_weights, window.editor))


def _classify(window: "Window") -> None:
    title = "Folder with a subfolder of sketches for each class"
    if folder := dialogs.ask_for_folder(window, title, window.storage.folder):
        window.editor.sketch.train(folder)


class Command(NamedTuple):
    """`keys` are separated by spaces. A command that `interrupts` first finishes any drag.

    One that is `on_canvas` leaves its keys to the boxes, sliders and tables while those have the focus.
    """

    text: str
    run: Callable[["Window"], object]
    keys: str = ""
    icon: str = ""
    enabled: when.Test = when.is_open
    checked: when.Test | None = None
    interrupts: bool = True
    on_canvas: bool = False

    def available(self, window: "Window") -> bool:
        """Nothing acts on a document that is out of sight."""
        return self.enabled is when.always or (window.working and bool(self.enabled(window)))


def _role(role: Role, text: str, key: str) -> Command:
    return Command(text, lambda w: editing.set_role(w.editor, role), key, enabled=when.selected(1), on_canvas=True)


def _nudge(word: str, dx: int, dy: int) -> Command:
    text = f"Nudge {word.lower()}"
    return Command(text, lambda w: editing.nudge(w.editor, dx, dy), word, enabled=when.selected(1), on_canvas=True)


def _turn(text: str, degrees: float, key: str) -> Command:
    return Command(text, lambda w: editing.turn_by(w.editor, degrees), key, enabled=when.selected(1), on_canvas=True)


def _task(task: Task, key: str) -> Command:
    return Command(task.capitalize(), lambda w: w.session.show(task=task), key, checked=when.in_task(task))


def _theme(name: str, text: str) -> Command:
    return Command(text, lambda w: w.set_theme(name), enabled=when.always, checked=lambda w: w.theme == name)


def _view(text: str, run: Callable[["Window"], object], keys: str, icon: str = "") -> Command:
    return Command(text, run, keys, icon, interrupts=False)


# fmt: off
COMMANDS = {
    "open": Command("Open…", lambda w: w.storage.choose_and_open(), "Ctrl+O", "mdi6.folder-open-outline", when.always),
    "new": Command("New blank scene…", lambda w: w.storage.new_scene(), "Ctrl+N", enabled=when.always),
    "new_stimulus": Command("New stimulus", lambda w: w.storage.load(examples.stimulus_bench), "Ctrl+Shift+N",
                            enabled=when.always),
    "welcome": Command("Examples and recovery…", lambda w: w.show_welcome(), enabled=when.always),
    "save": Command("Save project", lambda w: w.storage.save(), "Ctrl+S", "mdi6.content-save-outline"),
    "save_as": Command("Save project as…", lambda w: w.storage.save(ask=True), "Ctrl+Shift+S"),
    "save_image": Command("Save image…", lambda w: w.exports.shown(), "Ctrl+E", "mdi6.image-outline"),
    "export_fill": Command("Export the fill alone…", lambda w: w.exports.photo.fill_alone(), enabled=when.retouched),
    "export_layers": Command("Export layers as PSD…", lambda w: w.exports.photo.layers(), enabled=when.retouched),
    "location": Command("Keep the location in saved images",
                        lambda w: w.editor.set_options(keeps_location=not w.editor.keeps_location),
                        enabled=when.located, checked=lambda w: w.editor.keeps_location),
    "export_view": Command("Export view as PNG…", lambda w: w.exports.view(w.canvas.picture()), "Ctrl+Shift+E"),
    "export_curves": Command("Export curves…", lambda w: w.exports.curves()),
    "export_fields": Command("Export fields as NPZ…", lambda w: w.exports.fields(), enabled=when.has_keypoints),
    "quit": Command("Quit", lambda w: w.close(), "Ctrl+Q", enabled=when.always),

    "undo": Command("Undo", lambda w: w.editor.step_history(back=True), "Ctrl+Z", "mdi6.undo",
                    lambda w: w.session.history.canUndo()),
    "redo": Command("Redo", lambda w: w.editor.step_history(back=False), "Ctrl+Shift+Z Ctrl+Y", "mdi6.redo",
                    lambda w: w.session.history.canRedo()),
    "paste": Command("Paste as new image", lambda w: w.paste(), "Ctrl+V", enabled=when.always),
    "delete": Command("Delete", _delete, "Del Backspace",
                      enabled=lambda w: w.session.selection.keypoints or w.session.selection.guide or when.picked()(w)),
    "select_all": Command("Select all keypoints", lambda w: editing.select_all(w.editor), "Ctrl+A",
                          enabled=when.has_keypoints),
    "escape": Command("Cancel", lambda w: w.escape(), "Esc", enabled=when.always, interrupts=False),
    "confirm": Command("Finish polygon, fill or apply", lambda w: w.confirm(), "Return Enter", interrupts=False,
                       on_canvas=True),

    "smaller": _view("Smaller brush", lambda w: w.editor.resize_brush(False), "["),
    "larger": _view("Larger brush", lambda w: w.editor.resize_brush(True), "]"),
    "grow": Command("Grow", lambda w: mask_operations.grow(w.editor, 1), "Ctrl+]", enabled=when.painted),
    "shrink": Command("Shrink", lambda w: mask_operations.grow(w.editor, -1), "Ctrl+[", enabled=when.painted),
    "invert": Command("Invert", lambda w: mask_operations.invert(w.editor), "Ctrl+I", enabled=when.masking),
    "clear": Command("Clear", lambda w: w.session.clear_mask("Clear mask", w.editor.target), "Ctrl+D",
                     enabled=when.painted),
    "import_mask": Command("Import mask…", _import_mask, enabled=when.masking),
    "export_mask": Command("Export mask…", lambda w: w.exports.mask(), enabled=when.painted),

    "fill": Command("Fill", lambda w: w.editor.filling.start(), "F",
                    enabled=lambda w: when.masking(w) and w.session.coverage["hole"].any() and not when.filling(w)),
    "vary": Command("Another variation", lambda w: w.editor.filling.vary(), "Shift+F", "mdi6.dice-5-outline",
                    when.filling),
    "apply": Command("Apply", lambda w: w.editor.filling.apply(), "Ctrl+Return", enabled=when.filling),
    "discard": Command("Discard fill", lambda w: w.editor.filling.discard(), enabled=when.filling),
    "masks": Command("Show mask", lambda w: w.editor.set_options(shows_masks=not w.editor.shows_masks), "M",
                     enabled=when.filling, checked=lambda w: w.editor.shows_masks),
    "split": Command("Before / after", lambda w: w.editor.toggle_split(), "Y", "mdi6.compare",
                     lambda w: w.editor.split or w.editor.backdrop.retouched, lambda w: w.editor.split),
    "network": Command("Fill with a network…", lambda w: networks.choose_network(w, w.editor, w.storage.folder)),
    "patches": Command("Fill with patches", lambda w: w.editor.filling.use_network(None),
                       enabled=lambda w: w.editor.filling.filler.network),
    "network_edges": Command("Show the network’s edges",
                             lambda w: w.editor.set_options(shows_network_edges=not w.editor.shows_network_edges),
                             enabled=when.edgeconnect, checked=lambda w: w.editor.shows_network_edges),
    "edge_generator": Command("Add its edge generator…", lambda w: networks.choose_edge_generator(w, w.editor),
                              enabled=when.edgeconnect),
    "guessed": Command("Use its own guessed edges", _guess_edges, checked=lambda w: w.editor.filling.filler.guessed,
                       enabled=when.guessing_possible),
    "export_edgeconnect": Command("Export for EdgeConnect…", lambda w: w.exports.edgeconnect(),
                                  enabled=lambda w: w.session.coverage["hole"].any()),

    "source": _role(Role.SOURCE, "Source", "1"),
    "sink": _role(Role.SINK, "Sink", "2"),
    "either": _role(Role.AUTO, "Either", "3"),
    "left": _nudge("Left", -1, 0), "right": _nudge("Right", 1, 0),
    "up": _nudge("Up", 0, -1), "down": _nudge("Down", 0, 1),
    "turn_left": _turn("Turn 1° anticlockwise", 1, ","), "turn_right": _turn("Turn 1° clockwise", -1, "."),
    "reverse": _turn("Turn round", 180, "T"),
    "link": Command("Link", lambda w: editing.link(w.editor, True), "J", enabled=when.selected(2, 2)),
    "forbid": Command("Forbid link", lambda w: editing.link(w.editor, False), "X", enabled=when.selected(2, 2)),
    "unlink": Command("Pair automatically", lambda w: editing.link(w.editor, None), "U", enabled=when.selected(1)),
    "next": Command("Next partner", lambda w: editing.next_partner(w.editor), "N", enabled=when.selected(1, 1)),
    "corner": Command("Corner or smooth point", lambda w: editing.toggle_corner(w.editor), "C",
                      enabled=lambda w: w.session.selection.control is not None),
    "reset": Command("Remove all edits by hand", lambda w: w.session.edit("Remove edits", Edits()),
                     enabled=lambda w: w.session.document.edits != Edits()),
    "fit_sigma": Command("Fit σ to the curves that I drew", lambda w: outlines.fit_sigma(w.editor),
                         enabled=lambda w: w.session.document.edits.guides),
    "edit_edges": Command("Make the edges editable", lambda w: outlines.edit_edges(w.editor),
                          enabled=when.in_task("edges")),
    "export_edges": Command("Export edges…", lambda w: w.exports.edges(), enabled=when.in_task("edges")),

    "merge": Command("Merge groups", lambda w: teaching.hold(w.editor, merged=True), "Ctrl+G", enabled=when.picked(2)),
    "split_group": Command("Split group", lambda w: teaching.split(w.editor), "Ctrl+Shift+G", enabled=when.picked()),
    "hold": Command("Hold group as it is", lambda w: teaching.hold(w.editor, merged=False), enabled=when.picked()),
    "release": Command("Release group to the model", lambda w: teaching.release(w.editor),
                       enabled=lambda w: teaching.holds_picked(w.editor)),
    "to_keypoints": Command("Group to keypoints", lambda w: teaching.to_keypoints(w.editor), enabled=when.picked()),
    "to_mask": Command("Group to mask", lambda w: teaching.to_mask(w.editor), enabled=when.picked()),
    "learn": Command("Learn from my groups", lambda w: teaching.learn(w.editor), enabled=when.labelled),
    "load_weights": Command("Load weights…", _load_weights, enabled=when.in_task("group")),
    "save_weights": Command("Save weights…", lambda w: w.exports.weights(), enabled=when.in_task("group")),
    "find_lines": Command("Find lines afresh", lambda w: w.session.set_lines("Find lines afresh", None),
                          enabled=when.lines_replaceable),
    "group_curves": Command("Group the curves", lambda w: outlines.group_curves(w.editor),
                            enabled=lambda w: w.editor.edges.active or w.session.document.edits.guides),
    "export_groups": Command("Export groups…", lambda w: w.exports.groups(), enabled=when.in_task("group")),
    "export_sketch": Command("Export sketch…", lambda w: w.exports.sketch(), enabled=when.in_task("sketch")),
    "classify": Command("Classify the sketch…", _classify, enabled=when.in_task("sketch")),

    "export_stimulus": Command("Save stimulus…", lambda w: w.exports.stimulus(), enabled=when.possible),
    "make_set": Command("Make a set…", lambda w: w.bench.make_set(), enabled=when.possible),
    "table_set": Command("Make a set from a table…", lambda w: w.bench.set_from_table(), enabled=when.always),
    "import_drawing": Command("Choose a drawing…", lambda w: w.bench.import_drawing(),
                              enabled=when.in_task("stimulus")),
    "load_display": Command("Load display profile…", lambda w: w.bench.load_display(),
                            enabled=when.in_task("stimulus")),
    "save_display": Command("Save display profile…", lambda w: w.exports.display(), enabled=when.in_task("stimulus")),
    "open_stimulus": Command("Open it as a picture", lambda w: w.bench.open_as_picture(), enabled=when.possible),

    "retouch": _task("retouch", "F5"), "field": _task("field", "F6"), "edges": _task("edges", "F9"),
    "group": _task("group", "F2"), "sketch": _task("sketch", "F3"), "stimulus": _task("stimulus", "F4"),
    "zoom_in": _view("Zoom in", lambda w: w.editor.viewport.zoom_by(1.5), "Ctrl++ Ctrl+="),
    "zoom_out": _view("Zoom out", lambda w: w.editor.viewport.zoom_by(1 / 1.5), "Ctrl+-"),
    "fit": _view("Fit", lambda w: w.editor.viewport.fit(), "Ctrl+0", "mdi6.fit-to-screen-outline"),
    "actual": _view("Actual pixels", lambda w: w.editor.viewport.actual_size(), "Ctrl+1", "mdi6.numeric-1-box-outline"),
    "tables": Command("Keypoint and pair tables", lambda w: w.toggle_dock("tables"), "F7",
                      checked=lambda w: not w.docks["tables"].isHidden()),
    "history": Command("History", lambda w: w.toggle_dock("history"), "F8",
                       checked=lambda w: not w.docks["history"].isHidden()),
    "sheet": Command("Contact sheet…", lambda w: w.study("sheet"), enabled=when.has_keypoints),
    "schemes": Command("Exact and paper…", lambda w: w.study("schemes"), enabled=when.has_keypoints),
    "system": _theme("system", "System theme"), "light": _theme("light", "Light theme"),
    "dark": _theme("dark", "Dark theme"),
    "shortcuts": Command("Shortcuts", lambda w: w.show_shortcuts(), "F1", enabled=when.always),
}
# fmt: on

# "|" is a separator, and "recent" and "tools" are filled in by the window.
MENUS = {
    "&File": "new new_stimulus open recent welcome | save save_as | save_image export_fill export_layers location | "
    "export_view export_curves export_fields export_edges export_groups export_sketch | quit",
    "&Edit": "undo redo | paste | select_all delete | tools",
    "&Mask": "grow shrink invert clear | smaller larger | import_mask export_mask",
    "F&ill": "fill vary apply discard | masks split | "
    "patches network edge_generator guessed network_edges export_edgeconnect",
    "&Outlines": "source sink either | turn_left turn_right reverse | link forbid unlink next | corner | "
    "fit_sigma edit_edges group_curves | reset",
    "&Group": "merge split_group hold release | to_keypoints to_mask | learn load_weights save_weights | find_lines "
    "| classify",
    "&Stimulus": "export_stimulus make_set table_set | import_drawing load_display save_display | open_stimulus",
    "&View": "retouch field edges group sketch stimulus | "
    "zoom_in zoom_out fit actual | tables history sheet schemes | system light dark",
    "&Help": "shortcuts",
}
SELECTION_MENU = "source sink either reverse | link forbid unlink next | corner | delete"

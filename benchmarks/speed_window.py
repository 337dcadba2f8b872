"""The features of speed.py in the window. Each opens a folder's inputs, and returns the gesture to be timed.

The time runs from the key to when no work is left. File dialogs answer at once, since users get their system's own.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from report import megabytes, repeated
from window import User, longest_stall, opened_window

from scf_editor.files.documents import read_document
from scf_editor.files.images import read_mask
from scf_editor.gui import dialogs, examples
from scf_editor.settings.display import NO_DISPLAY
from scf_editor.settings.document import ViewSettings
from scf_editor.settings.stimuli import design_from

Gesture = Callable[[], object]


def load(user: User, path: Path, task: str = "retouch", mask: str = "") -> None:
    document = read_document(path)
    document.view = ViewSettings(task=task)
    if mask:
        document.masks["hole"] = read_mask(path.with_name(mask), document.shape)
    user.load(document)


def choosing(user: User, command: str, path: Path, folder: Path | None = None) -> Gesture:
    """A menu's command, with the answers to its dialogs."""
    answers = {
        "ask_to_open": lambda *_: path,
        "ask_to_save": lambda *_: (path, ""),
        "ask_for_folder": lambda *_: folder or path,
    }
    mock.patch.multiple(dialogs, **answers).start()
    return user.window.commands[command].trigger


def opening(name: str, user: User, folder: Path) -> Gesture:
    user.load(examples.blank_scene((64, 64)))
    user.keys("F5")
    return choosing(user, "open", folder / name)


def pressing(key: str, name: str, user: User, folder: Path, mask: str = "") -> Gesture:
    load(user, folder / name, mask=mask)
    return partial(user.keys, key)


def masking(mask: str, user: User, folder: Path) -> Gesture:
    load(user, folder / "photo.jpg")
    return choosing(user, "import_mask", folder / mask)


def learn(user: User, folder: Path) -> Gesture:
    load(user, folder / "segments.json", "group")
    return user.window.commands["learn"].trigger


def classify(user: User, folder: Path) -> Gesture:
    user.editor.sketch.classifier = None
    load(user, folder / "object.jpg", "sketch")
    return choosing(user, "classify", folder / "sketches")


def stimulus(user: User, folder: Path) -> Gesture:
    document = examples.blank_scene((64, 64))
    design = design_from("gabor_path", json.loads((folder / "design.json").read_text()), NO_DISPLAY)
    document.settings = document.settings.setting("bench.design", design)
    user.load(document)
    return partial(user.keys, "F4")


def stimulus_set(user: User, folder: Path) -> Gesture:
    user.load(examples.stimulus_bench())
    return choosing(user, "table_set", folder / "table.csv", Path(tempfile.mkdtemp(dir="out")))


def saving(command: str, name: str, user: User, folder: Path, mask: str = "") -> Gesture:
    load(user, folder / "photo.jpg", mask=mask)
    return choosing(user, command, Path(tempfile.mkdtemp(dir="out"), name))


def save_layers(user: User, folder: Path) -> Gesture:
    export = saving("export_layers", "layers.psd", user, folder, "photo.mask.png")
    return lambda: (user.keys("F"), user.wait(), export())


GESTURES: dict[str, Callable[[User, Path], Gesture]] = {
    "field": partial(pressing, "F6", "scene.yml"),
    "complete": partial(masking, "photo.mask.png"),
    "complete_spots": partial(masking, "spots.png"),
    "complete_drawing": partial(pressing, "F6", "drawing.png"),
    "inpaint": partial(pressing, "F", "photo.jpg", mask="photo.mask.png"),
    "edges": partial(pressing, "F9", "edges.png"),
    "group": partial(pressing, "F2", "segments.json"),
    "group_photo": partial(pressing, "F2", "photo.jpg"),
    "learn": learn,
    "sketch": partial(pressing, "F3", "photo.jpg"),
    "classify": classify,
    "stimulus": stimulus,
    "stimulus_set": stimulus_set,
    "open_image": partial(opening, "photo.jpg"),
    "save_image": partial(saving, "save_image", "copy.png"),
    "save_layers": save_layers,
    "open_project": partial(opening, "project.scf"),
    "save_project": partial(saving, "save_as", "copy.scf", mask="photo.mask.png"),
}


def figures(feature: str) -> dict[str, float]:
    # All cases share the preferences, which record what is compiled.
    with opened_window(Path("../scf-editor").resolve()) as user:
        failures: list[str] = []
        user.editor.failed.connect(failures.append)

        def once(folder: Path) -> tuple[float, float]:
            gesture = GESTURES[feature](user, folder.resolve())
            user.wait()
            measured = longest_stall(user, gesture)
            if failures:
                sys.exit(failures[0])
            return measured

        once(Path("../small"))
        stall, seconds = np.median(repeated(partial(once, Path())), axis=0).tolist()
        return {"seconds": seconds, "megabytes": megabytes(), "stall": stall}


if __name__ == "__main__":
    print(json.dumps(figures(sys.argv[1])))

"""Retake the screenshots here, and the pictures on the first page.

Run `xvfb-run -s "-screen 0 1700x1100x24" python docs/pictures/take.py`.
"""

import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from scf_editor.gui import examples
from scf_editor.gui.application import start

_SMOOTH = Qt.TransformationMode.SmoothTransformation
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))


def main(data: Path) -> None:
    from user import User

    _application, window = start([], folder=data)
    window.set_theme("dark")
    window.resize(1360, 900)
    user = User(window)
    user.focus()
    user.until(lambda: not window.warm_up.compiling, 600)

    def take(name: str, widget: QWidget = window) -> None:
        user.wait()
        widget.grab().save(str(HERE / f"{name}.jpg"), quality=88)

    user.load(examples.taped_photo())
    take("mask")
    user.keys("F")
    user.wait()
    user.keys("Y")
    user.editor.set_options(split=float(user.editor.viewport.to_canvas((300, 0))[0]) / user.canvas.width())
    take("fill")

    user.load(examples.taped_photo())
    user.keys("V", "F7")
    user.push("Fragments")
    user.wheel((520, 215), 7)
    user.wait()
    user.move((474, 215))
    take("field")

    user.load(examples.kanizsa_triangle())
    user.session.adjust("Set σ and τ", sigma=0.05, tau=140)
    user.session.commit()
    user.wait()
    user.move((210, 306))
    take("kanizsa")
    window.study("sheet")
    take("sheet", user.dialog())
    user.dialog().reject()
    user.focus()
    user.keys("F7")

    user.load(examples.sketched_photo())
    user.keys("F2")
    user.wait()
    user.click(user.editor.groups.lines.segments[3, :2])
    take("groups")
    user.load(examples.stimulus_bench())
    user.choose(window.tasks.panel("stimulus").kind, "Gabor path")
    take("bench")

    for example in examples.EXAMPLES[3:]:
        user.load(example.make())
        picture = user.canvas.picture().scaled(480, 480, Qt.AspectRatioMode.KeepAspectRatio, _SMOOTH)
        if picture.height() == 480:  # a stimulus is square, and fills little of its page
            picture = user.canvas.picture().scaled(600, 600, mode=_SMOOTH).copy(60, 140, 480, 320)
        card = picture.copy(picture.rect().adjusted(2, 2, -2, -2)).scaled(
            480, 320, Qt.AspectRatioMode.KeepAspectRatioByExpanding, _SMOOTH
        )
        card = card.copy((card.width() - 480) // 2, (card.height() - 320) // 2, 480, 320)
        card.save(str(HERE.parents[1] / "resources" / f"{example.make.__name__}.jpg"), quality=88)
    user.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

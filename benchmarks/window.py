"""The window's delays, from a real input event to the painted frame, each beside its target.

Usage: python benchmarks/window.py SHARED [--only NAME ...]

SHARED holds `data/removal/large_1.jpg` and its mask. It needs a screen of at least 1600 x 1000, such as
`xvfb-run -s "-screen 0 1700x1100x24"`. The exit status is 1 if a target is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider
from report import Row, parser_for, print_rows

from scf_editor.document import Document
from scf_editor.edits import Edits
from scf_editor.files.documents import lines_document, read_document
from scf_editor.files.images import read_mask
from scf_editor.geometry import Keypoint, direction
from scf_editor.gui import examples, mask_operations
from scf_editor.gui.application import start
from scf_editor.gui.tasks.base import Follower
from scf_editor.lines import Lines
from scf_editor.pictures import Picture
from scf_editor.settings.document import ViewSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from user import LEFT, MIDDLE, NONE, User

LAUNCH = Path(__file__).with_name("launch.py")


def delay(user: User, act: Callable[[], object], shown: Callable[[], object] = lambda: True) -> float:
    """Milliseconds from an event until a frame is on screen that was painted when `shown` held."""
    loop = QEventLoop()

    def framed() -> None:
        if shown():
            QTimer.singleShot(0, loop.quit)  # after the frame is flushed

    user.canvas.framed.connect(framed)
    began = time.perf_counter()
    QTimer.singleShot(0, act)
    loop.exec()
    user.canvas.framed.disconnect(framed)
    return 1000 * (time.perf_counter() - began)


def p95(what: str, delays: list[float], limit: float | None) -> Row:
    return Row(what, float(np.percentile(delays, 95)), limit, "ms", f"median {np.median(delays):.1f}, n {len(delays)}")


def ring(gaps: int = 8, radius: float = 380) -> Document:
    """A circle with gaps, and a keypoint at each of their ends."""
    angles = (np.arange(gaps)[:, None] * 360 / gaps + np.array([-1, 1]) * 140 / gaps).ravel()
    rows = np.column_stack([512 + radius * direction(angles), angles + np.tile([90, -90], gaps)])
    document = Document.new("ring", Picture(np.zeros((1024, 1024), np.uint8)))
    document.edits, document.view = Edits(tuple(Keypoint(*row) for row in rows.tolist())), ViewSettings(task="field")
    return document


def photo(shared: Path, masked: bool = False) -> Document:
    document = read_document(shared / "data/removal/large_1.jpg")
    if masked:
        document.masks["hole"] = read_mask(shared / "data/removal/large_1.mask.png", document.shape)
    return document


def sixteen_on_a_photo(user: User, shared: Path) -> None:
    """At the rim of a hole in the 24 MP photo, whose pixels then count as evidence."""
    document = photo(shared, masked=True)
    document.view, document.settings = ViewSettings(task="field"), document.settings.replace(sensitivity=1)
    user.load(document)
    found = user.document.keypoints[:16]
    user.session.edit("Keep 16", Edits(tuple(found)))
    user.session.adjust("Keep 16", detect=False)
    user.session.commit()
    user.wheel(np.mean([keypoint[:2] for keypoint in found], axis=0), 4)
    user.wait()


def keypoints(user: User, shared: Path) -> Iterator[Row]:
    for name, set_up in (("drawing", lambda: user.load(ring())), ("24 MP", lambda: sixteen_on_a_photo(user, shared))):
        set_up()
        grip, delays = np.array(user.document.keypoints[0][:2]), []
        user.press(grip)
        for step in range(150):
            to = grip + (12 + step / 3) * direction(9 * step) / user.editor.viewport.zoom
            delays.append(delay(user, lambda to=to: user.move(to), lambda: user.editor.live.current))
        user.release(to)
        yield p95(f"Dragging a keypoint among {len(user.document.keypoints)}, {name}", delays, 33)


def sliders(user: User, shared: Path) -> Iterator[Row]:
    handle = user.window.windowHandle()
    for name in ("sigma", "tau"):
        user.load(ring())
        slider, delays, finals = getattr(user.window.field, name).slider, [], []
        for first in range(-60, 60, 6):
            QTest.mousePress(handle, LEFT, NONE, grip := user.handle_of(slider))
            for step in range(1, 7):
                to = grip + QPoint(2 * step * (1 if first % 60 < 30 else -1) * (1 if first < 0 else -1), 0)
                delays.append(delay(user, lambda to=to: user.move_to(to), lambda: user.editor.live.current))
            release = lambda to=to: QTest.mouseRelease(handle, LEFT, NONE, to)  # noqa: E731
            finals.append(delay(user, release, lambda: user.editor.live.finished))
        yield p95(f"Dragging {name}", delays, 50)
        yield p95(f"Releasing {name}, to full quality", finals, 300)


def canvas(user: User, shared: Path) -> Iterator[Row]:
    user.load(photo(shared))
    random, size, viewport = np.random.default_rng(0), np.array(user.document.shape[::-1]), user.editor.viewport
    brush, curves = [], []
    for _ in range(25):
        at, heading = random.uniform(0.2, 0.8, 2) * size, random.uniform(0, 360)
        brush.append(delay(user, lambda at=at: user.press(at)))
        for step in range(20):
            at = at + 40 * direction(heading + 4 * step)
            brush.append(delay(user, lambda at=at: user.move(at)))
        curves.append(delay(user, lambda at=at: user.release(at), lambda: user.editor.live.current))
        user.keys("Ctrl+Z")
        user.wait()
    yield p95("Brush, 24 MP", brush, 16)
    yield p95("Stroke released to curves shown, 24 MP", curves, 300)

    user.load(photo(shared, masked=True))
    turns = ([0.5] * 30 + [-0.5] * 30) * 2
    yield p95("Zoom, 24 MP", [delay(user, lambda turn=turn: user.wheel(size / 2, turn)) for turn in turns], 16)
    pans = []
    for _ in range(3):
        user.press(size / 2, button=MIDDLE)
        middle = user.place(size / 2)
        for step in range(1, 60):
            to = middle + QPoint(*np.rint(3 * step * direction(6 * step)).astype(int))
            pans.append(delay(user, lambda to=to: user.move_to(to)))
        QTest.mouseRelease(user.window.windowHandle(), MIDDLE, NONE, to)
        user.wheel(size / 2, 3)
    viewport.fit()
    yield p95("Pan, 24 MP", pans, 16)


def longest_stall(user: User, act: Callable[[], object]) -> tuple[float, float]:
    """In seconds: the longest that the GUI thread was kept from its events, and the time until no work was left."""
    ticks, timer = [time.perf_counter()], QTimer(user.window, timerType=Qt.TimerType.PreciseTimer, interval=1)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    act()
    user.wait()
    timer.stop()
    return float(np.diff([*ticks, time.perf_counter()]).max()), time.perf_counter() - ticks[0]


def stalls(user: User, shared: Path) -> Iterator[Row]:
    window, large = user.window, shared / "data/removal/large_1.jpg"
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "a.scf")
        jobs = {
            "open": lambda: window.storage.open(large),
            "import a mask": lambda: mask_operations.load(user.editor, large.with_suffix(".mask.png")),
            "grow it": lambda: user.keys("Ctrl+]"),
            "select an object": lambda: (user.keys("W"), user.drag((500, 500), (1500, 1500))),
            "undo": lambda: user.keys("Ctrl+Z"),
            "show the field": lambda: user.keys("F6"),
            "contact sheet": lambda: window.study("sheet"),
            "both schemes": lambda: (user.dialog().reject(), window.study("schemes")),
            "fill": lambda: (user.dialog().reject(), window.editor.filling.start()),
            "apply": window.editor.filling.apply,
            "autosave": lambda: window.recovery.timer.start(0),
            "save the project": lambda: (
                setattr(window.storage, "source", project),
                window.storage.save(),
            ),
            "undo the fill": user.session.history.undo,
        }
        user.session.history.setClean()
        for name, act in jobs.items():
            stall, seconds = longest_stall(user, act)
            yield Row(f"Longest stall, 24 MP: {name}", 1000 * stall, 50, "ms", f"done in {seconds:.2f} s")
    window.recovery.timer.setInterval(5000)
    user.focus()
    user.keys("F5", "Esc")
    user.wait()
    previews, cancels = [], []
    for pause in np.linspace(0, 0.6, 12):
        previews.append(delay(user, lambda: user.keys("F"), lambda: user.editor.filling.proposal))
        resume = time.perf_counter() + pause
        user.until(lambda resume=resume: time.perf_counter() > resume)
        if not user.editor.lanes.fill.idle:
            began = time.perf_counter()
            user.keys("Esc")
            user.until(lambda: user.editor.lanes.fill.idle)
            cancels.append(1000 * (time.perf_counter() - began))
        user.editor.filling.discard()
        user.wait()
    yield p95("Fill pressed to preview shown, 24 MP", previews, 500)
    yield p95("Cancelling that fill, to idle", cancels, 200)


def dragging(user: User, slider: QSlider, task: Follower, moves: int = 40) -> list[float]:
    """To and fro over the middle of a slider's range."""
    QTest.mousePress(user.window.windowHandle(), LEFT, NONE, grip := user.handle_of(slider))
    delays = []
    for step in range(1, moves + 1):
        to = grip + QPoint(2 * (10 - abs(step % 20 - 10)) + 3, 0)
        delays.append(delay(user, lambda to=to: user.move_to(to), lambda: task.current))
    QTest.mouseRelease(user.window.windowHandle(), LEFT, NONE, to)
    user.wait()
    return delays


def groups(user: User, shared: Path) -> Iterator[Row]:
    from groups import mosaic  # speed.py imports this file, and would count grouping's memory in every case

    for count, limit in ((500, 50), (5000, 1000)):
        for rules in ("full", "paper"):
            lines = Lines.of(mosaic(shared, count).segments)
            document = lines_document(
                "scenes", lines, tuple(lines.segments.reshape(-1, 2).max(axis=0)[::-1].astype(int) + 1)
            )
            document.settings = document.settings.setting("grouping.weights.rules", rules)
            user.load(document)
            panel = user.window.tasks.panel("group")
            scales = panel.rules["similarity"], panel.coarseness
            delays = [time for scale in scales for time in dragging(user, scale.slider, user.editor.groups, 30)]
            yield p95(f"Grouping slider, {count:,} segments, {rules} model", delays, limit)


def tasks(user: User, shared: Path) -> Iterator[Row]:
    editor, panel = user.editor, user.window.tasks.panel
    user.load(examples.sketched_photo())
    for task in editor.followers:  # the first use of each compiles or loads its kernels
        user.session.show(task=task.task)
        user.wait()
    for name, make in (("0.2 MP", examples.sketched_photo), ("24 MP", lambda: photo(shared))):
        for task, scale in ((editor.edges, panel("edges").sensitivity), (editor.sketch, panel("sketch").detail)):
            document = make()
            document.view = ViewSettings(task=task.task)
            user.load(document)
            what = f"Dragging the {task.task} task's {scale.title.text()}, {name}"
            yield p95(what, dragging(user, scale.slider, task, 8), None)
    for kind, name in (("kanizsa", "support_ratio"), ("gabor_path", "path_angle")):
        user.load(examples.stimulus_bench())
        user.choose(panel("stimulus").kind, kind.replace("_", " ").capitalize())
        yield p95(
            f"Dragging a {kind}'s {name}",
            dragging(user, panel("stimulus").controls[name].slider, editor.stimulus),
            None,
        )


def history(user: User, shared: Path) -> Iterator[Row]:
    document = photo(shared)
    document.settings = document.settings.replace(detect=False)
    user.load(document)
    random = np.random.default_rng(0)
    for _ in range(200):
        user.editor.set_options(brush_size=int(random.integers(3, 60)))
        user.drag(*random.uniform(0, document.shape[::-1], (3, 2)), steps=8)
    steps = [user.session.history.command(index).difference for index in range(user.session.history.count())]
    size = sum(len(flip.bits) for step in steps for flip in step.flips)
    yield Row(f"History of {len(steps)} strokes across 24 MP", size / 1e6, 200, "MB")


def launch(user: User, shared: Path) -> Iterator[Row]:
    for first_run in (True, False):
        times = []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as folder:
                environment = (
                    os.environ | {"XDG_DATA_HOME": folder} | ({"NUMBA_CACHE_DIR": folder} if first_run else {})
                )
                if not first_run:
                    Path(folder, "scf-editor").mkdir()
                    user.window.preferences.sync()
                    shutil.copy(user.window.preferences.fileName(), Path(folder, "scf-editor"))
                began = time.perf_counter()
                with subprocess.Popen([sys.executable, LAUNCH], stdout=subprocess.PIPE, env=environment) as child:
                    child.stdout.readline()
                    times.append(1000 * (time.perf_counter() - began))
        yield p95(f"Launch to the first page, {'with nothing compiled' if first_run else 'later runs'}", times, 1500)


@contextmanager
def opened_window(data: Path) -> Iterator[User]:
    """A user at a window whose first kernels are ready."""
    _application, window = start([], folder=data)
    window.resize(1600, 1000)
    user = User(window)
    user.focus()
    user.until(lambda: not window.warm_up.compiling and user.editor.idle, 600)
    try:
        yield user
    finally:
        user.quit()


MEASURES = {
    measure.__name__: measure for measure in (keypoints, sliders, canvas, stalls, groups, tasks, history, launch)
}

if __name__ == "__main__":
    options = parser_for(__doc__, MEASURES).parse_args()
    with tempfile.TemporaryDirectory() as data, opened_window(Path(data)) as user:
        met = print_rows(row for name in options.only for row in MEASURES[name](user, options.shared))
    sys.exit(not met)

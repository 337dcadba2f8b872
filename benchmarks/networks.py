"""The torch layer's accuracy, speed and memory; fitting sigma; and what surrounds a network's fill.

Usage: python benchmarks/networks.py SHARED [--only layer|fitting|detail|fills ...]

SHARED holds `tools/baseline.py` and `data/removal`. No published weights are used: the fills are timed with random
ones, and detail is judged with a stand-in that knows the hidden pixels. The exit status is 1 if a target is missed.
"""

import itertools
import multiprocessing
import runpy
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from report import Row, megabytes, run_parts, seconds

import scf_editor as scf
from scf_editor.fields.fitting import fit_sigma
from scf_editor.files.checkpoints import open_network
from scf_editor.geometry import resample
from scf_editor.inpainting.regions import plan_regions
from scf_editor.neural.crops import REACH, Scene, plan_crops
from scf_editor.neural.fill import fill_by_network
from scf_editor.neural.network import Kind
from scf_editor.progress import Cancelled

SOURCE, SINK = [(108, 128, 30)], [(148, 128, 150)]
GAPS, WOBBLES = (20, 100, 600), (0.01, 0.1, 1.0)
BENDS = ((0, 0), (30, -30), (60, -60), (30, 30))
"""The headings at both ends, in degrees off the chord. A wobble is σ² times the gap."""

DISCS = {
    "large_1": (0.5, 0.62, 300),
    "large_7": (0.5, 0.7, 180),
    "large_14": (0.4, 0.6, 180),
    "large_20": (0.5, 0.6, 130),
}


def once(action: Callable[[], object]) -> float:
    return seconds(action, 1)


def training_peak(steps: int) -> float:
    from scf_editor.neural import FieldLayer

    layer = FieldLayer(steps=steps)
    layer(layer.place([(64, 64, 0)], (128, 128))).sum().backward()
    return megabytes()


def layer(shared: Path) -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        few, many = (pool.apply(training_peak, (steps,)) for steps in (16, 512))
    yield Row("Peak memory, forward and backward at 128², 16 steps", few, unit="MB")
    yield Row("The same, 512 steps", many, 1.1 * few, "MB")

    from scf_editor.neural import FieldLayer

    worst = 0.0
    for sigma, bins in itertools.product((0.03, 0.158, 0.5), (36, 15)):
        module, shape, ends = FieldLayer(sigma, 70, bins=bins, learn=False), (64, 96), ([(28, 40, 30)], [(68, 36, 150)])
        field = scf.completion_field(ends[0], shape, sinks=ends[1], sigma=sigma, tau=70, scheme="paper", bins=bins)
        source, sink = module.fields(*(module.place(end, shape) for end in ends))
        for ours, theirs in ((source, field.source), (sink, field.sink), (source * sink, field.completion)):
            worst = max(worst, np.abs(ours.permute(1, 2, 0).numpy() - theirs).max() / theirs.max())
    yield Row("Largest difference from the paper scheme, over its maximum", worst, 1e-4)

    baseline = runpy.run_path(str(shared / "tools/baseline.py"))["pair_seconds"]()
    yield Row("Algorithm 1 in NumPy, two keypoints at 256² x 36", baseline, unit="s")
    module, results = FieldLayer(0.158, 70), []
    inputs = module.place(SOURCE, (256, 256)), module.place(SINK, (256, 256))
    yield Row("The layer, forward", once(lambda: results.append(module(*inputs))), baseline / 2, "s")
    yield Row("The layer, backward", once(lambda: results[0].sum().backward()), unit="s")


def bridges(sigma: float, gap: float, bend: tuple[int, int], count: int, random: np.random.Generator) -> list:
    """Walks from one keypoint that arrive at another, with tau equal to the gap.

    Stiff walks would hardly ever round a sharp bend. So they are steered along a smooth guess, and those that arrive
    are drawn again in proportion to their likelihood without the steering.
    """
    leave, arrive = np.radians(bend)
    step, spread = max(gap / 200, 0.5), sigma * np.sqrt(gap)
    t = np.linspace(0, 1, 100)
    guess = leave + (arrive - leave) * t - 3 * (leave + arrive) * t * (1 - t)
    length = gap / np.cos(guess).mean()
    drift = np.diff(np.interp(np.arange(0, 1.6 * length, step), t * length, guess)).astype(np.float32)
    walks, log_weights = [], []
    while len(walks) < 3 * count:
        turns = drift + np.float32(sigma * np.sqrt(step)) * random.standard_normal((1000, len(drift)), np.float32)
        headings = np.float32(leave) + turns.cumsum(axis=1) - turns / 2
        x, y = step * np.cos(headings).cumsum(axis=1), step * np.sin(headings).cumsum(axis=1)
        last = np.arange(len(x)), np.hypot(x - gap, y).argmin(axis=1)
        near = np.hypot(x[last] - gap, y[last]) < max(0.06 * spread * gap, step / 2)
        for i in np.flatnonzero(near & (np.abs(headings[last] - arrive) < 0.2 * spread)):
            n = last[1][i] + 1
            walks.append(np.vstack([(0, 0), np.column_stack([x[i, :n], y[i, :n]])]))
            log_weights.append((drift[:n] / 2 - turns[i, :n]) @ drift[:n] / (sigma**2 * step) - n * step / gap)
    return [walks[i] for i in np.argsort(-(log_weights + random.gumbel(size=len(walks))))[:count]]


def fitting(shared: Path) -> Iterator[Row]:
    random = np.random.default_rng(2)
    errors, times = [], []
    for gap, wobble, bend in itertools.product(GAPS, WOBBLES, BENDS):
        sigma = np.sqrt(wobble / gap)
        walks = bridges(sigma, gap, bend, 40, random)
        sparse = [resample(walk, 33) for walk in walks]
        start = time.perf_counter()
        errors.append([abs(fit_sigma(some) / sigma - 1) for some in (walks, sparse, walks[:10], walks[:1])])
        times.append((time.perf_counter() - start) / 4)
    cases = {"40 walks": 15, "40 walks, 33 points each": None, "10 walks": None, "one walk": None}
    for (what, limit), column in zip(cases.items(), 100 * np.array(errors).T, strict=True):
        note = f"median {np.median(column):.1f}%; {(column <= 15).sum()} of {len(column)} scenes within 15%"
        yield Row(f"Fitted sigma's worst error, {what}", column.max(), limit, "%", note)
    yield Row("Median time of a fit", np.median(times), unit="s")


class Oracle:
    """In place of a network: the hidden pixels themselves, at its scale."""

    kind = Kind.INPAINTING

    def __init__(self, photo: np.ndarray, hole: np.ndarray) -> None:
        (crop,) = plan_crops(plan_regions(hole, lambda: None)[0], REACH[self.kind], hole.shape, lambda: None)
        self.scene = Scene.cut(photo, np.zeros_like(hole), crop.box, crop.step, lambda: None)

    def paint(self, *inputs: object) -> np.ndarray:
        return self.scene.as_rgb(self.scene.values)


def detail(shared: Path) -> Iterator[Row]:
    for name, (x, y, radius) in DISCS.items():
        photo = cv2.imread(str(shared / f"data/removal/{name}.jpg"), cv2.IMREAD_COLOR_RGB)
        height, width = photo.shape[:2]
        hole = cv2.circle(np.zeros((height, width), np.uint8), (int(x * width), int(y * height)), radius, 1, -1) > 0
        oracle = Oracle(photo, hole)
        box, step = oracle.scene.box.slices, oracle.scene.step
        fills = (fill_by_network(photo, hole, [], oracle, preview=preview) for preview in (True, False))
        truth, enlarged, restored = (picture[box].astype(np.float32) for picture in (photo, *fills))
        fine = [(a - cv2.GaussianBlur(a, (0, 0), 1.5))[hole[box]].std() for a in (truth, enlarged, restored)]
        drift = cv2.GaussianBlur(restored - truth, (0, 0), step)[hole[box]].std()
        note = f"enlarged only: {100 * fine[1] / fine[0]:.0f}%; error at the network's scale: {drift:.1f} of 255"
        yield Row(f"Fine contrast restored in {name}, {step} px to a cell", 100 * fine[2] / fine[0], None, "%", note)


def longest_stall(action: Callable[[], object]) -> float:
    """The longest that this thread waits, in ms, while another does something."""
    worker, longest = threading.Thread(target=action), 0.0
    worker.start()
    while worker.is_alive():
        longest = max(longest, once(lambda: time.sleep(0.001)))
    return 1000 * longest


def fills(shared: Path) -> Iterator[Row]:
    import torch

    from scf_editor.neural.generators import weight_shapes

    state = {f"{name}.weight": 0.02 * torch.randn(shape) for name, shape in weight_shapes(Kind.INPAINTING).items()}
    with tempfile.TemporaryDirectory() as folder:
        torch.save({"generator": state | {"decoder.7.bias": torch.zeros(3)}}, path := Path(folder, "random.pth"))
        start = time.perf_counter()
        with open_network(path, isolated=True) as network:
            yield Row("Starting the child process", time.perf_counter() - start, unit="s")
            for name in ("small_1.png", "large_1.jpg"):
                photo = cv2.imread(str(file := shared / "data/removal" / name), cv2.IMREAD_COLOR_RGB)
                hole = cv2.imread(str(file.with_suffix(".mask.png")), cv2.IMREAD_GRAYSCALE) > 127
                scf.inpaint(photo, hole)
                spent = once(lambda: scf.inpaint(photo, hole, model=network))  # noqa: B023
                yield Row(f"EdgeConnect's fill of {name}, {hole.shape[1]} x {hole.shape[0]}", spent, unit="s")
            network.close()
            stamps = []

            def watched() -> None:
                scf.inpaint(photo, hole, guides=None, model=network, progress=lambda _: stamps.append(time.monotonic()))

            yield Row("Longest wait of another thread, restart included", longest_stall(watched), 100, "ms")
            yield Row("Longest time between progress reports", 1000 * np.diff(stamps).max(), 100, "ms")

            def cancel(share: float) -> None:
                stamps.append(time.monotonic())
                if share > 0.3:
                    raise Cancelled

            with suppress(Cancelled):
                scf.inpaint(photo[::-1], hole, guides=None, model=network, progress=cancel)
            yield Row("From a cancel during a pass to the return", 1000 * (time.monotonic() - stamps[-1]), 100, "ms")


# Memory comes first, because a child process inherits its parent's peak.
PARTS = {part.__name__: part for part in (layer, fitting, detail, fills)}

if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

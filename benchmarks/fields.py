"""The fields' accuracy, speed and memory, each beside its target.

Usage: python benchmarks/fields.py SHARED [--only accuracy|speed]

SHARED holds `tools/baseline.py` and `data/reference/two_points.npz`. The exit status is 1 if a target is missed.
"""

import itertools
import multiprocessing
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from report import Row, megabytes, run_parts
from scipy.ndimage import gaussian_filter

import scf_editor as scf
from scf_editor.geometry import angle_of, direction, resample

SHAPE, SIGMA, TAU = (256, 256), 0.158, 70
PAIR = np.array([(108, 128, 30), (148, 128, 150)], float)


def paper_against_reference(shared: Path) -> Iterator[Row]:
    field = scf.completion_field(PAIR[:1], SHAPE, sinks=PAIR[1:], sigma=0.025**0.5, tau=TAU, scheme="paper")
    ours = {"source": field.source.sum(axis=2), "sink": field.sink.sum(axis=2), "completion": field.density}
    ours["completion_window"] = field.completion[112:144, 100:156]
    with np.load(shared / "data/reference/two_points.npz") as reference:
        worst = max(np.abs(array - reference[name]).max() / reference[name].max() for name, array in ours.items())
    yield Row("Paper scheme against the authors' arrays, of each maximum", worst, 1e-4)


def rotation() -> Iterator[Row]:
    """Straight, arched and S-shaped pairs, 20 to 80 px apart, turned about a point between pixels."""
    for sigma in (0.05, 0.1, 0.2, 0.3):
        spreads = []
        for gap, (leave, arrive) in itertools.product((20, 40, 80), ((0, 0), (1, -1), (0.4, 0.4))):
            bend = np.degrees(min(sigma * gap**0.5, 0.7))
            figures = []
            for angle in np.arange(0, 360, 15.7):
                ends = np.array([191.3, 191.6]) + np.outer((-gap / 2, gap / 2), direction(angle))
                pair = np.column_stack([ends, (angle + leave * bend, angle + 180 + arrive * bend)])
                field = scf.completion_field(pair, (384, 384), sigma=sigma, tau=TAU)
                figures.append((field.affinities[0, 1], field.density.sum(dtype=float)))
            spreads.append(100 * np.ptp(figures, axis=0) / np.mean(figures, axis=0))
        affinity, mass = np.max(spreads, axis=0)
        yield Row(f"Turning a pair, sigma {sigma}: range of affinity", affinity, 3, "%")
        yield Row(f"Turning a pair, sigma {sigma}: range of total mass", mass, 3, "%")


def total_variation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.abs(a / a.sum(dtype=float) - b / b.sum(dtype=float)).sum() / 2)


def against_walks() -> Iterator[Row]:
    cases = (0.05, 20, 0), (0.05, 20, 25), (0.05, 70, 33), (0.1, 70, 0), (SIGMA, 70, 30), (0.3, 20, 45), (0.3, 70, 200)
    for sigma, tau, angle in cases:
        start = (*((127.3, 128.2) - 60 * direction(angle)), angle)
        fields = [scf.completion_field([start], SHAPE, sigma=sigma, tau=tau).source]
        fields += [scf.simulate_source_field(start, SHAPE, sigma=sigma, tau=tau, count=10**6, seed=s) for s in (0, 1)]
        solved, walked, again = (gaussian_filter(field, (2, 2, 0)) for field in fields)
        # Two samples differ by √2 times the error of one.
        note = f"sampling noise {total_variation(walked, again) / 2**0.5:.3f}"
        note += f"; summed over θ {total_variation(solved.sum(axis=2), walked.sum(axis=2)):.3f}"
        what = f"Total variation from 10⁶ walks, sigma {sigma}, tau {tau}, {angle}°"
        yield Row(what, total_variation(solved, walked), 0.04, note=note)


def scattered_pairs(count: int, side: int, seed: int = 0) -> np.ndarray:
    """`count` keypoints in pairs that face each other, give or take 30°, across gaps of 10 to 40 px."""
    random = np.random.default_rng(seed)
    centres, angles = random.uniform(25, side - 25, (count // 2, 2)), random.uniform(0, 360, count // 2)
    half = random.uniform(5, 20, (count // 2, 1)) * direction(angles)
    headings = np.concatenate([angles, angles + 180]) + random.uniform(-30, 30, count)
    return np.column_stack([np.vstack([centres - half, centres + half]), headings])


def scale() -> Iterator[Row]:
    worst = 0.0
    for seed in range(20):
        keypoints = scattered_pairs(8, 256, seed)
        small, large = (
            {curve.keypoints: resample(curve.points / zoom, 50) for curve in field.curves}
            for zoom in (1, 8)
            for field in [scf.completion_field(keypoints * (zoom, zoom, 1), (256 * zoom, 256 * zoom))]
        )
        for pair in small.keys() | large.keys():
            apart = np.hypot(*(small[pair] - large[pair]).T).max() if pair in small and pair in large else np.inf
            worst = max(worst, apart / np.hypot(*(keypoints[pair[0], :2] - keypoints[pair[1], :2])))
    yield Row("Curves of 20 scenes at 1x and 8x: distance, of the gap", 100 * worst, 1, "%")


def closing() -> Iterator[Row]:
    """Figure 5: back-to-back keypoints on a circle and midway along a polygon's sides; then a Kanizsa figure."""
    wrong = cases = 0
    for sides, radius, start in itertools.product((3, 4), (20, 50, 100), range(0, 120, 13)):
        bearings = start + np.arange(sides) * 360 / sides
        places = 128 + radius * direction(bearings)
        onward = angle_of(np.roll(places, -1, axis=0) - places)
        for ahead, behind in ((bearings + 90, bearings - 90), (onward, np.roll(onward, 1) + 180)):
            keypoints = np.column_stack([np.tile(places, (2, 1)), np.concatenate([ahead, behind])])
            joined = {curve.keypoints for curve in scf.completion_field(keypoints, SHAPE).curves}
            wrong += joined != {(i, sides + (i + 1) % sides) for i in range(sides)}
            cases += 1
    yield Row(f"Circles, squares and triangles that fail to close, of {cases}", wrong, 0)


def milliseconds(action: Callable[[int], object], repeats: int) -> tuple[float, float]:
    """The best and the median time of an action, which is given another number at each call."""
    times = []
    for number in range(repeats + 1):
        start = time.perf_counter()
        action(number)
        times.append(1000 * (time.perf_counter() - start))
    return min(times[1:]), float(np.median(times[1:]))


def draw(keypoints: np.ndarray, shape: tuple[int, int], **settings: object) -> tuple[np.ndarray, np.ndarray]:
    field = scf.completion_field(keypoints, shape, **settings)
    return field.density, field.theta_star


def peak_megabytes() -> float:
    draw(scattered_pairs(200, 1024), (1024, 1024), sigma=SIGMA, tau=TAU)
    return megabytes()


def memory() -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield Row("Peak memory of a process that draws 200 keypoints at 1024²", pool.apply(peak_megabytes), 500, "MB")


def speed(shared: Path) -> Iterator[Row]:
    pair_seconds = runpy.run_path(str(shared / "tools/baseline.py"))["pair_seconds"]
    baseline = 1000 * min(pair_seconds() for _ in range(3))
    yield Row("Algorithm 1 in NumPy, two keypoints at 256² x 36", baseline, unit="ms")
    nudge = np.array([(0, 0, 0), (0.11, 0.07, 0.1)])
    for what, action, repeats, factor in (
        ("moving a keypoint", lambda i: draw(PAIR + i * nudge, SHAPE, sigma=SIGMA, tau=TAU), 100, 5000),
        ("changing sigma", lambda i: draw(PAIR, SHAPE, sigma=0.05 + i / 160, tau=TAU), 40, 500),
        ("changing tau", lambda i: draw(PAIR, SHAPE, sigma=SIGMA, tau=20 + 3 * i), 40, 500),
        ("a paper-scheme run", lambda _: draw(PAIR, SHAPE, sigma=SIGMA, tau=TAU, scheme="paper"), 10, 50),
    ):
        best, median = milliseconds(action, repeats)
        note = f"{baseline / median:,.0f} times the baseline's speed; best {best:.3g} ms"
        yield Row(f"Density and θ* after {what}", median, baseline / factor, "ms", note)

    for walk in ({}, {"sigma": SIGMA, "tau": TAU}):
        name = f"sigma {SIGMA}, tau {TAU}" if walk else "default walk"
        for count, side, limit in (
            (8, 256, 16),
            (50, 1024, None),
            (100, 1024, None),
            (200, 1024, 150),
            (400, 1024, None),
        ):
            best, median = milliseconds(lambda _, n=count, s=side, w=walk: draw(scattered_pairs(n, s), (s, s), **w), 7)
            note = f"best {best:.3g} ms, {best / count:.2f} ms a keypoint"
            yield Row(f"{count} keypoints at {side}², {name}", median, limit, "ms", note)
    best, median = milliseconds(lambda _: draw(scattered_pairs(1800, 3072), (3072, 3072)), 2)
    note = f"best {best:.3g} ms, {best / 1800:.2f} ms a keypoint"
    yield Row("1,800 keypoints at 3072², default walk", median, unit="ms", note=note)
    scene = scattered_pairs(200, 1024)
    best, median = milliseconds(lambda i: draw(scene * (1 + i * 1e-4), (1024, 1024)), 7)
    yield Row("200 keypoints at 1024², with a new table", median, 150, "ms", f"best {best:.3g} ms")


# Memory comes first, because a child process inherits its parent's peak.
PARTS = {
    "speed": lambda shared: itertools.chain(memory(), speed(shared)),
    "accuracy": lambda shared: itertools.chain(
        paper_against_reference(shared), rotation(), against_walks(), scale(), closing()
    ),
}

if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

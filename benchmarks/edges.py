"""Edges in noise: quality and speed beside tuned Canny, with and without a denoiser.

Usage: python benchmarks/edges.py SHARED [--only photos|peers|letters|noise|speed ...] [--halves FOLDER]

SHARED holds `tools/score.py` and `data/holes`. The shipped models were fitted on those photos. For figures on photos
that a model never saw, give the FOLDER that `fit_edges.py --halves` wrote. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np
from edge_cases import NOISE_KINDS, is_enclosed, noisy_letter, pure_noise
from peers import canny
from report import Row, parser_for, print_rows, yardstick
from skimage.restoration import denoise_tv_chambolle

from scf_editor.edges import detection
from scf_editor.edges.detection import EdgeEvidence, detect_edges, measure_edges, trace_edges
from scf_editor.edges.volumes import network_in
from scf_editor.settings.edges import EdgeSettings

TARGETS = {0.39: 0.42, 0.79: 0.33}
UNSEEN_LETTERS = "ABEKORSW"  # the fitting has none of these capitals


def denoised_canny(image: np.ndarray, weight: float, sigma: float, quantile: float) -> np.ndarray:
    return canny(255 * denoise_tv_chambolle(np.float32(image) / 255, weight), sigma, quantile)


PEERS = {
    "Canny": {0.39: partial(canny, sigma=3.5, quantile=0.955), 0.79: partial(canny, sigma=5, quantile=0.96)},
    "Total variation, then Canny": {
        0.39: partial(denoised_canny, weight=0.55, sigma=2.5, quantile=0.955),
        0.79: partial(denoised_canny, weight=0.5, sigma=4, quantile=0.965),
    },
}
"""For each noise level, settings from a grid search on a third of the same photos."""


@cache
def noisy_photos(shared: Path, level: float) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        yardstick(shared)["noisy"](shared / "data/holes", folder, level)
        return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(Path(folder).glob("*.png"))]


def f_row(shared: Path, what: str, maps: list[np.ndarray], least: float | None = None) -> Row:
    truths = (truth for *_, truth in yardstick(shared)["photos"](shared / "data/holes"))
    score = yardstick(shared)["boundary_score"]((m, t, np.ones_like(m)) for m, t in zip(maps, truths, strict=True))
    return Row(what, score["f"], least, note=f"precision {score['precision']}, recall {score['recall']}", at_least=True)


def unseen(image: np.ndarray, index: int, halves: Path) -> EdgeEvidence:
    """As `measure_edges`, with the models that were fitted on the other half of the photos."""
    with mock.patch.object(detection, "shipped_network", partial(network_in, np.load(halves / f"{1 - index % 2}.npz"))):
        return measure_edges(image)


def photos(options: argparse.Namespace) -> Iterator[Row]:
    for level, target in TARGETS.items():
        without, complete = [], []
        for index, image in enumerate(noisy_photos(options.shared, level)):
            evidence = unseen(image, index, options.halves) if options.halves else measure_edges(image)
            without.append(trace_edges(evidence, EdgeSettings(completion=False)).edges())
            complete.append(trace_edges(evidence).edges())
        yield (row := f_row(options.shared, f"F at noise {level}", complete, target))
        yield (plain := f_row(options.shared, "  without completion", without))
        yield Row("  gain from completion", row.figure - plain.figure, 0.001, at_least=True)


def peers(options: argparse.Namespace) -> Iterator[Row]:
    for name, tuned in PEERS.items():
        for level, detect in tuned.items():
            maps = [detect(image) for image in noisy_photos(options.shared, level)]
            yield f_row(options.shared, f"{name}: F at noise {level}", maps)


def letters(_: argparse.Namespace) -> Iterator[Row]:
    random = np.random.default_rng(7)
    for contrast in (0.3, 0.2, 0.15, 0.1):
        cases = [noisy_letter(character, contrast, random) for character in UNSEEN_LETTERS * 5]
        found = [(measure_edges(image), mask) for image, mask in cases]
        complete, without = (
            100 * np.mean([is_enclosed(trace_edges(evidence, settings).edges(), mask) for evidence, mask in found])
            for settings in (EdgeSettings(), EdgeSettings(completion=False))
        )
        plain = 100 * np.mean([is_enclosed(PEERS["Canny"][0.79](image), mask) for image, mask in cases])
        note = f"without completion {without:.0f}%, Canny {plain:.0f}%"
        yield Row(
            f"Letters of contrast {contrast} with closed outlines",
            complete,
            85 if contrast >= 0.2 else None,
            "%",
            note,
            True,
        )


def noise(_: argparse.Namespace) -> Iterator[Row]:
    random, shapes = np.random.default_rng(8), ((16, 16), (40, 64), (128, 128, 3), (321, 481))
    for kind in NOISE_KINDS:
        # Blurred noise that is clipped as well is a pattern of black and white patches, with true edges.
        levels = (0.004, 0.03, 0.1, 0.2) if kind == "blurred" else (0.004, 0.03, 0.1, 0.39, 0.79, 2)
        images = [pure_noise(random, kind, shape, level) for shape in shapes for level in levels]
        marked = [100 * detect_edges(image).mean() for image in images]
        yield Row(
            f"Pure noise, {kind}: most marked in {len(images)} images",
            max(marked),
            0.2,
            "%",
            f"mean {np.mean(marked):.2g}%",
        )


def seconds(detect: Callable[[np.ndarray], Any], images: list[np.ndarray]) -> float:
    times = []
    for image in images:
        start = time.perf_counter()
        detect(image)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def speed(options: argparse.Namespace) -> Iterator[Row]:
    noisy = noisy_photos(options.shared, 0.39)
    colour = [photo[..., ::-1] for _, photo, _, _ in yardstick(options.shared)["photos"](options.shared / "data/holes")]
    detect_edges(noisy[0])
    for what, images in (
        ("noise 0.39", noisy),
        ("noise 0.79", noisy_photos(options.shared, 0.79)),
        ("clean colour", colour),
    ):
        yield Row(f"481 x 321, {what}", 1e3 * seconds(detect_edges, images[:15]), 300, "ms")
    yield Row(
        "  another sensitivity, noise 0.39", 1e3 * seconds(trace_edges, [*map(measure_edges, noisy[:15])]), unit="ms"
    )
    for name, tuned in PEERS.items():
        yield Row(f"  {name}, noise 0.39", 1e3 * seconds(tuned[0.39], noisy[:15]), unit="ms")
    wide = [image for image in noisy if image.shape == (321, 481)]
    for across in (3, 6, 13):
        mosaic = np.block(
            [[wide[(row * across + i) % len(wide)] for i in range(across)] for row in range(min(across, 12))]
        )
        taken = seconds(detect_edges, [mosaic])
        what = f"A mosaic of {mosaic.size / 1e6:.1f} MP, noise 0.39"
        yield Row(what, taken, 0.3 * mosaic.size / wide[0].size, "s", f"{taken / mosaic.size * 1e6:.2f} s per MP")
    yield Row("  Canny on the same", seconds(PEERS["Canny"][0.39], [mosaic]), unit="s")


def main() -> int:
    parts = {part.__name__: part for part in (speed, photos, peers, letters, noise)}
    parser = parser_for(__doc__, parts)
    parser.add_argument("--halves", type=Path)
    options = parser.parse_args()
    return int(not print_rows(row for name in options.only for row in parts[name](options)))


if __name__ == "__main__":
    sys.exit(main())

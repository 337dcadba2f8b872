"""The fill's quality, speed and memory beside its peers', and the quality of the completed curves.

Usage: python benchmarks/fills.py SHARED [--only holes|curves|guides|large|response ...] [--no-peers]

SHARED holds `tools/score.py`, `data/holes` and `data/removal`. `holes` needs the `benchmarks` extra. Peers are run if
they are installed (see peers.py). The exit status is 1 if a target is missed.
"""

import json
import multiprocessing
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from peers import MARGIN, Fill, fill_near_hole, installed_peers
from report import Row, megabytes, parser_for, print_rows, yardstick
from scipy.stats import ttest_rel
from training_cases import read_photo

import scf_editor as scf
from scf_editor.inpainting import fill_holes

GUIDED, UNGUIDED = "SCF Editor", "SCF Editor, no guides"
MEASURES = {"PSNR": 1, "SSIM": 1, "l1": -1, "l2": -1, "distance": -1}
"""Each measure, and the sign of a change for the better."""

SUBSETS = {"all": np.s_[:], "held-out": np.s_[1::2]}
"""The scorer and the fill's settings were fitted on the even-numbered photos."""

BLANK = (255, 0, 255)


Report = Iterator[Row | str]


def read_case(path: Path) -> tuple[np.ndarray, np.ndarray]:
    hole = cv2.imread(str(path.with_suffix(".mask.png")), cv2.IMREAD_GRAYSCALE) > 127
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), hole


def blanked(photo: np.ndarray, hole: np.ndarray) -> np.ndarray:
    return np.where(hole[..., None], np.uint8(BLANK), photo)


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(*arguments), time.perf_counter() - start


def median_seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    action()
    return float(np.median([timed(action)[1] for _ in range(repeats)]))


def measures(photo: np.ndarray, hole: np.ndarray, results: list[np.ndarray], features: Callable) -> Iterator[list]:
    """MEASURES of each result inside the hole. l1 and l2 are the mean absolute and squared errors, with white at 1."""
    from skimage.metrics import structural_similarity

    truth = features(photo[..., ::-1])
    weights = [cv2.resize(np.float32(hole), t.shape[:0:-1], interpolation=cv2.INTER_AREA) for t in truth]
    for result in results:
        result = np.where(hole[..., None], result, photo)
        error = (result[hole].astype(float) - photo[hole]) / 255
        ssim = structural_similarity(photo, result, channel_axis=2, full=True)[1][hole].mean()
        layers = zip(truth, features(result[..., ::-1]), weights, strict=True)
        distance = np.mean([np.average(((t - r) ** 2).sum(axis=0), weights=w) for t, r, w in layers])
        yield [-10 * np.log10(np.mean(error**2)), ssim, np.abs(error).mean(), np.mean(error**2), distance]


def holes(shared: Path, peers: dict[str, Fill]) -> Report:
    fills = {GUIDED: scf.inpaint, UNGUIDED: partial(scf.inpaint, guides=None), **peers}
    cases = [read_case(path) for path in sorted((shared / "data/holes").glob("*.jpg"))]
    scf.inpaint(*cases[0])
    # The fills take turns on each photo, so that a change in the machine's load hits all alike.
    runs = [[timed(fill, blanked(photo, hole), hole) for fill in fills.values()] for photo, hole in cases]
    seconds = dict(zip(fills, np.median([[run[1] for run in row] for row in runs], axis=0), strict=True))
    features = yardstick(shared)["feature_extractor"]()
    rows = [list(measures(*case, [run[0] for run in row], features)) for case, row in zip(cases, runs, strict=True)]
    scores = dict(zip(fills, np.swapaxes(rows, 0, 1), strict=True))

    for subset, photos in SUBSETS.items():
        yield f"\n{f'Means over {subset} photos':<26}" + "".join(f"{name:>10}" for name in [*MEASURES, "median s"])
        for name in fills:
            yield f"{name:<26}" + "".join(f"{x:>10.4f}" for x in [*scores[name][photos].mean(axis=0), seconds[name]])
    yield f"\nPaired t-tests over all photos, {len(cases) - 1} degrees of freedom; t > 0 favours {GUIDED}"
    for name in list(fills)[1:]:
        tests = zip(MEASURES.items(), *ttest_rel(scores[GUIDED], scores[name]), strict=True)
        yield f"{name:<26}" + "".join(f"  {what} t {sign * t:4.1f} p {p:.0e}" for (what, sign), t, p in tests)
    yield ""

    psnr, ssim, _, _, distance = scores[GUIDED].mean(axis=0)
    yield Row("Distance", distance, 0.33)
    yield Row("SSIM", ssim, 0.418, at_least=True)
    yield Row("PSNR", psnr, 17.61, at_least=True)
    _, ssim_gain, _, _, distance_gain = ((scores[GUIDED] - scores[UNGUIDED]) * list(MEASURES.values())).T
    yield Row("Photos where guides beat no guides, by SSIM, %", 100 * np.mean(ssim_gain > 0), 70, at_least=True)
    yield Row("  of the held-out photos, %", 100 * np.mean(ssim_gain[SUBSETS["held-out"]] > 0))
    yield Row("Mean gain from guides in SSIM", ssim_gain.mean(), 0, at_least=True)
    yield Row("Mean gain from guides in distance", distance_gain.mean(), 0, at_least=True)
    if "Resynthesizer" in peers:
        yield Row("Median time over Resynthesizer's", seconds[GUIDED] / seconds["Resynthesizer"], 0.5)


def new_holes(shared: Path, _: dict[str, Fill]) -> Report:
    """Thirty photos tell a rate only roughly, so each held-out one gets four more sets of strokes across outlines."""
    random, features, gains = np.random.default_rng(5), yardstick(shared)["feature_extractor"](), []
    for path in sorted((shared / "data/holes").glob("*.jpg"))[SUBSETS["held-out"]]:
        photo, _mask, outline = read_photo(path)
        for _round in range(4):
            strokes = np.zeros(outline.shape, np.uint8)
            for _stroke in range(3):
                centre, angle = random.choice(np.argwhere(outline == 1)[:, ::-1]), random.uniform(0, np.pi)
                half = random.uniform(8, 25) * np.array([np.cos(angle), np.sin(angle)])
                cv2.line(strokes, *np.array([centre - half, centre + half], int), 1, int(random.uniform(24, 46)))
            results = [scf.inpaint(blanked(photo, strokes > 0), strokes, guides=guides) for guides in ("auto", None)]
            guided, unguided = measures(photo, strokes > 0, results, features)
            gains.append(guided[1] - unguided[1])
    yield Row(f"{len(gains)} new held-out masks: guides win, %", 100 * np.mean(np.array(gains) > 0), 70, at_least=True)
    yield Row("  mean gain in SSIM", np.mean(gains), 0, at_least=True)


def curves(shared: Path, _: dict[str, Fill]) -> Report:
    paths = sorted((shared / "data/holes").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as out:
        for path in paths:
            photo, hole = read_case(path)
            found = [{"points": curve.points.tolist()} for curve in scf.complete(blanked(photo, hole), hole)]
            Path(out, f"{path.stem}.json").write_text(json.dumps({"curves": found}))
        for subset, photos in SUBSETS.items():
            (cases := Path(out, subset)).mkdir()
            for file in (file for path in paths[photos] for file in path.parent.glob(f"{path.stem}.*")):
                (cases / file.name).symlink_to(file.resolve())
            score = yardstick(shared)["curves"](cases, out)
            what = f"Curves in {subset} photos: precision {score['precision']}, recall {score['recall']}, F"
            yield Row(what, score["f"], 0.33, at_least=True)


def guides(_shared: Path, _: dict[str, Fill]) -> Report:
    """Red grain above a drawn guide and blue stripes below it: how far off is the worst pixel of the wrong colour?"""
    along = np.linspace(0, 1, 60)
    shapes = {
        "straight": np.array([(0.3, 0.42), (0.7, 0.58)]),
        "curved": np.column_stack([0.3 + 0.4 * along, 0.5 - 0.11 * np.sin(2 * np.pi * along)]),
        "cornered": np.array([(0.3, 0.5), (0.5, 0.33), (0.7, 0.5)]),
    }
    for name, shape in shapes.items():
        misses = [0.0]
        for seed, size in enumerate((200, 200, 400, 400, 800, 1600)):
            points, (y, x) = shape * size - 0.4, np.mgrid[:size, :size]
            upper = y < np.interp(x, *points.T)
            grain = np.random.default_rng(seed).normal(0, 1, (size, size, 1))
            stripes = 20 * np.sin(x / 1.5)[..., None] + (60, 130, 190) + 4 * grain
            photo = np.where(upper[..., None], 12 * grain + (190, 80, 50), stripes).clip(0, 255).astype(np.uint8)
            hole = (np.abs(x + 0.5 - size / 2) < 0.2 * size) & (np.abs(y - size / 2) < 0.23 * size)
            filled = scf.inpaint(blanked(photo, hole), hole, guides=[points], seed=seed)
            line = np.float32([*points, *points[::-1]])
            wrong = np.argwhere((filled[..., 0] > filled[..., 2]) != upper)[:, ::-1].astype(float)
            misses += [abs(cv2.pointPolygonTest(line, tuple(point), True)) for point in wrong]
        yield Row(f"Boundary from a {name} guide, holes 80 to 640 px wide, worst px", max(misses), 1.5)


def peak_gigabytes(path: Path) -> float:
    scf.inpaint(*read_case(path))
    return megabytes() / 1000


def large(shared: Path, peers: dict[str, Fill]) -> Report:
    path = shared / "data/removal/large_1.jpg"
    photo, hole = read_case(path)
    seconds = median_seconds(lambda: scf.inpaint(photo, hole), 3)
    yield Row("24 MP: guides and fill, s", seconds)
    if "PyPatchMatch" in peers:
        theirs = timed(fill_near_hole, peers["PyPatchMatch"], photo, hole)[1]
        yield Row(f"  over PyPatchMatch's {theirs:.1f} s on the hole + {MARGIN} px", seconds / theirs, 0.2)
    yield Row("24 MP: keypoints and curves, s", median_seconds(lambda: scf.complete(photo, hole)), 0.2)
    preview = median_seconds(lambda: fill_holes(photo, hole, scf.complete(photo, hole), preview=True))
    yield Row("24 MP: guides and first preview, s", preview, 0.5)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield Row("24 MP: peak memory of a process that fills it, GB", pool.apply(peak_gigabytes, [path]), 1.5)


def longest_waits(photo: np.ndarray, hole: np.ndarray) -> list[float]:
    """During one fill, in ms: the longest time between progress reports, and that another thread waited to run."""
    reports, ticks = [time.perf_counter()], []
    fill = partial(scf.inpaint, photo, hole, progress=lambda _: reports.append(time.perf_counter()))
    (worker := threading.Thread(target=fill)).start()
    while worker.is_alive():
        ticks.append(time.perf_counter())
        time.sleep(0.001)
    return [1000 * np.diff(times).max() for times in (reports, ticks)]


def response(shared: Path, _: dict[str, Fill]) -> Report:
    cases = [read_case(path) for path in sorted((shared / "data/removal").glob("large_*.jpg"))]
    # The best of a few runs, because any other process can lengthen one wait.
    report, tick = np.max([np.min([longest_waits(*case) for _ in range(3)], axis=0) for case in cases], axis=0)
    yield Row("Large photos: longest time between progress reports, ms", report, 100)
    yield Row("Large photos: longest wait of another Python thread, ms", tick, 20)


def main() -> int:
    # `large` comes before torch is loaded, because a child process inherits its parent's peak memory.
    parts = {part.__name__: part for part in (large, response, guides, curves, holes, new_holes)}
    parser = parser_for(__doc__, parts)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    peers = {} if arguments.no_peers else installed_peers()
    chosen = (parts[name](arguments.shared, peers) for name in parts if name in arguments.only)
    return int(not print_rows(row for rows in chosen for row in rows))


if __name__ == "__main__":
    sys.exit(main())

"""The peers of speed.py, in the form of speed_functions.py. With --once, each is a script from files to a file."""

import json
import runpy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import peers
from report import megabytes, print_figures

Work = Callable[[], np.ndarray | None]


def algorithm_1(folder: Path) -> Work:
    """32 of a pair's 512 steps, which all cost the same."""
    step = runpy.run_path(str(folder / "../shared/tools/baseline.py"))["algorithm_1"]
    return lambda: cv2.convertScaleAbs(step((256, 256), (108, 128, 30), 0.158, 70, 32).sum(axis=2))


def _fill(fill: peers.Fill, folder: Path) -> Work:
    photo, hole = cv2.imread(folder / "photo.jpg"), cv2.imread(folder / "photo.mask.png", cv2.IMREAD_GRAYSCALE) > 127
    return partial(peers.fill_near_hole, fill, photo, hole)


pypatchmatch, resynthesizer = partial(_fill, peers.pypatchmatch), partial(_fill, peers.resynthesizer)


def canny(folder: Path) -> Work:
    image = cv2.imread(folder / "edges.png", cv2.IMREAD_GRAYSCALE)
    return lambda: np.uint8(255) * peers.canny(image, sigma=3.5, quantile=0.955)


def linkage(folder: Path) -> Work:
    segments = np.array(json.loads((folder / "segments.json").read_text())["segments"])
    return partial(peers.average_linkage, segments)


def stimupy(folder: Path) -> Work:
    patches = np.load(folder / "patches.npy")
    return lambda: cv2.convertScaleAbs(peers.stimupy_patches(patches, (1024, 1024)) + 1, alpha=127)


def imwrite(folder: Path) -> Work:
    photo = cv2.imread(folder / "photo.jpg")
    return lambda: cv2.imwrite("out/copy.png", photo) and None


def once(name: str) -> None:
    work, began = globals()[name](Path()), time.perf_counter()
    result = work()
    print(json.dumps({"seconds": time.perf_counter() - began, "megabytes": megabytes()}))
    if result is not None and result.ndim == 1:
        Path("out/labels.json").write_text(json.dumps(result.tolist()))
    elif result is not None:
        cv2.imwrite("out/result.jpg" if result.ndim == 3 else "out/result.png", result)


if __name__ == "__main__":
    once(sys.argv[1]) if "--once" in sys.argv else print_figures(globals()[sys.argv[1]])

"""The figures of docs/sketches.md.

python benchmarks/sketches.py SHARED [--only contours|speed|classes ...]

SHARED holds `tools/score.py`, `data/holes`, `data/removal` and `data/sketches`.
"""

import sys
import zipfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from report import Row, run_parts, seconds, yardstick

from scf_editor.files.images import read_picture
from scf_editor.files.sketches import train_on_folder
from scf_editor.kernels import parallel_map
from scf_editor.sketching.classifier import Match
from scf_editor.sketching.contour_map import contour_map
from scf_editor.sketching.sketch import plan_sketch

HALVES = {"tuning half": np.s_[::2], "other half": np.s_[1::2], "all": np.s_[:]}
CANNY_SETTINGS = [
    *product(["grey"], (1, 2, 3, 4, 5, 7), (0.7, 0.8, 0.9, 0.96)),
    *product(["grey"], (1.5, 3), (4, 9)),
    *product(["colour"], (2, 4, 6, 8), (0.8, 0.9)),
]
"""Channels, blur in pixels, and upper threshold: a quantile of the photo's gradients, or from 1 up, levels a pixel."""


def canny(photo: np.ndarray, channels: str, blur: float, threshold: float) -> np.ndarray:
    values = np.float32(photo if channels == "colour" or photo.ndim == 2 else cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    smooth = cv2.GaussianBlur(values, (0, 0), blur)
    dx, dy = (np.int16(16 * cv2.Sobel(smooth, -1, *axis)) for axis in ((1, 0), (0, 1)))
    high = np.quantile(np.atleast_3d(np.hypot(dx, dy)).max(axis=2), threshold) if threshold < 1 else 128 * threshold
    return cv2.Canny(dx, dy, 0.4 * high, high, L2gradient=True) > 0


def contours(shared: Path) -> Iterator[Row]:
    """On the photos that the contour model was not fitted on. Each detector gets its best setting."""
    score = yardstick(shared)["boundary_score"]
    paths = sorted((shared / "data/holes").glob("*.jpg"))[::3]
    photos = [read_picture(path).pixels for path in paths]
    truths = [read_picture(path.with_suffix(".edges.png")).pixels for path in paths]

    def f_measure(maps: list[np.ndarray]) -> float:
        return score((edges, truth, np.ones(truth.shape, bool)) for edges, truth in zip(maps, truths, strict=True))["f"]

    maps = [cv2.resize(contour_map(photo).picture(), photo.shape[1::-1]) for photo in photos]
    yield Row("Contour map, F", max(f_measure([values > level for values in maps]) for level in (0.4, 0.45, 0.5)))
    settings = product(["colour"], (2, 3), (0.93, 0.97))
    yield Row("Canny, F", max(f_measure([canny(photo, *setting) for photo in photos]) for setting in settings))


def speed(shared: Path) -> Iterator[Row]:
    large = max((read_picture(path).pixels for path in (shared / "data/removal").glob("large_*.jpg")), key=np.size)
    for photo in read_picture(min((shared / "data/holes").glob("*.jpg"))).pixels, large:
        size = f"{photo.shape[0] * photo.shape[1] / 1e6:.2g} MP"
        plan = plan_sketch(photo)
        yield Row(f"Plan to sketch at detail 1, {size}", 1000 * seconds(lambda plan=plan: plan.sketch(1)), 50, "ms")


def classes(shared: Path) -> Iterator[Row]:
    """Our settings were chosen on the tuning half of the photos, and so are Canny's."""
    with TemporaryDirectory() as scratch:
        for name in "human_sketches", "photos":
            zipfile.ZipFile(shared / f"data/sketches/{name}.zip").extractall(Path(scratch, name))
        classifier = train_on_folder(Path(scratch, "human_sketches"))
        paths = sorted(Path(scratch, "photos").glob("*/*.jpg"))
        photos = [(read_picture(path).pixels, path.parent.name) for path in paths]

    def ranks(ranking: Callable[[np.ndarray], list[Match]], half: slice = HALVES["all"]) -> np.ndarray:
        def rank(case: tuple[np.ndarray, str]) -> int:
            names = [match.name for match in ranking(case[0])]
            return names.index(case[1]) + 1 if names else len(classifier.classes)

        return np.array(parallel_map(rank, photos[half]))

    def by_canny(setting: tuple[str, float, float]) -> Callable[[np.ndarray], list[Match]]:
        return lambda photo: classifier.rank_marks(edges) if (edges := canny(photo, *setting)).any() else []

    tried = {setting: ranks(by_canny(setting), HALVES["tuning half"]) for setting in CANNY_SETTINGS}
    ours, rivals = ranks(classifier.rank), {}
    for channels in "grey", "colour":
        options = [setting for setting in tried if setting[0] == channels]
        best = max(options, key=lambda setting: ((tried[setting] <= 2).sum(), (1 / tried[setting]).sum()))
        rivals[f"{channels} Canny {best[1:]}"] = ranks(by_canny(best))
    for name, half in HALVES.items():
        for (method, found), rank in product({"sketch": ours, **rivals}.items(), (1, 2, 10)):
            yield Row(f"Rank {rank}, {name}: {method}", 100 * (found[half] <= rank).mean(), unit="%")
        for method, found in rivals.items():
            ratio = (ours[half] <= 2).sum() / (found[half] <= 2).sum()
            yield Row(f"Rank 2, {name}: sketch over {method}", ratio, 1.5, "×", at_least=True)
    whole = ranks(lambda photo: classifier.rank_strokes(plan_sketch(photo).sketch().strokes), HALVES["other half"])
    yield Row("Rank 2, other half: the one default sketch, ground and all", 100 * (whole <= 2).mean(), unit="%")


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, {part.__name__: part for part in (contours, speed, classes)}))

"""The stimuli's predictions, exactness and speed, each beside its target.

Usage: python benchmarks/stimuli.py [SHARED] [--only strength|paths|pixels|speed] [--trials N]

With SHARED, contour deletion is measured on SHARED/data/drawings.
The exit status is 1 if a target is missed.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from report import Row, print_rows
from scipy import ndimage, optimize, spatial, stats
from skimage.measure import find_contours

from scf_editor.errors import InputError
from scf_editor.files.drawings import read_drawings
from scf_editor.files.stimuli import png_bytes
from scf_editor.geometry import angle_of, direction
from scf_editor.settings.display import Display
from scf_editor.stimuli.stimulus import Stimulus, build, render, stimulus

FIRST_SEED = 10_000  # the generator's constants were chosen on seeds under 100
KINDS = ("kanizsa", "ehrenstein", "abutting_gratings", "occlusion", "gabor_path", "dot_lattice", "segment_array")
MIDDLE = 511.5


def strength() -> Iterator[Row]:
    polygons, seeds = [{"sides": n} for n in (3, 4, 5, 6)], [{"seed": FIRST_SEED + i} for i in range(10)]
    for what, kind, name, falling, others in (
        ("Strength rises with support ratio", "kanizsa", "support_ratio", np.arange(0.9, 0.05, -0.05), polygons),
        ("Strength falls with misalignment", "kanizsa", "misalignment", np.arange(0, 61, 3), polygons),
        ("Strength falls with path angle", "gabor_path", "path_angle", np.arange(0, 76, 5), seeds),
    ):
        sweeps = np.array([[stimulus(kind, **{name: v}, **o).prediction.strength for v in falling] for o in others])
        note = f"{falling[0]:.2g} over {falling[-1]:.2g}: {np.median(sweeps[:, 0] / sweeps[:, -1]):.3g} times"
        yield Row(f"{what}: steps that do", 100 * (np.diff(sweeps) < 0).mean(), 100, "%", note, at_least=True)
    designs = [(kind, {}) for kind in KINDS] + [("kanizsa", {"sides": 3, "misalignment": 20, "fat_thin": 10})]
    turned = [[stimulus(k, rotation=a, **o).prediction.strength for a in np.arange(0, 360, 15.7)] for k, o in designs]
    yield Row(
        "Range of strength under rotation, worst kind", 100 * (np.ptp(turned, 1) / np.mean(turned, 1)).max(), 3, "%"
    )


def paths(trials: int) -> Iterator[Row]:
    for angle, limit in ((0, 90), (15, 90), (30, 90), (45, None), (60, None), (75, None)):
        wins, shares = [], []
        for seed in range(FIRST_SEED + 1000 * angle, FIRST_SEED + 1000 * angle + trials):
            target, twin = (stimulus("gabor_path", path_angle=angle, seed=seed, control=c).prediction for c in (0, 1))
            wins.append(target.found_strength > twin.found_strength)
            shares.append(target.found_share)
        note = f"{trials} trials; the chain found is {np.mean(shares):.0%} path"
        yield Row(f"Target picked over its twin, path angle {angle}°", 100 * np.mean(wins), limit, "%", note, True)
    seeds = range(FIRST_SEED, FIRST_SEED + trials // 2)
    for name, settings in (
        ("loop", {"closed": True, "path_angle": 0}),
        ("bent loop", {"closed": True}),
        ("open path", {}),
    ):
        tops = [np.argsort(stimulus("gabor_path", seed=seed, **settings).prediction.saliency)[-12:] for seed in seeds]
        yield Row(f"The 12 most salient elements that are on the {name}", 100 * (np.array(tops) < 12).mean(), unit="%")
    aucs = np.mean([density_cues(stimulus("gabor_path", seed=seed)) for seed in seeds], axis=0)
    for name, auc in zip(("nearest neighbour", "Voronoi area", "natural neighbours"), aucs, strict=True):
        yield Row(f"Path told from distractors by {name}", auc, note="AUC; 0.5 is chance")


def density_cues(made: Stimulus) -> np.ndarray:
    """For three measures, the chance that a path element is more crowded than a distractor away from the rim."""
    points = np.column_stack([made.elements["x"], made.elements["y"]])
    inner = np.flatnonzero(((points > points.min(axis=0) + 50) & (points < points.max(axis=0) - 50)).all(axis=1))
    cells, (bounds, neighbours) = spatial.Voronoi(points), spatial.Delaunay(points).vertex_neighbor_vertices
    measures = []
    for i in inner:
        distances = np.hypot(*(points[neighbours[bounds[i] : bounds[i + 1]]] - points[i]).T)
        area = spatial.ConvexHull(cells.vertices[cells.regions[cells.point_region[i]]]).volume
        measures.append((distances.min(), area, distances.mean()))
    path, rest = np.array(measures)[inner < 12], np.array(measures)[inner >= 12]
    return stats.mannwhitneyu(rest, path).statistic / (len(path) * len(rest))


def off(measured: np.ndarray, wanted: np.ndarray, period: float) -> float:
    """The largest distance of an angle from the nearest of those wanted."""
    return np.abs((np.subtract.outer(measured, wanted) + period / 2) % period - period / 2).min(axis=1).max()


def blobs(ink: np.ndarray) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """The area, centroid and covariance of each mark, less the pixels' own variance."""
    labels, _ = ndimage.label(ink > 1e-6, np.ones((3, 3)))
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        weights, points = (ink[box] * (labels[box] == label)).ravel(), np.mgrid[box][::-1].reshape(2, -1)
        spread = np.cov(points, aweights=weights, bias=True) - np.eye(2) / 12
        yield weights.sum(), np.average(points, 1, weights), spread


def kanizsa_errors(export: Callable, random: np.random.Generator) -> tuple[float, float]:
    """Circles and lines are fitted to the outlines at half contrast.

    Interpolating across a sharp edge misplaces it by up to 0.09 px, which would tilt a short one. A blur prevents that.
    """
    sides, side, ratio = int(random.integers(3, 7)), random.uniform(150, 330), random.uniform(0.3, 0.8)
    turn, ink = export("kanizsa", {"side_length": side}, sides=sides, support_ratio=ratio)
    centres, radii, edges = [], [], []
    for outline in find_contours(ndimage.gaussian_filter(ink, 0.8), 0.5):
        points = outline[:, ::-1]
        rim = points[spatial.ConvexHull(points).vertices]
        for _ in range(2):
            *centre, constant = np.linalg.lstsq(np.column_stack([2 * rim, np.ones(len(rim))]), (rim**2).sum(axis=1))[0]
            radius, distances = np.sqrt(constant + np.dot(centre, centre)), np.hypot(*(points - centre).T)
            rim = points[distances > radius - 0.3]
        notch = np.flatnonzero((distances > 3) & (distances < radius - 3))
        spokes = points[notch] - centre
        first = spokes @ spokes[0] > 0.9 * np.hypot(*spokes.T) * np.hypot(*spokes[0])
        edges += [angle_of(np.linalg.svd(part - part.mean(axis=0))[2][0]) for part in (spokes[first], spokes[~first])]
        centres.append(centre)
        radii.append(radius)
    assert len(centres) == sides
    measured = spatial.cKDTree(centres).query(centres, 3)[0][:, 1:]
    size = max(np.abs(measured - side).max(), np.abs(2 * np.array(radii) - ratio * side).max())
    return size, off(np.array(edges), turn + 360 / sides * np.arange(sides), 180)


def line_errors(export: Callable, random: np.random.Generator) -> tuple[float, float]:
    """From each line's moments."""
    inner, length, width = random.uniform((50, 30, 1), (150, 250, 9))
    turn, ink = export("ehrenstein", {"inner_radius": inner, "line_length": length, "line_width": width})
    errors, angles = [], []
    for area, centre, spread in blobs(ink):
        variances, axes = np.linalg.eigh(spread)
        long = np.sqrt(12 * variances[1])
        errors += [long - length, area / long - width, np.hypot(*(centre - MIDDLE)) - long / 2 - inner]
        angles.append(angle_of(axes[:, 1]))
    assert len(angles) == 8
    return np.abs(errors).max(), off(np.array(angles), turn + 45 * np.arange(4), 180)


def dot_errors(export: Callable, random: np.random.Generator) -> tuple[float, float]:
    spacing, diameter = random.uniform((40, 3), (80, 25))
    turn, ink = export("dot_lattice", {"spacing": spacing, "dot_diameter": diameter, "aperture": 400})
    areas, centres, _ = map(np.array, zip(*blobs(ink), strict=True))
    steps = np.diff(centres[spatial.cKDTree(centres).query_pairs(1.1 * spacing, output_type="ndarray")], axis=1)[:, 0]
    size = max(np.abs(2 * np.sqrt(areas / np.pi) - diameter).max(), np.abs(np.hypot(*steps.T) - spacing).max())
    return size, off(angle_of(steps), np.array([turn]), 180)


def gabor_errors(export: Callable, random: np.random.Generator) -> tuple[float, float]:
    """Each patch of a path is fitted by least squares, starting from its peak and its spectrum's."""
    spacing, wavelength, envelope, bend = random.uniform((60, 8, 4, 0), (70, 14, 6, 30))
    lengths = {"spacing": spacing, "wavelength": wavelength, "envelope": envelope}
    wave = -export("gabor_path", lengths, path_angle=bend, distractors=0, elements=6, seed=int(random.integers(10**6)))[
        1
    ]
    offsets, fits = np.dstack(np.mgrid[-20:21, -20:21][::-1]), []

    def misfit(values: np.ndarray, patch: np.ndarray) -> np.ndarray:
        away, (angle, period, spread, height) = offsets - values[:2], values[2:]
        carrier = np.cos(2 * np.pi * away @ direction(angle + 90) / period)
        return (height * carrier * np.exp(-(away**2).sum(axis=2) / (2 * spread**2)) - patch).ravel()

    for _ in range(6):
        y, x = np.unravel_index(wave.argmax(), wave.shape)
        patch = wave[y - 20 : y + 21, x - 20 : x + 21]
        peak = np.fft.fftfreq(128)[[*np.unravel_index(np.abs(np.fft.fft2(patch, (128, 128))).argmax(), (128, 128))]]
        start = (0, 0, angle_of(peak[::-1]) + 90, 1 / np.hypot(*peak), 5, 1)
        fits.append(optimize.least_squares(misfit, start, args=(patch,)).x + np.array([x, y, 0, 0, 0, 0]))
        patch[:] = 0
    fits = np.array(fits)
    a, b = fits[spatial.cKDTree(fits[:, :2]).query_pairs(1.2 * spacing, output_type="ndarray").T]
    assert len(a) == 5
    size = max(np.abs(np.hypot(*(a - b)[:, :2].T) - spacing).max(), np.abs(fits[:, 3:5] - (wavelength, envelope)).max())
    return size, off(a[:, 2] - b[:, 2], np.array([-bend, bend]), 180)


def pixels(shared: Path | None) -> Iterator[Row]:
    random = np.random.default_rng(0)

    def export(kind: str, lengths: dict[str, float], **settings: object) -> tuple[float, np.ndarray]:
        """The rotation, and the PNG as a share of black ink. Unit, depth and gamma are drawn at random."""
        gamma, bits, turn = random.choice([1, 2.2]), int(random.choice([8, 16])), random.uniform(-180, 180)
        unit, scale = [("px", 1), ("deg", 60 * 0.017455 * 1920 / 52)][random.integers(2)]
        display = Display(screen_width_px=1920, screen_width_cm=52, distance_cm=60, gamma=gamma)
        settings |= {name: value / scale for name, value in lengths.items()}
        made = stimulus(kind, display=display, unit=unit, bits=bits, rotation=turn, **settings)
        luminance = cv2.imdecode(np.frombuffer(png_bytes(made.image), np.uint8), cv2.IMREAD_UNCHANGED) ** float(gamma)
        return turn, 1 - luminance / luminance[0, 0]

    checks = {"Kanizsa figures": kanizsa_errors, "lines": line_errors, "dots": dot_errors, "Gabor paths": gabor_errors}
    for name, check in checks.items():
        size, angle = np.max([check(export, random) for _ in range(25)], axis=0)
        yield Row(f"Measured back from 25 PNGs of {name}: worst size", size, 0.1, "px")
        yield Row(f"Measured back from 25 PNGs of {name}: worst angle", angle, 0.2, "°")
    if shared:
        spreads = []
        for drawing in read_drawings(shared / "data/drawings/Snodgrass_Vanderwart.mat")[::10]:
            halves = [stimulus("contour_deletion", drawing=drawing, keep=k) for k in ("junctions", "middles", "random")]
            inks = [(128.0 - half.image).sum() for half in halves]
            spreads.append(100 * np.ptp(inks) / np.mean(inks))
        note = f"median {np.median(spreads):.2f}%"
        yield Row(f"Range of ink over the three deletions, worst of {len(spreads)}", max(spreads), unit="%", note=note)


def milliseconds(work: Callable[[], object], repeats: int = 9) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times[1:]))


def refuse(kind: str, settings: dict[str, object]) -> None:
    with suppress(InputError):
        stimulus(kind, **settings)
        raise AssertionError(f"{settings} was not refused")


def speed() -> Iterator[Row]:
    for kind in KINDS:
        made = stimulus(kind, display=Display(gamma=2.2))
        note = f"layout {milliseconds(lambda made=made: build(made.design)):.2g} ms"
        yield Row(f"Rendering {kind} at 1024²", milliseconds(lambda made=made: render(made)), 20, "ms", note)
    impossible = [
        ("kanizsa", {"side_length": 5000}),
        ("dot_lattice", {"spacing": 0.1}),
        ("gabor_path", {"distractors": 5000}),
        ("gabor_path", {"elements": 40, "path_angle": 0}),
        ("gabor_path", {"elements": 200, "distractors": 0, "path_angle": 90}),
        ("gabor_path", {"elements": 200, "distractors": 0, "path_angle": 90, "closed": True}),
    ]
    slowest = max(milliseconds(lambda case=case: refuse(*case), 3) for case in impossible)
    yield Row(f"Refusing an impossible design, slowest of {len(impossible)}", slowest, 1000, "ms")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "scf_editor", "stimulus", "gabor_path", "--with-controls", "--gamma", "2.2"]
        subprocess.run([*command, "-o", f"{folder}/compiled"], check=True, capture_output=True)
        start = time.perf_counter()
        options = ["--vary", "path_angle=0,15,30,45,60", "--repeats", "100", "-o", f"{folder}/set"]
        subprocess.run([*command, *options], check=True, capture_output=True)
        seconds, size = time.perf_counter() - start, sum(p.stat().st_size for p in Path(folder).rglob("*.*"))
    yield Row("1,000 Gabor displays at 1024², with tables and predictions", seconds, 60, "s", f"{size / 1e6:.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, nargs="?")
    parser.add_argument("--only", choices=("strength", "paths", "pixels", "speed"))
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    parts = {
        "strength": strength(),
        "paths": paths(arguments.trials),
        "pixels": pixels(arguments.shared),
        "speed": speed(),
    }
    return int(not print_rows(parts[arguments.only] if arguments.only else itertools.chain(*parts.values())))


if __name__ == "__main__":
    sys.exit(main())

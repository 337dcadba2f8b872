"""Fit `resources/scorer.npz` on the tuning half of the photos, with new holes; on plain photos; and on shapes.

python benchmarks/fit_scorer.py SHARED
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from training_cases import Case, read_photo, read_plain_photos, shapes, with_new_hole

from scf_editor.contours import candidates
from scf_editor.contours.edges import edge_map
from scf_editor.contours.holes import find_holes
from scf_editor.contours.scorer import log_odds, pairs_at
from scf_editor.contours.surroundings import Surroundings
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import Grid, Role, direction
from scf_editor.settings.completion import WalkSettings

PHOTO_HOLES, PLAIN_HOLES, SHAPE_HOLES, EPOCHS, HOLES_PER_STEP = 6500, 3000, 3500, 8, 24
NETWORKS = 3
CONTOUR_WIDTH, CLAIM_WIDTH, WIDTH = 24, 8, 48
FAINT_STEP = 6  # in CIE Lab: an edge of this contrast counts half
DIRECTIONS, TOLERANCE_PX, TOLERANCE_DEGREES = 18, 2.5, 20

Sample = dict[str, np.ndarray]


def on_outline(case: Case, paths: np.ndarray) -> np.ndarray:
    """For each point of the paths (..., STATIONS, 2): the outline's value nearby, where it runs the same way."""
    left, top, width, height = cv2.boundingRect(cv2.dilate(np.uint8(case.mask), np.ones((15, 15))))
    outline = case.outline[top : top + height, left : left + width]
    smooth = cv2.GaussianBlur(outline**2, (0, 0), 1.5)
    doubled = (cv2.Sobel(smooth, -1, 1, 0) + 1j * cv2.Sobel(smooth, -1, 0, 1)) ** 2
    course = np.angle(-cv2.GaussianBlur(doubled.real, (0, 0), 1.5) - 1j * cv2.GaussianBlur(doubled.imag, (0, 0), 1.5))
    disc = np.uint8(np.hypot(*np.mgrid[-3:4, -3:4]) <= TOLERANCE_PX)
    aligned = np.cos(course - np.arange(DIRECTIONS)[:, None, None] * 2 * np.pi / DIRECTIONS)
    near = np.array([cv2.dilate(outline * (a > np.cos(np.radians(2 * TOLERANCE_DEGREES))), disc) for a in aligned])
    heading = np.angle(np.gradient(paths, axis=-2) @ (1, 1j)) / np.pi * DIRECTIONS
    x, y = np.moveaxis(np.clip(np.rint(paths - (left, top)), 0, (width - 1, height - 1)).astype(int), -1, 0)
    return near[np.rint(heading).astype(int) % DIRECTIONS, y, x]


def edge_steps(channels: np.ndarray, points: np.ndarray, headings: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """(..., shifts, 4): the channels just left of points (..., 2) less those just right, after each sideways shift."""
    leftward = headings[..., ::-1] * (1, -1) / (np.linalg.norm(headings, axis=-1, keepdims=True) + 1e-9)
    probes = points[..., None, None, :] + (shifts[:, None, None] + [[1.5], [-1.5]]) * leftward[..., None, None, :]
    table = probes.reshape(-1, 2 * len(shifts), 2).astype(np.float32)
    rows = np.array_split(table, 1 + len(table) // 30_000)  # the most that OpenCV takes at once
    values = [cv2.remap(channels, part, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for part in rows]
    return -np.diff(np.vstack(values).reshape(*probes.shape[:-1], -1), axis=-2)[..., 0, :]


def on_like_edge(case: Case, keypoints: np.ndarray, paths: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each point of M paths between the M x 2 keypoints `ends`: how well the photo shows their own edge there.

    A path that ends where it starts is a ray. No person's labels are needed for this.
    """
    left, top, width, height = cv2.boundingRect(cv2.dilate(np.uint8(case.mask), np.ones((31, 31))))
    grid = Grid.covering(left, top, left + width, top + height, 1)
    channels = cv2.GaussianBlur(edge_map(case.image, np.zeros_like(case.mask), grid).channels, (0, 0), 0.7)
    ahead = direction(keypoints[:, 2])[:, None]
    behind = keypoints[:, None, :2] - (left, top) - np.arange(1.5, 8)[:, None] * ahead
    own = edge_steps(channels, behind, ahead, np.zeros(1)).mean(axis=(1, 2))
    start, end = own[ends[:, 0]], own[ends[:, 1]] * np.where(ends[:, :1] == ends[:, 1:], 1, -1)
    wanted = start[:, None] + np.linspace(0, 1, paths.shape[1])[:, None] * (end - start)[:, None]
    steps = edge_steps(channels, paths - (left, top), np.gradient(paths, axis=1), np.linspace(-2.25, 2.25, 7))
    size = np.linalg.norm(wanted, axis=2, keepdims=True)
    likeness = np.einsum("mpsc,mpc->mps", steps, wanted) / (size**2 + 1)
    # Averaged along the path first, or in any texture some shift would fit by chance.
    likeness = uniform_filter1d(likeness.clip(-1, 1), 3, axis=1).max(axis=2)
    faintest = np.minimum(np.linalg.norm([start, end], axis=2).min(axis=0)[:, None], size[..., 0])
    return np.clip((likeness - 0.25) / 0.4, 0, 1) * faintest**2 / (faintest**2 + FAINT_STEP**2)


def measure(case: Case) -> Sample | None:
    """Every candidate in a case's hole, with its features and how right it is."""
    holes = find_holes(case.mask)
    if not holes:
        return None
    around = Surroundings(case.image, case.mask, holes[0])
    keypoints = around.keypoints
    if not len(keypoints):
        return None
    look = around.appearance(keypoints)
    model = PairModel(keypoints, around.hole.gap, *around.hole.walk(WalkSettings()))
    pairs = candidates.pairs(around, model, keypoints, np.full(len(keypoints), Role.AUTO), look)
    rays = candidates.rays(around, keypoints, look)
    ends, count = np.column_stack(pairs[:2]), len(keypoints)
    paths = np.vstack([rays.points, *pairs.points])
    path_ends = np.vstack([np.arange(count).repeat(2).reshape(-1, 2), ends.repeat(2, axis=0)])
    right = np.dstack([on_outline(case, paths), on_like_edge(case, keypoints, paths, path_ends)])
    # A curve from a true contour to a stray keypoint is half right, but leads the fill astray. Its worse half counts.
    halves = right[count:].reshape(-1, 2, 2, candidates.STATIONS // 2, 2).mean(axis=3)
    labelled = np.array([case.outline.any(), True])
    sample = {
        "keypoint": candidates.keypoint_features(around, look),
        "pair": pairs.features,
        "ray": rays.features,
        "pair_right": (halves.mean(axis=2) + halves.min(axis=2)) / 2,
        "pair_weight": np.minimum(pairs.hidden_length / 30, 1.5)[..., None] * labelled,
        "ray_right": right[:count],
        "ray_weight": np.minimum(rays.length / around.cell / 30, 1.5)[:, None, None] / candidates.STATIONS * labelled,
    }
    return {name: values.astype(np.float32) for name, values in sample.items()} | {"ends": ends}


def gather(shared: Path) -> list[Sample]:
    random = np.random.default_rng(0)
    outlined = [read_photo(path) for path in sorted((shared / "data/holes").glob("*.jpg"))[::2]]
    plain = read_plain_photos(shared / "data/sketches/photos.zip")
    samples = [measure(shapes(random)) for _ in range(SHAPE_HOLES)]
    for photos, count in (outlined, PHOTO_HOLES), (plain, PLAIN_HOLES):
        samples += [measure(with_new_hole(photos[i % len(photos)], random)) for i in range(count)]
    return [sample for sample in samples if sample]


def batch(samples: list[Sample]) -> dict[str, torch.Tensor]:
    offsets = np.cumsum([0] + [len(sample["keypoint"]) for sample in samples])
    shifted = [sample | {"ends": sample["ends"] + offset} for sample, offset in zip(samples, offsets, strict=False)]
    return {name: torch.from_numpy(np.concatenate([sample[name] for sample in shifted])) for name in samples[0]}


def loss(weights: dict[str, torch.Tensor], data: dict[str, torch.Tensor]) -> torch.Tensor:
    rivals = torch.from_numpy(pairs_at(data["ends"].numpy(), len(data["keypoint"])))
    odds = log_odds(weights, data["keypoint"], data["ends"], rivals, data["pair"], data["ray"])
    cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits
    pair, ray = (
        cross_entropy(values, data[f"{kind}_right"], data[f"{kind}_weight"], reduction="sum")
        for kind, values in zip(("pair", "ray"), odds, strict=True)
    )
    return (pair + 2 * ray) / len(data["keypoint"])


def fit(samples: list[Sample], seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    random = np.random.default_rng(seed)
    sizes = {name: (samples[0][name].shape[-1], WIDTH) for name in ("keypoint", "pair", "ray")}
    sizes |= dict.fromkeys(("together", "unlike", "alone"), (CONTOUR_WIDTH, WIDTH))
    sizes |= {"contour": (WIDTH, CONTOUR_WIDTH), "pair_hidden": (WIDTH, WIDTH), "own": (WIDTH, WIDTH)}
    sizes |= {"claim": (WIDTH, CLAIM_WIDTH), "rivals": (CLAIM_WIDTH, WIDTH), "partners": (CLAIM_WIDTH, WIDTH)}
    sizes |= {"pair_out": (WIDTH, 4), "ray_out": (WIDTH, 2)}
    weights = {name: torch.randn(size) * 0.7 / size[0] ** 0.5 for name, size in sizes.items()}
    weights |= {f"{name}_bias": torch.zeros(size[1]) for name, size in sizes.items()}
    optimiser = torch.optim.AdamW([values.requires_grad_() for values in weights.values()], weight_decay=0.1)
    some = batch(samples[::10])
    for name in ("keypoint", "pair", "ray"):
        rows = some[name].flatten(0, -2)
        weights |= {f"{name}_mean": rows.mean(0), f"{name}_scale": rows.std(0) + 1e-3}
    steps = len(samples) // HOLES_PER_STEP
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=EPOCHS * steps)
    for _ in range(EPOCHS):
        for chosen in np.array_split(random.permutation(len(samples)), steps):
            optimiser.zero_grad()
            loss(weights, batch([samples[i] for i in chosen])).backward()
            optimiser.step()
            schedule.step()
    return {name: values.detach().numpy() for name, values in weights.items()}


def fit_all(samples: list[Sample]) -> dict[str, np.ndarray]:
    networks = [fit(samples, seed) for seed in range(NETWORKS)]
    return {name: np.stack([network[name] for network in networks]) for name in networks[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    np.savez(Path(__file__).parents[1] / "resources/scorer.npz", **fit_all(gather(parser.parse_args().shared)))

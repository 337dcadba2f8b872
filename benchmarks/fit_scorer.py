"""Fit `resources/scorer.npz` on the tuning half of the photos, with new holes, and on generated shapes.

python benchmarks/fit_scorer.py SHARED
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from training_cases import Case, read_photo, shapes, with_new_hole

from scf_editor.contours import candidates
from scf_editor.contours.holes import find_holes
from scf_editor.contours.scorer import log_odds
from scf_editor.contours.surroundings import Surroundings
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import Role
from scf_editor.settings import WalkSettings

PHOTO_HOLES, SHAPE_HOLES, EPOCHS, HOLES_PER_STEP = 7000, 2500, 8, 24
CONTOUR_WIDTH, WIDTH = 16, 48
DIRECTIONS, TOLERANCE_PX, TOLERANCE_DEGREES = 18, 2.5, 20

Sample = dict[str, np.ndarray]


def rightness(case: Case, paths: np.ndarray) -> np.ndarray:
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
    right = rightness(case, np.vstack([rays.points, *pairs.points]))
    pair_right, hidden = right[len(keypoints) :].reshape(pairs.points.shape[:3]), around.hidden(pairs.points)
    sample = {
        "keypoint": candidates.keypoint_features(around, look),
        "pair": pairs.features,
        "ray": rays.features,
        "pair_right": (pair_right * hidden).sum(axis=2) / np.maximum(hidden.sum(axis=2), 1),
        "pair_weight": np.minimum(pairs.hidden_length / 30, 1.5),
        "ray_right": right[: len(keypoints)],
        "ray_weight": np.minimum(rays.length / around.cell / 30, 1.5)[:, None] / candidates.STATIONS,
    }
    return {name: values.astype(np.float32) for name, values in sample.items()} | {
        "ends": np.column_stack([pairs.first, pairs.second])
    }


def gather(photos: list[Path], photo_holes: int, shape_holes: int, seed: int = 0) -> list[Sample]:
    random, cases = np.random.default_rng(seed), [read_photo(path) for path in photos]
    samples = [measure(with_new_hole(cases[i % len(cases)], random)) for i in range(photo_holes)]
    samples += [measure(shapes(random)) for _ in range(shape_holes)]
    return [sample for sample in samples if sample]


def batch(samples: list[Sample]) -> dict[str, torch.Tensor]:
    offsets = np.cumsum([0] + [len(sample["keypoint"]) for sample in samples])
    shifted = [sample | {"ends": sample["ends"] + offset} for sample, offset in zip(samples, offsets, strict=False)]
    return {name: torch.from_numpy(np.concatenate([sample[name] for sample in shifted])) for name in samples[0]}


def loss(weights: dict[str, torch.Tensor], data: dict[str, torch.Tensor]) -> torch.Tensor:
    odds = log_odds(weights, data["keypoint"], *data["ends"].T, data["pair"], data["ray"])
    cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits
    pair, ray = (
        cross_entropy(values, data[f"{kind}_right"], data[f"{kind}_weight"], reduction="sum")
        for kind, values in zip(("pair", "ray"), odds, strict=True)
    )
    return (pair + 2 * ray) / len(data["keypoint"])


def fit(samples: list[Sample]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    sizes = {name: (samples[0][name].shape[-1], WIDTH) for name in ("keypoint", "pair", "ray")}
    sizes |= dict.fromkeys(("together", "unlike", "alone"), (CONTOUR_WIDTH, WIDTH))
    sizes |= {"contour": (WIDTH, CONTOUR_WIDTH), "pair_hidden": (WIDTH, WIDTH)}
    sizes |= {"pair_out": (WIDTH, 2), "ray_out": (WIDTH, 1)}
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    tuning = sorted((parser.parse_args().shared / "data/holes").glob("*.jpg"))[::2]
    np.savez(Path(__file__).parents[1] / "resources/scorer.npz", **fit(gather(tuning, PHOTO_HOLES, SHAPE_HOLES)))

"""Fit `resources/contours.npz` on two in three of the photos with human boundaries (BSDS500).

python benchmarks/fit_contours.py SHARED
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from scipy.special import expit
from training_cases import Case, read_photo

from scf_editor.contours.edges import edge_map
from scf_editor.geometry import Grid
from scf_editor.sketching.contour_map import log_odds, merges
from scf_editor.sketching.regions import Regions, split_photo, sum_by

WIDTHS, STEPS, BATCH, BORDERS_PER_ROUND = (48, 24), 5000, 512, 250
SLACK_PX = 3

Example = tuple[Regions, np.ndarray]
"""A photo's regions, and for each border the length of it that people drew."""


def variants(photo: Case, random: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """The photo and its outlines: as they are, smaller in other colours, and closer up."""
    results = [(photo.image, photo.outline)]
    for zoom in random.uniform(0.55, 0.8), random.uniform(1.1, 1.5):
        smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        image = cv2.resize(photo.image, None, fx=zoom, fy=zoom, interpolation=smoothing) / np.float32(255)
        outline = np.zeros(image.shape[:2], np.float32)
        places = ((np.argwhere(photo.outline) + 0.5) * np.divide(outline.shape, photo.outline.shape)).astype(int)
        np.maximum.at(outline, tuple(places.T), photo.outline[photo.outline > 0])
        grey = image.mean(axis=2, keepdims=True)
        image = (grey + random.choice([0, 0.7, 1, 1.5, 2]) * (image[..., random.permutation(3)] - grey)).clip(0, 1)
        top, left = (random.integers(max(side - 400, 0) + 1) for side in outline.shape)
        window = np.s_[top : top + 400, left : left + 400]
        results.append((image[window] ** random.uniform(0.7, 1.4), outline[window]))
    return results


def snapped(outline: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The outlines moved sideways onto the steepest edge nearby, so that its neighbours do not count as drawn too."""
    gradients = edge_map(image, np.zeros(outline.shape, bool), Grid(*outline.shape)).gradients
    steepness = np.linalg.norm(gradients[:2], axis=3).sum(axis=0)
    smooth = cv2.GaussianBlur(outline, (0, 0), 1.5)
    doubled = gaussian_filter((cv2.Sobel(smooth, -1, 1, 0) + 1j * cv2.Sobel(smooth, -1, 0, 1)) ** 2, 1.5)
    y, x = np.nonzero(outline)
    shifts = np.linspace(-SLACK_PX, SLACK_PX, 13)
    places = (x + 1j * y)[:, None] + np.exp(0.5j * np.angle(doubled[y, x]))[:, None] * shifts
    rows, columns = (
        np.rint(v).astype(int).clip(0, n - 1) for v, n in zip((places.imag, places.real), outline.shape, strict=True)
    )
    best = np.arange(len(x)), (steepness[rows, columns] * np.exp(-0.5 * (shifts / SLACK_PX) ** 2)).argmax(axis=1)
    moved = np.zeros_like(outline)
    np.maximum.at(moved, (rows[best], columns[best]), outline[y, x])
    return moved


def example(image: np.ndarray, outline: np.ndarray) -> Example:
    _, regions, cracks = split_photo(image)
    near = cv2.dilate(snapped(outline, image), np.ones((2, 2), np.uint8), anchor=(0, 0)).ravel()
    return regions, sum_by(cracks.border, np.maximum(near[cracks.first], near[cracks.second]))


def samples(examples: list[Example], judge: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Rows of a border's cues, the share of it that was drawn, and its weight, from the merges that `judge` makes."""
    random, rows = np.random.default_rng(0), []
    for regions, drawn in examples:
        for step in merges(regions, judge):
            lengths = step.regions.lengths
            table = np.column_stack([step.cues, drawn / lengths, np.sqrt(np.minimum(lengths, 200))])
            rows.append(table[random.permutation(len(table))[:BORDERS_PER_ROUND]])
            drawn = sum_by(step.fates[step.fates >= 0], drawn[step.fates >= 0])
    return np.vstack(rows).astype(np.float32)


def fit(rows: np.ndarray) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    table = torch.from_numpy(rows)
    cues, drawn, weights = table[:, :-2], table[:, -2].clip(0, 1), table[:, -1]
    sizes = {"first": (cues.shape[1], WIDTHS[0]), "second": WIDTHS, "last": WIDTHS[1:]}
    model = {name: torch.randn(size) * 0.7 / size[0] ** 0.5 for name, size in sizes.items()}
    model |= {f"{name}_bias": torch.zeros(size[1:]) for name, size in sizes.items()}
    optimiser = torch.optim.AdamW([values.requires_grad_() for values in model.values()], weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=STEPS)
    model |= {"mean": cues.mean(0), "scale": cues.std(0)}
    for _ in range(STEPS):
        chosen = torch.randint(len(table), (BATCH,))
        # Without the noise, the model learns to know each photo by its colours.
        odds = log_odds(model, cues[chosen] + 0.2 * model["scale"] * torch.randn(BATCH, cues.shape[1]))
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(odds, drawn[chosen], weights[chosen]).backward()
        optimiser.step()
        schedule.step()
    return {name: values.detach().numpy() for name, values in model.items()}


def fit_all(examples: list[Example]) -> dict[str, np.ndarray]:
    """A first model learns from merges by steepness alone, and the final one from the merges of the first."""
    rough = fit(samples(examples[::4], lambda cues: expit(cues[:, 2:11].mean(axis=1))))
    return fit(samples(examples, lambda cues: expit(log_odds(rough, cues))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    paths = sorted((parser.parse_args().shared / "data/holes").glob("*.jpg"))
    random = np.random.default_rng(0)
    photos = [read_photo(path) for index, path in enumerate(paths) if index % 3]
    examples = [example(*variant) for photo in photos for variant in variants(photo, random)]
    np.savez(Path(__file__).parents[1] / "resources/contours.npz", **fit_all(examples))

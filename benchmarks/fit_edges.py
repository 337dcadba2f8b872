"""Fit `resources/edges.npz` on the tuning half of the photos under fresh noise, on shapes, and on pure noise.

python benchmarks/fit_edges.py SHARED
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from edge_cases import NOISE_KINDS, Outlined, pure_noise, read_outlined, shapes, varied

from scf_editor.edges.features import Pyramid
from scf_editor.edges.operators import ANGLES, ORIENTATIONS
from scf_editor.edges.scales import Downscaled, downscale
from scf_editor.edges.support import supported
from scf_editor.edges.volumes import Candidates, Network, stride_for, tiles_of, weigh
from scf_editor.geometry import Grid, direction, turn

CASES, EPOCHS, BATCH = 1100, 5, 2048
PHOTO_NOISE = (0, 0.02, 0.1, 0.2, 0.3, 0.35, 0.4, 0.4, 0.5, 0.6, 0.7, 0.8, 0.8, 0.9)
LARGEST_SIDE = 176
ANGLE_TOLERANCE = 14

Case = tuple[Downscaled, np.ndarray]


def wanted(outline: np.ndarray, small: Downscaled) -> np.ndarray:
    """The volume to aim for: a ridge along each outline."""
    volume = np.zeros((*small.image.shape[:2], ORIENTATIONS), np.float32)
    tolerance = 1.0 if small.grid.step == 1 else 0.7
    places = small.grid.locate(outline[:, :3])[:, :2]
    cells = np.rint(places).astype(int)[:, None] + np.mgrid[-2:3, -2:3].reshape(2, -1).T
    offsets = cells - places[:, None]
    along, aside = (np.einsum("nij,nj->ni", offsets, direction(outline[:, 2] + angle)) for angle in (0, 90))
    nearness = outline[:, 3:] * np.exp(-0.5 * (aside**2 + np.maximum(abs(along) - 0.5, 0) ** 2) / tolerance**2)
    point, cell = np.nonzero((nearness > 0.03) & ((cells >= 0) & (cells < volume.shape[1::-1])).all(axis=2))
    alignment = np.exp(-0.5 * (turn(2 * outline[:, 2:3], 2 * ANGLES) / 2 / ANGLE_TOLERANCE) ** 2)
    x, y = cells[point, cell].T
    indices = (y * volume.shape[1] + x)[:, None] * ORIENTATIONS + np.arange(ORIENTATIONS)
    np.maximum.at(volume.ravel(), indices.ravel(), np.float32(nearness[point, cell, None] * alignment[point]).ravel())
    return volume


def photo_case(photo: Outlined, random: np.random.Generator) -> Case:
    image, outline = varied(photo, random)
    level = random.choice(PHOTO_NOISE)
    if random.random() < (0.5 if level < 0.25 else 0.85):
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    small = downscale(np.clip(image + level * random.standard_normal(image.shape, np.float32), 0, 1))
    top, left = (random.integers(max(side - LARGEST_SIDE, 0) + 1) for side in small.image.shape[:2])
    part, step = np.s_[top : top + LARGEST_SIDE, left : left + LARGEST_SIDE], small.grid.step
    grid = Grid(*small.image[part].shape[:2], small.grid.x + left * step, small.grid.y + top * step, step)
    small = small._replace(image=small.image[part], planes=np.ascontiguousarray(small.planes[:, *part]), grid=grid)
    return small, wanted(outline, small)


def shapes_case(random: np.random.Generator) -> Case:
    image, outline = shapes(random)
    level = random.choice([0, np.exp(random.uniform(-4, -1)), *random.uniform(0.3, 1.3, 2)])
    small = downscale(image + level * random.standard_normal(image.shape, np.float32), step=1)
    # The picture stands for one that was larger before it was downscaled.
    step = random.choice([1, 1, 2, 4] if level < 0.3 else [2, 2, 3, 4, 8])
    small = small._replace(grid=small.grid._replace(step=step))
    return small, wanted(outline * (step, step, 1, 1), small)


def noise_case(random: np.random.Generator) -> Case:
    kind, shape = random.choice([*NOISE_KINDS, "blurred", "specks"]), (128, 128, 3)[: random.integers(2, 4)]
    small = downscale(pure_noise(random, kind, shape, np.exp(random.uniform(-5.5, 0))))
    return small, np.zeros((*small.image.shape[:2], ORIENTATIONS), np.float32)


def cases(photos: list[Outlined], count: int, random: np.random.Generator) -> Iterator[Case]:
    for index in range(count):
        if index % 11 < 7:
            yield photo_case(photos[random.integers(len(photos))], random)
        else:
            yield shapes_case(random) if index % 11 < 10 else noise_case(random)


def sampled(
    pictures: Iterable[Case], describe: Callable[[Downscaled], Candidates], stride: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    features, targets = [], []
    for small, volume in pictures:
        for places, rows in chain.from_iterable(map(describe(small), tiles_of(small.grid))):
            chosen = np.s_[random.integers(stride) :: stride]
            features.append(rows[chosen].copy())
            targets.append(volume.ravel()[places[chosen]])
    return np.concatenate(features), np.concatenate(targets)


def fitted(features: np.ndarray, targets: np.ndarray, widths: tuple[int, ...]) -> Network:
    """A perceptron whose layers have `widths` units, the constant one included."""
    torch.manual_seed(0)
    mean, scale = features[::7, 1:].mean(axis=0, dtype=float), features[::7, 1:].std(axis=0, dtype=float) + 0.01
    features[:, 1:] -= np.float32(mean)
    features[:, 1:] /= np.float32(scale)
    inputs, goals = torch.from_numpy(features)[:, 1:], torch.from_numpy(targets)
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise([inputs.shape[1], *(width - 1 for width in widths), 1])]
    model = torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.ReLU())][:-1])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=EPOCHS * -(-len(inputs) // BATCH))
    for _ in range(EPOCHS):
        total = 0.0
        for batch in torch.randperm(len(inputs)).split(BATCH):
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                model(inputs.index_select(0, batch))[:, 0], goals[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item() * len(batch)
    print(f"{len(inputs):,} samples; loss {total / len(inputs):.4f}", flush=True)
    matrices = [np.vstack([layer.bias.detach().numpy(), layer.weight.detach().numpy().T]) for layer in layers]
    matrices[0][1:] /= scale[:, None]
    matrices[0][0] -= mean @ matrices[0][1:]
    return [np.float32(np.hstack([np.eye(len(matrix), 1), matrix])) for matrix in matrices[:-1]] + [matrices[-1]]


def operator_candidates(small: Downscaled) -> Candidates:
    return Pyramid(small).candidates


def field_candidates(small: Downscaled, scales: Network) -> Candidates:
    return partial(supported, weigh(small.grid, operator_candidates(small), scales), stride_for(small.grid))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    photos = [read_outlined(path) for path in sorted((parser.parse_args().shared / "data/holes").glob("*.jpg"))[::2]]
    random = np.random.default_rng(0)
    scales = fitted(*sampled(cases(photos, CASES, random), operator_candidates, 17, random), (56, 24))
    samples = sampled(cases(photos, CASES // 4, random), partial(field_candidates, scales=scales), 7, random)
    networks = {"scales": scales, "field": fitted(*samples, (16, 16))}
    arrays = {f"{name}_{i}": matrix for name, network in networks.items() for i, matrix in enumerate(network)}
    np.savez(Path(__file__).parents[1] / "resources/edges.npz", **arrays)


if __name__ == "__main__":
    main()

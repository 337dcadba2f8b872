"""Fit `resources/edges.npz` on the photos under fresh noise, on shapes, and on pure noise.

python benchmarks/fit_edges.py SHARED [--halves FOLDER]

With `--halves`, `edges.py` can score each photo with models that never saw it.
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

CASES_PER_HALF, FIELD_CASES, EPOCHS, BATCH = 1000, 170, 7, 2048
PHOTO_NOISE = (0, 0.02, 0.1, 0.2, 0.3, 0.35, 0.4, 0.4, 0.5, 0.6, 0.7, 0.8, 0.8, 0.9)
LARGEST_SIDE = 176
ANGLE_TOLERANCE = 14

Case = tuple[Downscaled, np.ndarray]
Samples = tuple[np.ndarray, np.ndarray]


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
    level = random.choice(PHOTO_NOISE)
    soft = level < 0.05 and random.random() < 0.3  # as a photo of many megapixels is
    image, outline = varied(photo, random, 2 if soft else np.exp(random.uniform(-0.2, 0.2)))
    if random.random() < (0.5 if level < 0.25 else 0.85):
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    small = downscale(np.clip(image + level * random.standard_normal(image.shape, np.float32), 0, 1))
    top, left = (random.integers(max(side - LARGEST_SIDE, 0) + 1) for side in small.image.shape[:2])
    part, step = np.s_[top : top + LARGEST_SIDE, left : left + LARGEST_SIDE], small.grid.step
    grid = Grid(*small.image[part].shape[:2], small.grid.x + left * step, small.grid.y + top * step, step)
    small = small._replace(image=small.image[part], planes=np.ascontiguousarray(small.planes[:, *part]), grid=grid)
    return small, wanted(outline, small)


def shapes_case(random: np.random.Generator) -> Case:
    level = random.choice([0, 0, np.exp(random.uniform(-4.5, -1)), *random.uniform(0.3, 1.4, 3)])
    image, outline = shapes(random, patterns=level < 0.3 and random.random() < 0.6)
    small = downscale(image + level * random.standard_normal(image.shape, np.float32), step=1)
    # The picture stands for one that was larger before it was downscaled.
    step = random.choice([1, 1, 1, 1, 2, 4] if level < 0.3 else [2, 2, 3, 4, 8])
    small = small._replace(grid=small.grid._replace(step=step))
    return small, wanted(outline * (step, step, 1, 1), small)


def noise_case(random: np.random.Generator) -> Case:
    kind, shape = random.choice([*NOISE_KINDS, *4 * ["blurred"]]), (128, 128, 3)[: random.choice([2, 2, 3])]
    small = downscale(pure_noise(random, kind, shape, np.exp(random.uniform(-5.5, 0.7))))
    return small, np.zeros((*small.image.shape[:2], ORIENTATIONS), np.float32)


def cases(photos: list[Outlined], count: int, random: np.random.Generator) -> Iterator[Case]:
    for _ in range(count):
        kind = random.choice(["photo", "shapes", "noise"], p=(0.62, 0.29, 0.09))
        if kind == "photo":
            yield photo_case(photos[random.integers(len(photos))], random)
        else:
            yield shapes_case(random) if kind == "shapes" else noise_case(random)


def sampled(
    pictures: Iterable[Case], describe: Callable[[Downscaled], Candidates], stride: int, random: np.random.Generator
) -> Samples:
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


def fit_both(samples: list[Samples], photos: list[Outlined], path: Path, random: np.random.Generator) -> None:
    scales = fitted(*map(np.concatenate, zip(*samples, strict=True)), (64, 24))
    with_field = sampled(
        cases(photos, FIELD_CASES * len(samples), random), partial(field_candidates, scales=scales), 5, random
    )
    networks = {"scales": scales, "field": fitted(*with_field, (24, 16))}
    np.savez(path, **{f"{name}_{i}": matrix for name, network in networks.items() for i, matrix in enumerate(network)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--halves", type=Path, help="a folder for 0.npz and 1.npz, each fitted on half of the photos")
    options, random = parser.parse_args(), np.random.default_rng(0)
    photos = [read_outlined(path) for path in sorted((options.shared / "data/holes").glob("*.jpg"))]
    samples = [
        sampled(cases(photos[half::2], CASES_PER_HALF, random), operator_candidates, 17, random) for half in (0, 1)
    ]
    fit_both(samples, photos, Path(__file__).parents[1] / "resources/edges.npz", random)
    for half in (0, 1) if options.halves else ():
        fit_both([samples[half]], photos[half::2], options.halves / f"{half}.npz", random)


if __name__ == "__main__":
    main()

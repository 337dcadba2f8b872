"""A small learned model of how much of a candidate curve will turn out right. `benchmarks/fit_scorer.py` fits it."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from scf_editor.shipped import shipped_arrays

Weights = Mapping[str, Any]


@cache
def shipped_networks() -> list[Weights]:
    """Networks fitted from different starts. Their mean is steadier on unseen photos than any one of them."""
    stacks = shipped_arrays("scorer")
    return [dict(zip(stacks, arrays, strict=True)) for arrays in zip(*stacks.values(), strict=True)]


def pairs_at(ends: np.ndarray, count: int) -> np.ndarray:
    """For the P x 2 keypoint indices of pairs: `count` rows of the pairs that each keypoint is in, padded with -1."""
    order = np.argsort(ends.ravel(), kind="stable")
    owners = ends.ravel()[order]
    places = np.arange(len(order)) - np.searchsorted(owners, owners)
    table = np.full((count, places.max(initial=-1) + 1), -1)
    table[owners, places] = order // 2
    return table


def log_odds(
    weights: Weights, keypoint_features: Any, ends: Any, rivals: Any, pair_features: Any, ray_features: Any
) -> tuple[Any, Any]:
    """P x 2 x 2 for the pairs' smooth and cornered shapes, and N x STATIONS x 2 for the rays' points.

    The last axis is for running along an object's outline, then along any visible edge like the keypoints' own.
    `rivals` is `pairs_at` of the `ends`. The code uses only what NumPy and torch share, so fitting runs it too.
    """

    def layer(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    def inputs(name: str, values: Any) -> Any:
        return layer(name, (values - weights[f"{name}_mean"]) / weights[f"{name}_scale"])

    first, second = ends.T
    contour = layer("contour", inputs("keypoint", keypoint_features).clip(0)).clip(0)
    together, unlike = contour[first] + contour[second], abs(contour[first] - contour[second])
    pair = (inputs("pair", pair_features) + layer("together", together) + layer("unlike", unlike)).clip(0)
    pair = layer("pair_hidden", pair).clip(0)
    # A fair partner is right where there is no other, and wrong beside a better one, as among the slats of a bench.
    claim = layer("claim", pair).clip(0) ** 2
    claims = (claim[rivals] * (rivals >= 0)[..., None]).sum(1)
    others = ((claims[first] - claim).clip(0) + 1) ** 0.5 + ((claims[second] - claim).clip(0) + 1) ** 0.5 - 2
    pair = (layer("own", pair) + layer("rivals", others)).clip(0)
    alone = layer("alone", contour) + layer("partners", (claims + 1) ** 0.5 - 1)
    ray = (inputs("ray", ray_features) + alone[:, None]).clip(0)
    return layer("pair_out", pair).reshape(-1, 2, 2), layer("ray_out", ray)

"""A small learned model of how much of a candidate curve will turn out right. `benchmarks/fit_scorer.py` fits it."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

Weights = Mapping[str, Any]


@cache
def shipped_weights() -> Weights:
    with files("scf_editor.resources").joinpath("scorer.npz").open("rb") as file:
        return dict(np.load(file))


def log_odds(
    weights: Weights, keypoint_features: Any, first: Any, second: Any, pair_features: Any, ray_features: Any
) -> tuple[Any, Any]:
    """P x 2 for the pairs' smooth and cornered shapes, and N x STATIONS for the rays' points.

    It uses only what NumPy arrays and torch tensors share, so fitting runs this very code.
    """

    def layer(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    def inputs(name: str, values: Any) -> Any:
        return layer(name, (values - weights[f"{name}_mean"]) / weights[f"{name}_scale"])

    contour = layer("contour", inputs("keypoint", keypoint_features).clip(0)).clip(0)
    together, unlike = contour[first] + contour[second], abs(contour[first] - contour[second])
    pair = (inputs("pair", pair_features) + layer("together", together) + layer("unlike", unlike)).clip(0)
    ray = (inputs("ray", ray_features) + layer("alone", contour)[:, None]).clip(0)
    return layer("pair_out", layer("pair_hidden", pair).clip(0)), layer("ray_out", ray)[..., 0]

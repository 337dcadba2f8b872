"""How noisy an image is."""

from statistics import NormalDist

import numpy as np

_BLOCK = 16
_MAX_BLOCKS_PER_SIDE = 48
_LEAST_GRAINY_SHARE = 0.15
_MEDIAN_BIAS = 0.993  # a block's residuals have about 50 degrees of freedom
_OVERSHOOT = 0.55  # in deviations. Past a bound one deviation out, a normal variable's mean excess is 0.53.
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / 128) for i in range(128)])
_NORMAL_QUANTILES /= _NORMAL_QUANTILES.std()
_TRIED_LEVELS = np.geomspace(1e-3, 10, 64)


def sample_blocks(planes: np.ndarray) -> np.ndarray:
    """C x N x rows x columns: small blocks spread evenly over C x H x W planes."""
    size = np.minimum(planes.shape[1:], _BLOCK)
    rows, columns = (
        np.linspace(0, side - block, min(-(-side // block), _MAX_BLOCKS_PER_SIDE)).astype(int)
        for side, block in zip(planes.shape[1:], size, strict=True)
    )
    blocks = np.lib.stride_tricks.sliding_window_view(planes, tuple(size), axis=(1, 2))[:, rows[:, None], columns]
    return blocks.reshape(len(planes), -1, *size)


def grain(blocks: np.ndarray) -> np.ndarray:
    """The standard deviation of each channel's white noise, as it is in `sample_blocks`.

    A second difference along both axes cancels shading and level or upright edges (Immerkær 1996). The median over
    the blocks then sets aside those with texture.
    """
    residual = blocks.astype(np.float32)
    for axis in (2, 3):
        if blocks.shape[axis] > 2:
            residual = np.diff(residual, 2, axis) / np.float32(np.sqrt(6))
    deviations = np.sqrt(np.square(residual).mean(axis=(2, 3)))
    # A blank border is free of noise, and must not outvote the picture inside it.
    grainy = (np.abs(residual) > 0.05 * deviations[..., None, None]).mean(axis=(2, 3)) > 0.5
    voters = grainy | (grainy.mean(axis=1, keepdims=True) < _LEAST_GRAINY_SHARE)
    medians = [np.median(values[chosen]) for values, chosen in zip(deviations, voters, strict=True)]
    return np.array(medians) / _MEDIAN_BIAS


def before_clipping(observed: float, blocks: np.ndarray) -> float:
    """The level of Gaussian noise that leaves `observed` once values are clipped to 0..1, if the blocks' were."""
    if not (is_clipped(blocks) and observed > _TRIED_LEVELS[0]):
        return observed
    left = _clipped_noise(_TRIED_LEVELS, blocks).std(axis=1)
    return float(np.interp(observed, np.maximum.accumulate(left), _TRIED_LEVELS))


def unclipped(values: np.ndarray, level: float) -> np.ndarray:
    """Black and white moved out to about the mean of what was clipped to them, so that averages lose less."""
    return values + np.float32(_OVERSHOOT * min(level, 1)) * ((values == 1).view(np.int8) - (values == 0).view(np.int8))


def after_unclipping(level: float, blocks: np.ndarray) -> float:
    """What is left of noise of this level in blocks that were clipped, and then `unclipped`."""
    return float(unclipped(_clipped_noise(np.array([level]), blocks), level).std())


def is_clipped(blocks: np.ndarray) -> bool:
    return bool(blocks.min() >= 0 and blocks.max() <= 1 and ((blocks == 0) | (blocks == 1)).mean() > 0.01)


def _clipped_noise(levels: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """For each level, a row of values that stands for the median block. Clipping takes most near black and white."""
    tones, varied = blocks.mean(axis=(2, 3)), np.ptp(blocks, axis=(2, 3)) > 0
    tone = np.median(np.minimum(tones, 1 - tones)[varied]) if varied.any() else 0.5
    noise = levels[:, None] * _NORMAL_QUANTILES
    # Bisect for the true tone whose clipped mean is the one seen.
    low, high = -3 * levels, np.full(len(levels), 0.5)
    for _ in range(14):
        middle = (low + high) / 2
        clipped = np.clip(middle[:, None] + noise, 0, 1)
        darker = clipped.mean(axis=1) < tone
        low, high = np.where(darker, middle, low), np.where(darker, high, middle)
    return clipped

"""Logical/linear edge operators (Iverson and Zucker 1995).

A linear edge filter is split into parts that each test one property of an edge. Across it, the slope must peak here.
Along it, both the half ahead and the half behind must show the edge. Where all tests pass, the parts add up to the
linear response; where one fails, it vetoes the rest. So an operator stays silent beside an edge, past its end and at
a slant to it, and each orientation at a junction can answer for itself.
"""

from functools import cache
from math import comb, factorial

import cv2
import numpy as np

from scf_editor.geometry import direction
from scf_editor.kernels import fast_kernel

ORIENTATIONS = 12
ANGLES = np.arange(ORIENTATIONS) * 180 / ORIENTATIONS
"""The direction in which each operator's edge runs."""

WIDTH, LENGTH = 0.9, 2.4
"""The standard deviations of an operator across and along its edge, in cells."""

MARGIN = 9
"""How many cells round a patch the operators read."""

RESPONSE, IMBALANCE, GRADIENT, PROFILE = range(4)
"""The planes of `respond`. From PROFILE on, each channel has three: its derivatives across the edge."""

_REACH = 5
_THICKNESS = 0.45  # of the line along which the derivatives are summed; any thinner, and the grid would show
_UNIT = 7.6  # makes white noise of deviation 1 come out at about 1
_STABILISER = 1.2  # above 1, each half has a negative lobe behind it, and so falls silent where its edge ends
_PROBE = np.float32(0.8)  # how far to either side the slope must have begun to fall
_DOUBT = np.float32(0.5)  # a test fails outright only by this many standard deviations of the noise


def derivatives(patch: np.ndarray, gain: float) -> np.ndarray:
    """C x 9 x h x w Gaussian derivatives of C x h x w planes: x, y; xx, xy, yy; xxx, xxy, xyy, yyy."""
    result, kernels = np.empty((len(patch), 9, *patch.shape[1:]), np.float32), _gaussian_derivatives()
    orders = [(order - down, down) for order in (1, 2, 3) for down in range(order + 1)]
    for plane, targets in zip(patch, result, strict=True):
        for (across, down), target in zip(orders, targets, strict=True):
            cv2.sepFilter2D(plane, -1, gain * kernels[across], kernels[down], target)
    return result


def respond(derived: np.ndarray, orientation: int) -> np.ndarray:
    """One orientation's operator on a patch's `derivatives`: (3 + 3 C) x h x w, valid inside the MARGIN.

    The planes are the logical/linear response, the difference between the two halves, the plain gradient, and the
    linear parts. White noise of deviation 1 gives the linear edge filter a deviation of about 1.
    """
    channels, _, height, width = derived.shape
    steering, offsets, even, odd = _operator(orientation)
    result = np.zeros((PROFILE + 3 * channels, height * width), np.float32)
    _respond(derived.reshape(channels, 9, -1), steering, offsets @ (1, width), _REACH * (width + 1), even, odd, result)
    np.sqrt(result[:PROFILE], out=result[:PROFILE])
    return result.reshape(-1, height, width)


@cache
def _gaussian_derivatives() -> np.ndarray:
    """Sampled kernels of orders 0 to 3, corrected to be exact on cubics, so that they steer evenly."""
    x = np.arange(-3, 4.0)
    powers = x ** np.arange(4)[:, None]
    weighted = powers * np.exp(-0.5 * (x / WIDTH) ** 2)
    kernels = [
        np.linalg.solve(weighted[: n + 1] @ powers[: n + 1].T, np.eye(n + 1)[n]) @ weighted[: n + 1] for n in range(4)
    ]
    return np.array([factorial(order) * weights for order, weights in enumerate(kernels)], np.float32)


@cache
def _operator(orientation: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The weights that steer the derivatives, and the (x, y) offsets ahead with their even and odd weights."""
    tangent, (nx, ny) = direction([ANGLES[orientation], ANGLES[orientation] + 90])
    steering = [comb(order, k) * nx ** (order - k) * ny**k for order in (1, 2, 3) for k in range(order + 1)]
    offsets = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1).T
    along, aside = offsets @ tangent, offsets @ (nx, ny)
    even = np.exp(-0.5 * (along / LENGTH) ** 2 - 0.5 * (aside / _THICKNESS) ** 2) * np.clip(_REACH + 0.5 - along, 0, 1)
    even[abs(along) < 1e-9] /= 2  # these are counted ahead and behind
    kept = (along > -1e-9) & (even > 0.03)
    even = even[kept] * _UNIT / (2 * even[kept].sum())
    odd = even * _STABILISER * np.minimum(along[kept], 1)
    return np.array(steering, np.float32), offsets[kept], even.astype(np.float32), odd.astype(np.float32)


@fast_kernel
def both(x: np.float32, y: np.float32) -> np.float32:
    """Logical/linear AND: the sum if the signs agree, or else the negative one, with a ramp between."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    x_holds, y_holds = min(max(half + x * half / _DOUBT, zero), one), min(max(half + y * half / _DOUBT, zero), one)
    return x * (one - x_holds * (one - y_holds)) + y * (one - y_holds * (one - x_holds))


@fast_kernel
def _half(slope: np.float32, bend: np.float32, peak: np.float32) -> np.float32:
    """The tests across the edge: a rising step, whose slope grows on one side and falls on the other."""
    return both(slope, np.float32(0.25) * both(bend - _PROBE * peak, -bend - _PROBE * peak))


@fast_kernel
def _respond(
    derived: np.ndarray,
    steering: np.ndarray,
    offsets: np.ndarray,
    skip: int,
    even: np.ndarray,
    odd: np.ndarray,
    out: np.ndarray,
) -> None:
    """Planes are flat, so that a shift is one offset and every loop is long enough to vectorise."""
    size = derived.shape[2]
    count, half = size - 2 * skip, np.float32(0.5)
    steered, differences = np.empty(size, np.float32), np.empty((3, count), np.float32)
    response, imbalance, gradient = out[RESPONSE, skip:], out[IMBALANCE, skip:], out[GRADIENT]
    for channel in range(len(derived)):
        sums = out[PROFILE + 3 * channel : PROFILE + 3 * channel + 3]
        first = 0
        for order in range(3):
            steered[:] = 0
            for term in range(first, first + order + 2):
                source, weight = derived[channel, term], steering[term]
                for i in range(size):
                    steered[i] += weight * source[i]
            first += order + 2
            total, difference = sums[order, skip:], differences[order]
            difference[:] = 0
            for tap in range(len(offsets)):
                ahead, behind, a, b = (
                    steered[skip + offsets[tap] :],
                    steered[skip - offsets[tap] :],
                    even[tap],
                    odd[tap],
                )
                for i in range(count):
                    total[i] += a * (ahead[i] + behind[i])
                    difference[i] += b * (ahead[i] - behind[i])
        slope, bend, peak = sums[0, skip:], sums[1, skip:], sums[2, skip:]
        d_slope, d_bend, d_peak = differences[0], differences[1], differences[2]
        for i in range(count):
            sign = half if slope[i] > 0 else -half
            front = _half(sign * (slope[i] + d_slope[i]), sign * (bend[i] + d_bend[i]), sign * (peak[i] + d_peak[i]))
            back = _half(sign * (slope[i] - d_slope[i]), sign * (bend[i] - d_bend[i]), sign * (peak[i] - d_peak[i]))
            response[i] += max(both(front, back), np.float32(0)) ** 2
        for i in range(count):
            imbalance[i] += d_slope[i] ** 2
        dx, dy = derived[channel, 0], derived[channel, 1]
        for i in range(size):
            gradient[i] += np.float32(16) * (dx[i] * dx[i] + dy[i] * dy[i])

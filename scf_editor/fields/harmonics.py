"""The walk's time-integrated Green's function, as angular harmonics on rings round the start.

For a walk that starts at the origin with heading 0, the time spent at radius r, bearing φ and heading θ is

    G = 1/4π² Σ_mn H_mn(r) cos(mθ - (m - n)φ),        H_mn(r) = ∫ ρ J_|m-n|(ρr) Q_mn(ρ) dρ,

where Q(ρ) inverts the steady-state Fokker-Planck operator at spatial frequency ρ. That operator is tridiagonal, so Q
is a product of continued fractions, all positive. Rings and frequencies are both spaced geometrically, which turns
the Hankel transform into a correlation with a fixed filter. No grid is involved, so nothing wraps round and no
direction is special.
"""

import math
from functools import cache

import numpy as np

from scf_editor.kernels import THREADS, fast_kernel, parallel_map

RINGS_PER_OCTAVE = 8
FIRST_OCTAVE = -3
POSITION_BLUR = 0.7
"""The Gaussian, in pixels, that keeps a walk's thin start from falling between pixel centres."""

_LOG_STEP = np.log(2) / RINGS_PER_OCTAVE
_FILTER_LENGTH = 512
_STIRLING_SHIFT = 12
_FILTER_ORIGIN = 336  # the sample at ρr = 1
_EXTRA_MODES = 48  # lets the continued fractions forget their starting guess


def ring_radii(octaves: int) -> np.ndarray:
    """The rings, out to 2 ** octaves pixels."""
    return 2.0 ** (np.arange(FIRST_OCTAVE * RINGS_PER_OCTAVE, octaves * RINGS_PER_OCTAVE + 1) / RINGS_PER_OCTAVE)


def harmonics(sigma: float, tau: float, octaves: int, end_modes: int, start_modes: int) -> np.ndarray:
    """H[m, n + start_modes, ring] for 0 <= m <= end_modes <= start_modes and |n| <= start_modes."""
    radii = ring_radii(octaves)
    lowest = max(np.log(1e-5 / max(radii[-1], tau)), -20)
    steps = np.arange(int(lowest / _LOG_STEP), int(np.log(7 / POSITION_BLUR) / _LOG_STEP))
    rho = np.exp(steps * _LOG_STEP)
    ratios, diagonal = _continued_fractions(rho, sigma, tau, start_modes)
    diagonal *= rho * np.exp(-0.5 * (rho * POSITION_BLUR) ** 2)
    filters = _hankel_filters(1 << (end_modes + start_modes).bit_length())
    first_tap = _FILTER_ORIGIN + steps[0] + FIRST_OCTAVE * RINGS_PER_OCTAVE
    result = np.empty((end_modes + 1, 2 * start_modes + 1, len(radii)))
    parallel_map(
        lambda first: _transform(ratios, diagonal, filters, first_tap, 1 / radii, first, THREADS, result),
        range(THREADS),
    )
    return result


@cache
def _hankel_filters(orders: int) -> np.ndarray:
    """t J_l(t) at geometric steps of t, band-limited so that sums over those steps equal integrals."""
    nyquist = np.pi / _LOG_STEP
    omega = np.linspace(0, 2 * nyquist, _FILTER_LENGTH + 1)
    order = np.arange(orders)[:, None]
    mellin_phase = omega * np.log(2) + 2 * gamma_phase((order + 1 + 1j * omega) / 2)
    spectrum = np.exp(-1j * mellin_phase) * [math.erfc(x) for x in (omega - nyquist) / 2.5]
    return np.roll(np.fft.irfft(spectrum)[:, ::2], _FILTER_ORIGIN, axis=1)


def gamma_phase(z: np.ndarray) -> np.ndarray:
    """The argument of Γ(z) for Re z > 0, by Stirling's series. Importing SciPy's would add a seventh to a command."""
    far = z + _STIRLING_SHIFT
    series = (far - 0.5) * np.log(far) - far + (1 / 12 - (1 / 360 - 1 / (1260 * far**2)) / far**2) / far
    return series.imag - np.angle(math.prod(z + k for k in range(_STIRLING_SHIFT)))


@fast_kernel
def _continued_fractions(rho: np.ndarray, sigma: float, tau: float, modes: int) -> tuple[np.ndarray, np.ndarray]:
    """Q[m, n] / Q[m - 1, n] for m > n, and Q[n, n]. Both are indexed by mode + modes, then by frequency."""
    top = modes + _EXTRA_MODES
    ratios = np.empty((2 * top + 1, len(rho)))
    loss = np.empty(2 * top + 1)
    for mode in range(len(loss)):
        loss[mode] = 1 / tau + 0.5 * (sigma * (mode - top)) ** 2
    for j in range(len(rho)):
        ratios[-1, j] = rho[j] / (loss[-1] + np.sqrt(loss[-1] ** 2 + rho[j] ** 2))
    for mode in range(2 * top - 1, -1, -1):
        for j in range(len(rho)):
            ratios[mode, j] = rho[j] / (2 * loss[mode] + rho[j] * ratios[mode + 1, j])
    diagonal = np.empty((2 * modes + 1, len(rho)))
    for n in range(-modes, modes + 1):
        for j in range(len(rho)):
            coupling = ratios[top + n + 1, j] + ratios[top - n + 1, j]
            diagonal[n + modes, j] = 1 / (loss[top + n] + 0.5 * rho[j] * coupling)
    return ratios[_EXTRA_MODES:-_EXTRA_MODES], diagonal


@fast_kernel
def _transform(
    ratios: np.ndarray,
    diagonal: np.ndarray,
    filters: np.ndarray,
    first_tap: int,
    ring_scale: np.ndarray,
    first: int,
    stride: int,
    result: np.ndarray,
) -> None:
    """Fill the share of `result` with m = first, first + stride, ... by way of H[m, n] = H[n, m] = H[-m, -n]."""
    end_modes, modes, count = len(result) - 1, len(ratios) // 2, ratios.shape[1]
    spectrum, rings = np.empty(count), np.empty(result.shape[2])
    for m in range(first, end_modes + 1, stride):
        for side in (1, -1):
            # Away from the diagonal, each Q is the one before it times a ratio.
            for j in range(count):
                spectrum[j] = diagonal[m + modes, j]
            lowest = 0
            for order in range(modes - side * m + 1):
                n = m + side * order
                if order:
                    step = ratios[side * n + modes]
                    for j in range(count):
                        spectrum[j] = spectrum[j] * step[j] if spectrum[j] > 1e-30 else 0.0
                if abs(n) < m or (side < 0 and n == m):
                    continue
                while lowest < count - 4 and spectrum[lowest] < 1e-16:
                    lowest += 1
                _correlate(spectrum, lowest, filters[order, first_tap:], rings)
                for ring in range(len(rings)):
                    result[m, n + modes, ring] = rings[ring] * ring_scale[ring]
                if m < abs(n) <= end_modes:
                    mirror = modes + (m if n > 0 else -m)
                    for ring in range(len(rings)):
                        result[abs(n), mirror, ring] = result[m, n + modes, ring]


@fast_kernel
def _correlate(signal: np.ndarray, lowest: int, taps: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for j in range(len(signal) - 4, max(lowest - 4, -1), -4):
        a, b, c, d = signal[j], signal[j + 1], signal[j + 2], signal[j + 3]
        window = taps[j:]
        for i in range(len(out)):
            out[i] += a * window[i] + b * window[i + 1] + c * window[i + 2] + d * window[i + 3]

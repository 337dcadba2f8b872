"""The sigma under which some curves are likeliest, given their ends.

A curve is read as its two end headings and the headings of K equal chords. For a walk these are means of a Brownian
motion, so they are Gaussian, with the log density -(K + 1) log σ - E / 2σ² for a bending energy E. To condition on the
ends is to divide by their affinity, which is the exact scheme's Green's function.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.fields.green import green_function, pair_affinities
from scf_editor.geometry import MAX_KEYPOINTS, Curve, angle_of, arc_lengths, points_at, turn
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import MAX_SIGMA, WalkSettings

MAX_CURVES = MAX_KEYPOINTS // 2

_CHORDS = 2 ** np.arange(8)
_SMOOTH_LEVEL = 2  # four chords: about as much shape as a few control points give
_END = 1 / 32  # the ends are taken this far in, where a chord can be centred on them
_POINTS_PER_CHORD = 2
_WIDEST_DETOUR, _MOST_HALVINGS = 2.5, 4
_STRAIGHT = 1e-5  # energy times length: an arc that turns through 0.2°

_SIGNIFICANCE = 0.005
_TOLERATED_RATIO, _TOLERATED_LAST = 1.8, 3  # between levels; the last has too few points to a chord to be exact
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 28, 200  # degrees of freedom
_READING_ERROR = 0.01  # as a share of the ends' energy
_STIFFEST_WALK = 1000  # the ends' energy over σ²; beyond it, the wobble is only that of a polygon round a smooth curve
_USUAL_BEND, _RAREST_BEND = 6, 16  # the same ratio: one walk in 20 bends more; the field still joins the ends

_TABLES, _BINS, _CELLS_PER_GAP, _MOST_CELLS = 5, 72, 256, 2**14
_WOBBLES = (0.02, 16)  # the range of σ² times the gap in which a table is read
_FAINTEST = 1e-5  # against a straight pair; a table's tail is noise


class _Reading(NamedTuple):
    """A curve's ends as two keypoints; its energy for each of _CHORDS; and the last that its points resolve."""

    ends: np.ndarray
    energies: np.ndarray
    finest: int
    length: float


def fit_sigma(
    curves: Iterable[Curve | ArrayLike], tau: float | None = None, *, progress: Progress = no_progress
) -> float:
    """The sigma that makes some curves likeliest under the default scheme, given their end points and headings.

    Parameters
    ----------
    curves : each a `Curve` or M x 2 points, drawn by hand or simulated. Straight ones count, but one must bend.
    tau : the walk's reach, which is not fitted. By default it is the curves' median gap.
    progress : called with the finished share; it may raise to cancel.

    Returns
    -------
    Sigma in radians per √pixel. For smooth curves it is no less than the field needs to join their ends.

    Examples
    --------
    >>> x = np.linspace(0, 100, 101)
    >>> gentle, wavy = (np.column_stack([x, height * np.sin(x / 12)]) for height in (2, 10))
    >>> round(fit_sigma([gentle]), 2), round(fit_sigma([wavy]), 2)
    (0.05, 0.25)
    """
    tau = WalkSettings.checked({"tau": tau}).tau
    paths = [(curve if isinstance(curve, Curve) else Curve(cast(np.ndarray, curve))).points for curve in curves]
    if len(paths) > MAX_CURVES:
        raise InputError(f"{len(paths):,} curves are more than the limit of {MAX_CURVES:,}")
    readings: list[_Reading] = []
    for path in paths:
        progress(0.0)
        readings += _read(path, _MOST_HALVINGS)
    if not readings:
        raise InputError("there are no curves to fit sigma to; draw one or more first")
    ends, energies, finest, lengths = (np.array(column) for column in zip(*readings, strict=True))
    if (energies[:, _SMOOTH_LEVEL] * lengths).max() < _STRAIGHT:
        raise InputError("the curves are straight, which only a sigma of 0 fits; draw one that bends")

    bends = energies[:, 0]
    # Round a sharp bend, a stiff walk's broadest wobble is lost in the error with which that bend is read.
    stiff = (energies[:, _SMOOTH_LEVEL] - energies[:, _SMOOTH_LEVEL - 1]).sum() < _READING_ERROR * bends.sum()
    level = _walk_level(energies, finest, _SMOOTH_LEVEL + int(stiff))
    given = _SMOOTH_LEVEL if level and stiff else 0
    # Chords of only two points show whether a curve wobbles, but understate how much.
    levels = np.clip(finest - 1, _SMOOTH_LEVEL, level or _SMOOTH_LEVEL)
    excess = (energies[np.arange(len(levels)), levels] - energies[:, given]).sum()
    freedom = (_freedoms()[levels] - _freedoms()[given]).sum()
    # The likeliest path between two ends is likelier the smaller sigma is, until no walk would find those ends at all.
    least = bends.mean() / _STIFFEST_WALK if level else max(bends.mean() / _USUAL_BEND, bends.max() / _RAREST_BEND)
    guess = max(excess / freedom, least)
    variances = np.geomspace(max(guess / 4, least), 4 * guess, 2000)
    likelihood = -freedom / 2 * np.log(variances) - excess / (2 * variances)
    likelihood -= _wide_angle_terms(ends, bends, tau, variances, progress)
    return min(float(np.sqrt(variances[likelihood.argmax()])), MAX_SIGMA)


def _read(points: np.ndarray, halvings: int) -> Iterator[_Reading]:
    """A loop has no gap, so it is read in parts. Their likelihoods multiply, since a walk has no memory."""
    along = arc_lengths(points)
    length = along[-1]

    def at(shares: ArrayLike) -> np.ndarray:
        return points_at(points, along, np.multiply(shares, length))

    start, end = at([_END, 1 - _END])
    if length >= _WIDEST_DETOUR * np.hypot(*(end - start)):
        if length and halvings:
            for half in ([points[along < length / 2], at([0.5])], [at([0.5]), points[along > length / 2]]):
                yield from _read(np.vstack(half), halvings - 1)
        return
    first, _, last = angle_of(np.diff(at([0, 2 * _END, 1 - 2 * _END, 1]), axis=0))
    energies = np.empty(len(_CHORDS))
    for level, count in enumerate(_CHORDS):
        chords = angle_of(np.diff(at(np.linspace(_END, 1 - _END, count + 1)), axis=0))
        turns = np.radians(turn([first, *chords], [*chords, last]))
        energies[level] = turns @ _precision(count) @ turns / ((1 - 2 * _END) * length)
    resolved = np.searchsorted(_CHORDS, (len(points) - 1) / _POINTS_PER_CHORD, "right") - 1
    yield _Reading(np.array([(*start, first), (*end, last + 180)]), energies, max(int(resolved), _SMOOTH_LEVEL), length)


@cache
def _precision(chords: int) -> np.ndarray:
    """The inverse covariance of the turns from a heading, through equal chords, to a heading, for σ² x length = 1."""
    variances = np.r_[1, np.full(chords - 1, 2), 1] / 3
    return chords * np.linalg.inv(np.diag(variances) + (np.eye(chords + 1, k=1) + np.eye(chords + 1, k=-1)) / 6)


@cache
def _freedoms() -> np.ndarray:
    """For each of _CHORDS: a walk's mean energy beyond that of its ends, in σ².

    That would be one less than the chords, but the end headings are means too, which takes a little off.
    """
    means = []
    for count in _CHORDS:
        cuts = np.linspace(_END, 1 - _END, count + 1)
        spans = np.array([np.r_[0, cuts[:-1], 1 - 2 * _END], np.r_[2 * _END, cuts[1:], 1]])
        # Differences of a Brownian motion have the covariance -|s - t| / 2, here averaged over each pair of chords.
        corners = np.abs(np.subtract.outer(spans, spans)) ** 3 / 12
        covariance = np.diff(np.diff(corners, axis=0), axis=2)[0, :, 0] / np.outer(*2 * [spans[1] - spans[0]])
        means.append((_precision(count) * np.diff(np.diff(covariance, axis=0), axis=1)).sum() / (1 - 2 * _END))
    return np.array(means) - means[0]


def _walk_level(energies: np.ndarray, finest: np.ndarray, first: int) -> int | None:
    """The last level up to which, from the `first`, the curves wobble as walks do, or None if they are smooth.

    Halving a walk's chords adds σ² of energy for each new chord. A spline adds ever less, and a shaky hand ever more.
    """
    from scipy.special import fdtr

    gains, total, freedom, reached = np.diff(energies, axis=1).clip(min=1e-30), 0.0, 0, 0
    for level in range(first, finest.max() + 1):
        gain, added = gains[finest >= level, level - 1].sum(), (finest >= level).sum() * _CHORDS[level - 1]
        if freedom:
            ratio = gain / added / (total / freedom)
            chance = fdtr(added, freedom, ratio)
            tolerated = _TOLERATED_LAST if level == finest.max() else _TOLERATED_RATIO
            if min(chance, 1 - chance) < _SIGNIFICANCE and max(ratio, 1 / ratio) > tolerated:
                break
        total, freedom, reached = total + gain, freedom + added, level
    # A spline may pass for a walk at a scale or two, so curves that stop wobbling must have done so for longer.
    stopped = reached < finest.max()
    enough = reached > first + stopped and freedom >= (_AMPLE_EVIDENCE if stopped else _LEAST_EVIDENCE)
    return reached if enough and total / freedom * _STIFFEST_WALK > energies[:, 0].mean() else None


def _wide_angle_terms(
    ends: np.ndarray, bends: np.ndarray, tau: float | None, variances: np.ndarray, progress: Progress
) -> np.ndarray:
    """For each σ²: the ends' summed log affinity, less the -2 log σ - bend / 2σ² that it is at small angles."""
    gaps = np.hypot(*(ends[:, 1, :2] - ends[:, 0, :2]).T)
    cell = max(gaps.min() / _CELLS_PER_GAP, gaps.max() / _MOST_CELLS)
    keypoints, sources = ends.reshape(-1, 3) / (cell, cell, 1), 2 * np.arange(len(ends))
    straight = np.vstack([np.outer(gaps / cell, (1, 0, 0)) + np.array([0, 0, 180]), (0, 0, 0)])
    tau = max(tau or np.median(gaps), gaps.max() / 5)  # a table ends where too few walks are left
    nodes = np.geomspace(variances[-1], variances[0], _TABLES)
    nodes = nodes[(nodes * gaps.max() >= _WOBBLES[0]) & (nodes * gaps.min() <= _WOBBLES[1])]
    terms = np.full((len(ends), len(nodes)), np.nan)
    for index, variance in enumerate(nodes):
        progress(index / len(nodes))
        green = green_function(np.sqrt(variance * cell), tau / cell, _BINS, 2 * gaps.max() / cell)
        affinity = pair_affinities(green, keypoints, sources, sources + 1)
        best = pair_affinities(green, straight, np.full_like(sources, len(gaps)), sources // 2)
        known = (affinity > _FAINTEST * best) & (gaps > _CELLS_PER_GAP / 8 * cell)
        known &= (variance * gaps >= _WOBBLES[0]) & (variance * gaps <= _WOBBLES[1])
        terms[known, index] = np.log(affinity[known] * variance) + bends[known] / (2 * variance)

    total = np.zeros(len(variances))
    for row in terms:
        progress(1.0)
        if (known := np.isfinite(row)).any():  # a walk too stiff for a table keeps close to the small-angle form
            total += np.interp(1 / variances, 1 / nodes[known], row[known])
    return total

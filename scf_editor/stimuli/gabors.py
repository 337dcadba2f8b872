"""A contour of Gabor patches among distractors (Field, Hayes and Hess 1993)."""

from collections.abc import Sequence

import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import turn
from scf_editor.settings.stimuli_arrays import GaborDesign, GaborOutline, GaborPath
from scf_editor.stimuli.layout import (
    GABOR_REACH,
    Gabors,
    Layout,
    both_ways,
    check_fit,
    element_table,
    shuffled,
    stream,
    turned,
    two_each,
)
from scf_editor.stimuli.levels import Levels
from scf_editor.stimuli.paths import Path, outline_path, random_path
from scf_editor.stimuli.scatter import AREA_EACH, CLOSEST, scatter

_SHAPE, _PLACE, _NOISE, _JITTER, _ANGLES, _PHASES, _SHUFFLE = range(7)
_APART = 4  # envelopes between centres, below which patches run together
_LONGEST_SEARCH = 24


def gabor_path(design: GaborPath, levels: Levels) -> Layout:
    closest = min(CLOSEST, 1 - design.spacing_jitter)
    _check_patches(design, closest)
    _field_size(design, design.elements)  # the commonest refusal, and the quickest
    widest = float((_room(design) - 2 * _rim(design)).min())
    return _among_distractors(design, random_path(design, widest, stream(design.seed, _SHAPE)), closest, levels)


def gabor_outline(design: GaborOutline, levels: Levels, strokes: Sequence[np.ndarray]) -> Layout:
    _check_patches(design, CLOSEST)
    return _among_distractors(design, outline_path(strokes, design.spacing, design.envelope), CLOSEST, levels)


def _among_distractors(design: GaborDesign, path: Path, closest: float, levels: Levels) -> Layout:
    """`closest` is the least distance between the contour's elements, in spacings."""
    on_path, total = len(path.centres), len(path.centres) + design.distractors
    centres = turned(path.centres, design.rotation)
    low, high = centres.min(axis=0) - _rim(design), centres.max(axis=0) + _rim(design)
    needed = 2 * np.maximum(-low, high) if design.centred else high - low
    check_fit(needed + design.shape[::-1] - _room(design), design.shape)
    size = np.maximum(_field_size(design, on_path), needed) if design.distractors else _room(design)
    centres += size / 2 if design.centred else (size - needed) * stream(design.seed, _PLACE).random(2) - low

    first, second = path.pairs.T // 2
    measures = {
        "mean_turn": float(np.abs(turn(path.angles[first], path.angles[second])).mean()),
        "mean_spacing_px": float(np.hypot(*(centres[first] - centres[second]).T).mean()),
    }
    if design.distractors:
        apart, match = closest * design.spacing * design.noise_spacing, design.noise_spacing == 1
        others, check = scatter(centres, design.distractors, size, apart, match, stream(design.seed, _NOISE))
        centres = np.vstack([centres, others])
        measures |= {"density_auc": check.auc, "density_p": check.p}
    centres -= size / 2

    jitter = design.orientation_jitter * (2 * stream(design.seed, _JITTER).random(on_path) - 1)
    angles = 360 * stream(design.seed, _ANGLES).random(total)
    angles[:on_path] = path.angles + design.rotation + design.element_rotation + jitter
    if design.control:
        # Alone, a contour's own orientations would still line up however they were shuffled.
        random = stream(design.seed, _SHUFFLE)
        angles = shuffled(angles, random) if design.distractors >= 4 * on_path else 360 * random.random(total)
    phases = (design.phase + design.random_phase * 360 * stream(design.seed, _PHASES).random(total)) % 360
    # A patch looks the same turned round, so the contour joins whichever of its ends faces the next.
    reversed_ = np.abs(turn(angles[:on_path], path.angles + design.rotation)) > 90 + 1e-9
    roles = np.where(np.arange(total) < on_path, "decoy" if design.control else "contour", "distractor")
    envelopes = closest * design.spacing * min(design.noise_spacing, 1) / design.envelope
    amplitude = levels.amplitude(design, design.contrast, 6 * np.exp(-0.5 * envelopes**2))
    return Layout(
        element_table(roles, centres, angles, 4 * design.envelope, design.wavelength / 2, phase=phases),
        both_ways(centres, angles),
        *two_each(total),
        path.pairs ^ reversed_[path.pairs // 2],
        gabors=Gabors(np.column_stack([centres, angles, phases]), design.wavelength, design.envelope, amplitude),
        chain=min(_longest_run(path.pairs), on_path, _LONGEST_SEARCH),
        measures=measures,
    )


def _room(design: GaborDesign) -> np.ndarray:
    """The width and height within which the centre of a patch leaves all of it on the image."""
    return np.array([design.width, design.height]) - 2 * GABOR_REACH * design.envelope


def _rim(design: GaborDesign) -> float:
    """How far the contour stays from the edge of the noise, so that distractors surround it."""
    return design.spacing if design.distractors else 0.0


def _field_size(design: GaborDesign, on_path: int) -> np.ndarray:
    """The width and height that the elements cover at their density. Raises if the image is smaller."""
    room, each = np.maximum(_room(design), 1e-3), AREA_EACH * (design.spacing * design.noise_spacing) ** 2
    share = (on_path + design.distractors) * each / room.prod()
    if design.distractors and share > 1:
        most = int(room.prod() / each) - on_path
        raise InputError(
            f"{on_path + design.distractors} elements do not fit in {design.width} x {design.height} px; "
            + (f"use at most {most} distractors or " if most > 0 else "use ")
            + f"{int(100 / np.sqrt(share))}% of the spacing, or raise width and height"
        )
    return room * np.sqrt(share)


def _check_patches(design: GaborDesign, closest: float) -> None:
    if design.wavelength <= 2 or design.envelope < 1:
        raise InputError("pixels cannot show a wavelength of 2 px or less, or an envelope under 1 px")
    if (needed := _APART / (closest * min(design.noise_spacing, 1))) * design.envelope > design.spacing * (1 + 1e-9):
        raise InputError(f"the patches would overlap; spacing must be at least {needed:.3g} times envelope")


def _longest_run(pairs: np.ndarray) -> int:
    """The most elements that are joined one after another."""
    breaks = np.flatnonzero(pairs[1:, 0] // 2 != pairs[:-1, 1] // 2)
    return int(np.diff([-1, *breaks, len(pairs) - 1]).max()) + 1

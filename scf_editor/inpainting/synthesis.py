"""Coarse-to-fine patch synthesis of one window."""

from functools import partial
from typing import NamedTuple

import numpy as np

from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.drafts import Draft, read_drafts
from scf_editor.inpainting.layout import Targets, find_sources, find_targets
from scf_editor.inpainting.matching import Matches, Search, Taste, inherited_places
from scf_editor.inpainting.prior import Prior, build_priors, tether
from scf_editor.inpainting.pyramid import KNOWN, Level, enlarge, halved
from scf_editor.inpainting.texture import add_texture, restore_grain
from scf_editor.inpainting.voting import Ballot
from scf_editor.progress import Progress

COARSEST_DEPTH = 10
"""Halving stops when no pixel of the hole is further than this from the rim."""

LAYOUT_LEVELS = 3
"""The coarsest levels decide what goes where. Finer ones only add detail to that."""

FIRST_PASSES, LONE_PIXEL_PASSES = 3, 12
"""Where only single pixels can be copied, no overlapping patch outvotes a poor first match, so search for longer."""

SMALL_HOLE, LARGE_HOLE = 2500, 30_000
HELD = 0.2
LAYOUT_SHARPNESS, DETAIL_SHARPNESS = 0.7, 1.5
CONTRASTS = (1.1, 1.1, 1.5, 2.2)
"""`Taste.contrast`, from the coarsest level on. A taste for more than is there would grow false objects early on."""


class Effort(NamedTuple):
    """How a level is worked: patch radius and spacing, rounds of search and vote, and whether sources may jump."""

    radius: int
    stride: int
    rounds: int
    roam: bool


def synthesise(
    finest: Level, depth: float, random: np.random.Generator, progress: Progress, draft_step: int = 0
) -> None:
    """Fill a level's hole in place. No pixel of it is much further than `depth` from the rim.

    With a `draft_step`, what the hole holds is kept at that scale, and only finer detail is added.
    """
    pulse = partial(progress, 0.0)
    levels = _pyramid(finest, depth, pulse)
    drafts = read_drafts(levels, draft_step, pulse) if draft_step else None
    priors = build_priors(levels, pulse)
    shares = np.sqrt([len(level.hole_pixels) for level in levels]).cumsum()
    solved = None
    for index, (level, prior) in enumerate(zip(levels, priors, strict=True)):
        if solved is not None:
            enlarge(levels[index - 1], level, pulse)
        solved = _solve(level, prior, drafts[index] if drafts else None, solved, depth, index, random, pulse)
        progress(float(shares[index] / shares[-1]))
    restore_grain(finest, pulse)


def _pyramid(finest: Level, depth: float, pulse: Pulse) -> list[Level]:
    """The levels, coarsest first."""
    add_texture(finest, pulse)
    levels = [finest]
    while depth / levels[-1].step > COARSEST_DEPTH:
        level = halved(levels[-1], pulse)
        if not (level.hole.any() and (level.state >= KNOWN).any()):
            break
        levels.append(level)
    for level in levels[1:]:
        add_texture(level, pulse)
    return levels[::-1]


def _effort(level: Level, first: bool) -> Effort:
    size = len(level.hole_pixels)
    if size > LARGE_HOLE and not first:
        return Effort(radius=3, stride=4, rounds=3, roam=False)
    if level.step == 1:
        # Few, small patches per pixel: averaging more would wear the grain down.
        return Effort(radius=2, stride=2, rounds=4, roam=True)
    if size > SMALL_HOLE:
        return Effort(radius=3, stride=2, rounds=4, roam=True)
    return Effort(radius=3, stride=1, rounds=8 if first else 6, roam=True)


def _solve(
    level: Level,
    prior: Prior,
    draft: Draft | None,
    coarser: tuple[Targets, Matches] | None,
    depth: float,
    index: int,
    random: np.random.Generator,
    pulse: Pulse,
) -> tuple[Targets, Matches] | None:
    """Alternate between matching patches and voting on pixels. None if the level has nothing to copy."""

    def hold(everywhere: bool) -> None:
        # A draft has had its own say on the guides. Where it ignored one, the prior would leave a ghost line.
        if draft:
            draft.enforce(pulse)
        else:
            tether(level, prior, everywhere, pulse)

    first, lays_out = coarser is None, index < LAYOUT_LEVELS
    effort = _effort(level, first)
    sources = find_sources(level, effort.radius, pulse)
    if sources is None:
        if draft:
            draft.enforce(pulse)
        return None
    targets = find_targets(level, sources.patch, effort.stride, first, pulse)
    matches = Matches.starting_at(None if coarser is None else inherited_places(*coarser, targets), targets)
    # Along a guide the coarser level's sources are a pixel or two off, so those patches always search afresh.
    guided = np.isin(targets.centres @ (1, level.state.shape[1]), level.hole_pixels[prior.hold > HELD])
    taste = Taste(depth / level.step, CONTRASTS[min(index, len(CONTRASTS) - 1)], guided)
    search = Search(level, targets, sources, matches, taste, pulse)
    ballot = Ballot(level, targets, sources, matches, pulse)
    first_passes = FIRST_PASSES if len(sources.patch.inward) > 1 else LONE_PIXEL_PASSES
    for round_index in range(effort.rounds):
        hold(everywhere=lays_out and round_index > 0)
        # Matched against a blurry enlargement, patches would drift to smooth sources. Add the detail first.
        keep = round_index == 0 and not (lays_out or first)
        for _ in range(first_passes if first and round_index == 0 else 1):
            search.improve(effort.roam, keep, random)
        search.update_crowding()
        last = level.step == 1 and round_index == effort.rounds - 1
        ballot.vote(LAYOUT_SHARPNESS if lays_out and not last else DETAIL_SHARPNESS)
    if level.step == 1:
        # No source has an edge just where the guide runs, so the last word there is the prior's.
        hold(everywhere=False)
    ballot.close_seam(DETAIL_SHARPNESS)
    return targets, matches

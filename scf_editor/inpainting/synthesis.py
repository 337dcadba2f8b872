"""Coarse-to-fine patch synthesis of one window."""

from functools import partial

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.diffusion import diffuse
from scf_editor.inpainting.layout import find_sources, find_targets
from scf_editor.inpainting.matching import Matches, Preferences, improve, inherit
from scf_editor.inpainting.patches import POSES, TURNS, round_patch
from scf_editor.inpainting.pyramid import KNOWN, Level, enlarge, halved, measure_texture
from scf_editor.inpainting.voting import vote
from scf_editor.simd import LANES

P = dict(radius=3, coarsest=6., hole_w=.3, across=.3, tex=.3, share=.6, limit=.15, turn=.2, mirror=.1, dist=.3, floor=1e-4,
  rounds=6, rounds0=4, tries=10, say=1., fall=2., fsay=2., ffall=1.5, stride0=1, prior=0.)


def synthesise(finest: Level, depth: float, seed: int, pulse: Pulse) -> None:
    random = np.random.default_rng(seed)
    measure_texture(finest, pulse)
    patch = round_patch(P["radius"])
    levels, sources = [finest], [find_sources(finest, patch)]
    while depth / levels[-1].step > P["coarsest"]:
        levels.append(halved(levels[-1], pulse))
        sources.append(find_sources(levels[-1], patch))
    coarser = None
    targets = None
    for level, source in zip(levels[::-1], sources[::-1], strict=True):
        pixels = level.hole_pixels
        if coarser is None:
            if (level.state >= KNOWN).any():
                level.features[level.hole] = level.features[level.state >= KNOWN].mean(axis=0)
        else:
            enlarge(coarser.features, coarser.state, level.features, pixels, 0, len(pixels))
        if targets is None:
            diffuse(level.features, level, 60, pulse)
        coarser = level
        if not len(source.pixels) or not len(pixels):
            targets = None
            continue
        large = len(pixels) > 20000
        old, targets = targets, find_targets(level, patch, 3 if large else P["stride0"] if level is finest else 1, P["hole_w"], P["across"])
        n = len(targets.centres)
        places = np.full((n, 3), -1, np.int32) if old is None else inherit(old, matches.places, targets, source.allowed)
        matches = Matches(places, np.empty(n, np.float32), np.empty((n, LANES), np.float32))
        factors = np.full(POSES, 1 + P["turn"], np.float32); factors[0] = 1; factors[TURNS] = 1 + P["mirror"]
        lanes = lambda c, t: np.repeat(np.float32([c, t]), 4)
        preferences = Preferences(lanes(1, P["tex"]), lanes(P["share"], 0), lanes(P["limit"], 0), factors, P["dist"] * level.step / depth, P["floor"])
        r = P["radius"]
        slots = np.full((2 * r + 1,) * 2, -1); slots[patch.offsets[0, :, 1] + r, patch.offsets[0, :, 0] + r] = np.arange(len(patch.inward))
        rounds = 2 if large else P["rounds0"] if level is finest else P["rounds"]
        for i in range(rounds):
            for j in range(3 if old is None and i == 0 else 1):
                in_runs(partial(improve, level.features, targets, source, preferences, places.copy(), matches, P["tries"], 2 if large else max(level.state.shape) // 2, (i + j) % 2 == 1, int(random.integers(1 << 62))), n, 2048, pulse)
            last = level is finest and i == rounds - 1
            say = (matches.costs.astype(float) / 1e-2) ** -P["fsay" if last else "say"]
            falloff = np.exp(-(patch.offsets[0] ** 2).sum(1) / (2 * P["ffall" if last else "fall"] ** 2))
            in_runs(partial(vote, level.features, targets, source.offsets, slots, matches, say, falloff, pixels, level.features), len(pixels), 16384, pulse)

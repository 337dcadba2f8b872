"""Coarse-to-fine patch synthesis of one window."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scf_editor.inpainting.bands import Pulse, in_runs
from scf_editor.inpainting.diffusion import diffuse
from scf_editor.inpainting.layout import find_sources, find_targets
from scf_editor.inpainting.matching import Matches, Preferences, Sources, Targets, improve, inherit
from scf_editor.inpainting.patches import POSES, TURNS, Patch, round_patch
from scf_editor.inpainting.prior import Prior, build_priors, tether
from scf_editor.inpainting.pyramid import KNOWN, Level, enlarge, halved
from scf_editor.inpainting.texture import add_texture
from scf_editor.inpainting.tune import P
from scf_editor.inpainting.voting import vote
from scf_editor.progress import Progress
from scf_editor.simd import LANES

def synthesise(finest: Level, depth: float, random: np.random.Generator, progress: Progress) -> None:
    pulse = partial(progress, 0.0)
    add_texture(finest, P.get("tw", .55), pulse)
    levels = [finest]
    while depth / levels[-1].step > P["coarsest"]:
        level = halved(levels[-1], pulse)
        if not len(level.hole_pixels):
            break
        levels.append(level)
    for level in levels[1:]:
        add_texture(level, P.get("tw", .55) * P["own"], pulse)
    levels.reverse()
    priors = build_priors(levels, pulse)
    lanes = lambda c, t: np.repeat(np.float32([c, t]), 4)
    factors = np.full(POSES, 1 + P["turn"], np.float32); factors[[1, TURNS - 1, TURNS + 1, POSES - 1]] = 1 + P["small"]; factors[0] = 1; factors[TURNS] = 1 + P["mirror"]
    targets = None
    for i, (level, prior) in enumerate(zip(levels, priors)):
        pixels = level.hole_pixels
        fresh = targets is None
        fine = level is finest
        deep = depth / level.step
        large = not fresh and len(pixels) > 30000
        medium = not fresh and len(pixels) > P["med"]
        patch = round_patch(P["lradius"] if large else P["radius0"] if fine else P["radius"])
        source = find_sources(level, patch)
        if not len(source.pixels):
            targets = None
            continue
        held = np.zeros(level.state.shape, np.float32); held.ravel()[pixels] = prior.hold
        old, targets = targets, find_targets(level, patch, P["lstride"] if large else 2 if fine or medium else 1, P["hole_c" if fresh else "hole_w"], held, pulse)
        n = len(targets.centres)
        places = np.full((n, 3), -1, np.int32) if fresh else inherit(old, places, targets, source.allowed)
        if not fresh:
            enlarge(levels[i - 1], level, pulse)
        matches = Matches(places, np.empty(n, np.float32), np.empty((n, LANES), np.float32))
        crowd = np.ones((level.state.shape[0] // 4 + 1, level.state.shape[1] // 4 + 1), np.float32)
        preferences = Preferences(lanes(1, P["tex"]), lanes(P["lshare" if i >= 3 else "share" if i == 2 else "cshare"], 0), lanes(P["llimit" if i >= 3 else "limit" if i == 2 else "climit"], 0), factors, P["dist"] * level.step / depth, P["floor"], lanes(0, P["tmean"]), crowd)
        bias = P["sdecay"] ** np.minimum(level.depths[targets.centres[:, 1], targets.centres[:, 0]], 12).astype(float)
        hc = held[targets.centres[:, 1], targets.centres[:, 0]]; bias = np.maximum(bias, hc * P["gsay"])
        if P["outb"]:
            bias *= P["sdecay"] ** -cv2.distanceTransform((~level.hole).view(np.uint8), cv2.DIST_L2, 3)[targets.centres[:, 1], targets.centres[:, 0]]
        rounds = P["lrounds"] if large else P["rounds0"] if fine else P["crounds"] if fresh else P["mrounds" if i >= 3 else "rounds"]
        falloff = np.exp(-(patch.offsets[0] ** 2).sum(1) / (2 * P["lfall" if i >= 3 else "fall"] ** 2))
        for k in range(rounds):
            tether(level, prior, k > 0 and i < 3, pulse)
            for j in range(3 if fresh and k == 0 else 1):
                in_runs(partial(improve, level.features, targets, source, preferences, places.copy(), matches, np.where(hc > .2, P["tries"], 0 if k == 0 and i >= P["pre"] else P["ltries"] if large else P["tries"]),  np.where((hc > .2) | (not large), max(level.state.shape) // 2, 2), (k + j) % 2 == 1, int(random.integers(1 << 62))), n, 2048, pulse)
            if P["use"]:
                u = np.bincount((places[:, 1] >> 2) * crowd.shape[1] + (places[:, 0] >> 2), minlength=crowd.size).reshape(crowd.shape)
                crowd[:] = 1 + P["use"] * u * targets.stride ** 2 / 16
            last = fine and k == rounds - 1
            say = (matches.costs.astype(float) / 1e-2) ** -P["fsay" if last else "lsay" if i >= 3 else "say"] * bias
            cast = partial(vote, level.features, targets, source.offsets, patch.slots, matches, say, falloff)
            in_runs(partial(cast, pixels, level.features), len(pixels), 16384, pulse)
        if fine and P["memb"]:
            flat = level.features.reshape(-1, 8)
            rim = np.flatnonzero(cv2.dilate(level.hole.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & (level.state >= KNOWN))
            out = np.zeros(level.features.shape, np.float32)
            cast(rim, out, 0, len(rim))
            out.reshape(-1, 8)[rim] = flat[rim] - out.reshape(-1, 8)[rim]
            diffuse(out, level, int(P["memb"]), pulse)
            flat[pixels] += out.reshape(-1, 8)[pixels]

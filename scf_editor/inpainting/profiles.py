"""Carries a guide's cross-section from rim to rim, so that an edge keeps its softness and a wire its width."""

import numpy as np

from scf_editor.inpainting.bands import Pulse
from scf_editor.inpainting.guides import Guide
from scf_editor.inpainting.pyramid import HOLE, KNOWN, Level
from scf_editor.inpainting.tune import P
from scf_editor.kernels import fast_kernel
from scf_editor.simd import LANES, load, multiply_add, splat, store

SPACING = 0.5


def carry_profiles(level: Level, values: np.ndarray, pulse: Pulse) -> np.ndarray:
    """Blend the cross-sections into the hole's N x 8 `values`. Returns how firmly a guide holds each pixel."""
    hold = np.zeros(len(values), np.float32)
    if not level.guides:
        return hold
    from scipy.spatial import KDTree
    from scf_editor.geometry import arc_lengths, resample
    from scf_editor.inpainting.guides import extended
    import cv2
    W = 5
    pts = []
    for g in level.guides:
        p = extended(g, 4).points
        pts.append(resample(p, int(arc_lengths(p)[-1] / SPACING) + 2))
    owner = np.concatenate([np.full(len(p), i) for i, p in enumerate(pts)])
    real = np.concatenate([(np.arange(len(p)) >= 8) & (np.arange(len(p)) < len(p) - 8) for p in pts])
    if not real.any():
        return hold
    tang = np.vstack([cv2.GaussianBlur(np.gradient(p, axis=0), (1, 0), 0.1, sigmaY=2) for p in pts]); tang /= np.hypot(*tang.T)[:, None] + 1e-9
    normal = tang[:, ::-1] * (1, -1); allp = np.vstack(pts)
    y, x = np.divmod(level.hole_pixels, level.state.shape[1]); q = np.column_stack([x, y])
    ids = np.flatnonzero(real)
    d, j = KDTree(allp[ids]).query(q, distance_upper_bound=3 * P["gw"]); ok = np.isfinite(d); j = ids[j[ok]]; d = d[ok]
    conf = np.array([g.confidence for g in level.guides])[owner[j]]
    hold[ok] = P["ganchor"] * conf ** P["gp"] * np.exp(-d**2 / 2 / P["gw"] ** 2)
    if P["prof"]:
        t = ((q[ok] - allp[j]) * normal[j]).sum(1)
        out = values[ok]
        _walk(level.features, level.state, allp, normal, owner, j, t, (P["prof"] * np.exp(-d**2 / 2 / P.get("pw", 2.) ** 2)), P["pend"], out)
        values[ok] = out
    return hold


@fast_kernel
def _walk(features, state, points, normal, owner, nearest, t, share, pend, out):
    H, W = state.shape
    for i in range(len(t)):
        total = splat(0); tw = 0.0
        for sign in (-1, 1):
            j = nearest[i]; n = 0; got = 0; acc = splat(0)
            while 0 <= j < len(owner) and owner[j] == owner[nearest[i]] and got < 2 * pend:
                x = int(points[j, 0] + t[i] * normal[j, 0] + .5); y = int(points[j, 1] + t[i] * normal[j, 1] + .5)
                if not (0 <= x < W and 0 <= y < H):
                    break
                if state[y, x] >= KNOWN:
                    acc = acc + load(features, (y * W + x) * LANES); got += 1
                elif got == 0:
                    n += 1
                j += sign
            if got:
                w = 1 / (n + 1); total = total + acc * splat(w / got); tw += w
        if tw > 0:
            old = load(out, i * LANES)
            store(out, i * LANES, multiply_add(total * splat(1 / tw) - old, splat(share[i]), old))

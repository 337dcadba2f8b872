"""One line for a contour of which a detector has drawn both sides."""

import numpy as np
from scipy.spatial import KDTree

from scf_editor.kernels import kernel

_WIDEST = 0.35  # in typical lengths
_PARALLEL = 0.9  # a cosine


def single_lines(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre lines, and the one that stands for each line. Unless most lines have a twin, all are kept."""
    lengths = abs(lines[:, 1] - lines[:, 0])
    typical, own = np.median(lengths), np.arange(len(lines))
    if not typical:
        return lines, own
    counts = np.ceil(lengths / lengths.mean() * 2).astype(int) + 1
    owners = own.repeat(counts)
    along = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners] + 0.5) / counts[owners]
    samples = lines[owners, 0] + along * (lines[owners, 1] - lines[owners, 0])
    probes = lines @ np.array([[0.8, 0.5, 0.2], [0.2, 0.5, 0.8]], complex)
    tree = KDTree(samples.view(float).reshape(-1, 2))
    near = owners[tree.query(probes.view(float).reshape(-1, 2), range(1, min(8, len(owners)) + 1))[1]]
    near = np.sort(near.reshape(len(lines), -1), axis=1)
    heading = np.exp(1j * np.angle(lines[:, 1] - lines[:, 0]))
    seen = (lines[:, None] - lines[near, :1]) * heading[near, None].conj()  # each line in its neighbours' frames
    offset = seen.imag.mean(axis=2)
    cover = np.ptp(np.clip(seen.real, 0, lengths[near, None]), axis=2) / np.maximum(lengths[:, None], 1e-12)
    cover *= (near != own[:, None]) & (np.diff(near, prepend=-1) > 0)
    cover *= abs((heading[:, None] * heading[near].conj()).real) > _PARALLEL
    width = np.median(np.where(cover > 0.3, abs(offset), np.inf).min(axis=1))
    if width > _WIDEST * typical:
        return lines, own
    cover *= abs(offset) < 1.6 * width + 1e-6
    hosts, spans = _absorb(np.argsort(-lengths, kind="stable"), near, cover, seen, lengths)
    kept, line_of = np.unique(hosts, return_inverse=True)
    return (lines[:, :1] + spans * heading[:, None])[kept], line_of


@kernel
def _absorb(
    order: np.ndarray, near: np.ndarray, cover: np.ndarray, seen: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each line that longer ones mostly cover joins one of them, which moves half way and grows to span both."""
    hosts, spans = np.full(len(order), -1), np.zeros((len(order), 2), np.complex128)
    for line in order:
        total, most, best = 0.0, 0.0, 0
        for k in range(near.shape[1]):
            if hosts[near[line, k]] == near[line, k]:
                total += cover[line, k]
                if cover[line, k] > most:
                    most, best = cover[line, k], k
        if total > 0.5:
            host = hosts[line] = near[line, best]
            a, b = seen[line, best, 0], seen[line, best, 1]
            spans[host, 0] = complex(min(spans[host, 0].real, a.real, b.real), (a.imag + b.imag) / 4)
            spans[host, 1] = complex(max(spans[host, 1].real, a.real, b.real), (a.imag + b.imag) / 4)
        else:
            hosts[line], spans[line, 1] = line, lengths[line]
    return hosts, spans

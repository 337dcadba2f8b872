"""Thinning marked pixels to lines, and following those lines."""

from functools import cache

import numpy as np

from scf_editor.drawings.strokes import unpacked
from scf_editor.kernels import kernel

_LINE, _QUEUED = 1, 2


def trace_lines(marks: np.ndarray) -> list[np.ndarray]:
    """The centre lines of an H x W bool image, as M x 2 polylines of (x, y) through pixel centres.

    Each runs from an end or a junction to the next, and those that meet share that point exactly. A loop repeats its
    first point. A speck that thins to one pixel gives nothing. Time is linear in the pixels, however thick the marks.

    Examples
    --------
    >>> marks = np.zeros((9, 9), bool)
    >>> marks[4, 1:8] = marks[1:8, 4] = True
    >>> sorted(line[-1 if line[0].tolist() == [4, 4] else 0].tolist() for line in trace_lines(marks))
    [[1.0, 4.0], [4.0, 1.0], [4.0, 7.0], [7.0, 4.0]]
    """
    padded = np.pad(np.asarray(marks, bool), 1).view(np.uint8)
    width, flat = padded.shape[1], np.ascontiguousarray(padded).ravel()
    steps = np.array([-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1])  # clockwise from north
    _thin(flat, np.flatnonzero(flat.view(bool)), steps, _removable())
    pixels = np.flatnonzero(flat.view(bool))
    links = _links(flat, pixels, steps)
    hubs = _hubs(links)
    order, bounds = _follow(links)
    # Touching junction pixels count as one, at their mean.
    members = np.maximum(np.bincount(hubs, minlength=len(hubs)), 1)
    places = [np.bincount(hubs, axis, len(hubs)) / members - 1 for axis in (pixels % width, pixels // width)]
    return unpacked(np.column_stack(places)[hubs[order]], bounds)


@cache
def _removable() -> np.ndarray:
    """For each of the two passes of Guo and Hall's thinning (1989), the neighbourhoods whose centre goes."""
    n, ne, e, se, s, sw, w, nw = ((np.arange(256) >> bit & 1).astype(bool) for bit in range(8))
    pieces = np.sum([~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)], axis=0)
    thickness = np.minimum(
        np.sum([nw | n, ne | e, se | s, sw | w], axis=0), np.sum([n | ne, e | se, s | sw, w | nw], axis=0)
    )
    simple = (pieces == 1) & (thickness >= 2) & (thickness <= 3)
    return np.array([simple & ~((s | sw | ~nw) & w), simple & ~((n | ne | ~se) & e)])


@kernel
def _neighbours(flat: np.ndarray, pixel: int, steps: np.ndarray) -> int:
    bits = 0
    for k in range(8):
        bits |= (flat[pixel + steps[k]] & _LINE) << k
    return bits


@kernel
def _thin(flat: np.ndarray, pixels: np.ndarray, steps: np.ndarray, removable: np.ndarray) -> None:
    """Peel in place. Only pixels whose neighbourhood has changed are looked at again. Overwrites `pixels`."""
    count, doomed, phase = 0, np.empty(len(pixels), np.int64), 0
    for i in range(len(pixels)):
        if _neighbours(flat, pixels[i], steps) != 255:
            pixels[count] = pixels[i]
            flat[pixels[i]] |= _QUEUED
            count += 1
    while count:
        staying = going = 0
        for i in range(count):
            pixel = pixels[i]
            bits = _neighbours(flat, pixel, steps)
            if removable[phase, bits]:
                doomed[going] = pixel
                going += 1
            elif removable[1 - phase, bits]:
                pixels[staying] = pixel
                staying += 1
            else:
                flat[pixel] = _LINE
        for i in range(going):
            flat[doomed[i]] = 0
        for i in range(going):
            for k in range(8):
                if flat[doomed[i] + steps[k]] == _LINE:
                    pixels[staying] = doomed[i] + steps[k]
                    flat[pixels[staying]] |= _QUEUED
                    staying += 1
        count, phase = staying, 1 - phase


@kernel
def _links(flat: np.ndarray, pixels: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """P x 8 indices of linked pixels, or -1. A diagonal is no link where two square steps lead the same way."""
    links, cursors = np.full((len(pixels), 8), -1, np.int32), np.zeros(8, np.int64)
    for i in range(len(pixels)):
        bits = _neighbours(flat, pixels[i], steps)
        for k in range(8):
            if bits >> k & 1 and not (k % 2 and (bits >> (k - 1) & 1 or bits >> ((k + 1) % 8) & 1)):
                while pixels[cursors[k]] < pixels[i] + steps[k]:
                    cursors[k] += 1
                links[i, k] = cursors[k]
    return links


@kernel
def _degrees(links: np.ndarray) -> np.ndarray:
    degrees = np.zeros(len(links), np.int8)
    for i in range(len(links)):
        for k in range(8):
            degrees[i] += links[i, k] >= 0
    return degrees


@kernel
def _hubs(links: np.ndarray) -> np.ndarray:
    """For each pixel, the first of the junction pixels that it is one with, or else itself."""
    degrees, hubs, waiting = _degrees(links), np.arange(len(links)), np.empty(len(links), np.int64)
    for first in range(len(links)):
        waiting[0], count = first, int(degrees[first] > 2 and hubs[first] == first)
        while count:
            count -= 1
            pixel = waiting[count]
            for k in range(8):
                other = links[pixel, k]
                if other > first and degrees[other] > 2 and hubs[other] == other:
                    hubs[other], waiting[count] = first, other
                    count += 1
    return hubs


@kernel
def _follow(links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of all lines in order, and the bounds between lines. Uses up `links`."""
    degrees, total = _degrees(links), 0
    for i in range(len(links)):
        total += degrees[i]
    order, bounds, count, lines = np.empty(total, np.int64), np.zeros(total // 2 + 1, np.int64), 0, 0
    for loops in range(2):
        for start in range(len(links)):
            for first in range(8 if (degrees[start] == 2) == loops else 0):
                if links[start, first] < 0 or min(degrees[start], degrees[links[start, first]]) > 2:
                    continue
                pixel, k, order[count] = start, first, start
                count += 1
                while k < 8:
                    following = links[pixel, k]
                    links[pixel, k] = links[following, (k + 4) % 8] = -1
                    pixel, order[count] = following, following
                    count += 1
                    k = 0 if degrees[pixel] == 2 else 8
                    while k < 8 and links[pixel, k] < 0:
                        k += 1
                lines += 1
                bounds[lines] = count
    return order[:count], bounds[: lines + 1]

"""Reading a picture across polylines, to place them between pixels."""

import numpy as np

from scf_editor.kernels import kernel


@kernel
def profiles(image: np.ndarray, points: np.ndarray, ways: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """P x K x C values of an H x W x C image, interpolated at K offsets from P points along their `ways`."""
    height, width, channels = image.shape
    values = np.empty((len(points), len(offsets), channels), np.float32)
    for i in range(len(points)):
        for k in range(len(offsets)):
            x = min(max(points[i, 0] + offsets[k] * ways[i, 0], 0.0), width - 1.0)
            y = min(max(points[i, 1] + offsets[k] * ways[i, 1], 0.0), height - 1.0)
            left, top = int(x), int(y)
            right, bottom, u, v = min(left + 1, width - 1), min(top + 1, height - 1), x - left, y - top
            for c in range(channels):
                upper = (1 - u) * image[top, left, c] + u * image[top, right, c]
                values[i, k, c] = (1 - v) * upper + v * ((1 - u) * image[bottom, left, c] + u * image[bottom, right, c])
    return values


@kernel
def smoothed(points: np.ndarray, bounds: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """Packed polylines under a Gaussian `spread` points wide, and the unit normals to their left. Ends stay put."""
    result, normals = np.zeros((len(points), 2)), np.empty((len(points), 2))
    for stroke in range(len(bounds) - 1):
        first, last = bounds[stroke], bounds[stroke + 1] - 1
        count = last - first
        closed = count > 2 and points[first, 0] == points[last, 0] and points[first, 1] == points[last, 1]
        reach = min(int(3 * spread + 1), count // 4 + 1 if closed else count)
        weights, total = np.empty(2 * reach + 1), 0.0
        for k in range(len(weights)):
            weights[k] = np.exp(-0.5 * ((k - reach) / spread) ** 2)
            total += weights[k]
        for i in range(count + 1):
            dx = dy = 0.0
            for step in range(-reach, reach + 1):
                j = (i + step) % count if closed else i + step
                x, y = points[first + min(max(j, 0), count), 0], points[first + min(max(j, 0), count), 1]
                if j < 0 or j > count:  # mirrored through the end
                    inner = first - j if j < 0 else last - (j - count)
                    x, y = 2 * x - points[inner, 0], 2 * y - points[inner, 1]
                weight = weights[step + reach] / total
                result[first + i, 0] += weight * x
                result[first + i, 1] += weight * y
                dx, dy = dx + weight * step * x, dy + weight * step * y
            size = max(np.hypot(dx, dy), 1e-9)
            normals[first + i, 0], normals[first + i, 1] = dy / size, -dx / size
    return result, normals


@kernel
def centred(depth: np.ndarray, points: np.ndarray, normals: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """P x 3: each point moved sideways, within its reach, to midway between its line's two edges; and the width."""
    result = np.empty((len(points), 3))
    for i in range(len(points)):
        steps = int(2 * reaches[i]) + 1
        offsets = np.empty(2 * steps + 1)
        for k in range(len(offsets)):
            offsets[k] = (k - steps) / 2
        across = profiles(depth, points[i : i + 1], normals[i : i + 1], offsets)[0, :, 0]
        top = steps
        for k in range(max(steps - 2, 0), min(steps + 3, len(across))):
            if across[k] > across[top]:
                top = k
        half, edges = across[top] / 2, np.empty(2)
        for side in range(2):
            k, step = top, 2 * side - 1
            while 0 <= k + step < len(across) and across[k + step] > half:
                k += step
            inside = 0 <= k + step < len(across) and half > 0
            edges[side] = k + step * (across[k] - half) / (across[k] - across[k + step]) if inside else np.nan
        shift, width = ((edges[0] + edges[1]) / 2 - steps) / 2, (edges[1] - edges[0]) / 2
        shift = shift if abs(shift) < 1.5 else 0.0  # further off, another line is in the way
        result[i, 0], result[i, 1] = points[i, 0] + shift * normals[i, 0], points[i, 1] + shift * normals[i, 1]
        result[i, 2] = width
    return result

"""Masks at lower resolutions, in which even one marked pixel still shows."""

import numpy as np

from scf_editor.masks import Window, window_of

_COARSEST_SIDE = 128


class Coverage:
    """`levels[k]` is a mask halved k + 1 times. A cell is marked if any of its pixels is."""

    def __init__(self, mask: np.ndarray) -> None:
        self.levels: list[np.ndarray] = []
        shape = mask.shape
        while not self.levels or max(shape) > _COARSEST_SIDE:
            shape = (-(-shape[0] // 2), -(-shape[1] // 2))
            self.levels.append(np.zeros(shape, bool))
        if mask.any():
            self.update(mask, np.s_[0 : mask.shape[0], 0 : mask.shape[1]])

    def any(self) -> bool:
        return bool(self.levels[-1].any())

    def extent(self, shape: tuple[int, ...]) -> Window:
        """A window that holds every marked pixel of the mask, whose shape is given."""
        cell, sides = 2 ** len(self.levels), zip(window_of(self.levels[-1]), shape, strict=False)
        rows, columns = (slice(side.start * cell, min(side.stop * cell, limit)) for side, limit in sides)
        return rows, columns

    def update(self, mask: np.ndarray, window: Window) -> None:
        finer = mask
        for level in self.levels:
            rows, columns = (slice(side.start // 2, -(-side.stop // 2)) for side in window)
            window = rows, columns
            part = finer[2 * rows.start : 2 * rows.stop, 2 * columns.start : 2 * columns.stop]
            pairs = np.zeros((rows.stop - rows.start, 2 * (columns.stop - columns.start)), bool)
            pairs[:, : part.shape[1]] = part[::2]
            pairs[: len(part) // 2, : part.shape[1]] |= part[1::2]
            level[window] = pairs.view(np.uint16) != 0
            finer = level

"""The fill's entry point."""

from collections.abc import Sequence

import cv2
import numpy as np

from scf_editor.errors import InputError
from scf_editor.geometry import Curve
from scf_editor.inpainting.pyramid import HOLE, KNOWN, SOURCE, blank_level, inside_border
from scf_editor.inpainting.synthesis import synthesise
from scf_editor.inpainting.walls import guide_segments, moved
from scf_editor.kernels import parallel_map
from scf_editor.pixels import white_level
from scf_editor.progress import Progress, no_progress


def fill_holes(
    image: np.ndarray,
    hole: np.ndarray,
    guides: Sequence[Curve] = (),
    *,
    seed: int = 0,
    sample_area: np.ndarray | None = None,
    preview: bool = False,
    progress: Progress = no_progress,
) -> np.ndarray:
    """A copy of the image with the hole filled from its surroundings."""
    if hole.all():
        raise InputError("the mask covers the whole image, which leaves nothing to copy from")
    result = image.copy()
    segments = guide_segments(guides)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(hole.astype(np.uint8))

    def fill_one(label: int) -> None:
        x, y, w, h, _ = boxes[label]
        own = labels[y : y + h, x : x + w] == label
        depth = float(cv2.distanceTransform(np.pad(own, 1).view(np.uint8), cv2.DIST_L2, 3).max())
        margin = int(40 + 2 * depth)
        left, top = max(x - margin, 0), max(y - margin, 0)
        box = np.s_[top : y + h + margin, left : x + w + margin]
        state = np.where(hole[box], HOLE, SOURCE if sample_area is None else KNOWN + sample_area[box]).astype(np.uint8)
        level = blank_level(state, moved(segments, left, top))
        colours = np.atleast_3d(image[box])
        inner = inside_border(level.features)[..., : colours.shape[2]]
        inner[:] = np.nan_to_num(np.where(hole[box][..., None], 0, colours) / np.float32(white_level(image)))
        synthesise(level, depth, seed, lambda: progress(0.5))
        own = labels[box] == label
        values = inner[own] * white_level(image)
        np.atleast_3d(result)[box][own] = values if image.dtype.kind == "f" else values.round().clip(0, white_level(image))

    parallel_map(fill_one, range(1, count))
    return result

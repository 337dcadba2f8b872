"""The `edges` command."""

from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from scf_editor.cli.inputs import photos_in
from scf_editor.cli.options import NO_BATCH, Batch, Options, Output
from scf_editor.cli.plans import Files, Plan
from scf_editor.files.curves import CURVE_SUFFIXES, write_curves
from scf_editor.files.images import read_picture, write_mask
from scf_editor.progress import Progress
from scf_editor.settings.edges import EdgeSettings
from scf_editor.wording import counted

_DEFAULTS = EdgeSettings()
_SWITCHES = Parameter(negative=None)  # so that there is --no-completion


def edges(
    image: Path,
    /,
    *,
    output: Output,
    settings: Annotated[EdgeSettings, Options, _SWITCHES] = _DEFAULTS,
    batch: Batch = NO_BATCH,
) -> Plan:
    """Find the edges of an image, however noisy.

    Parameters
    ----------
    image
        An image, or a folder of them.
    output
        A .png file (white on black), a .svg or .json file of curves, or a folder.
    """

    def work(files: Files, progress: Progress) -> str:
        pixels, target = read_picture(files.source).pixels, files.target
        from scf_editor.edges.detection import edge_stages

        stages = edge_stages(pixels, settings, progress=progress)
        if target.suffix.lower() == ".png":
            write_mask(target, stages.edges())
        else:
            write_curves(target, stages.curves, pixels, np.zeros(pixels.shape[:2], bool))
        note = f"{counted(len(stages.curves), 'curve')}; noise {stages.evidence.noise:.2g}"
        note += f", downscale {stages.evidence.grid.step}"
        return note + f"; sigma {stages.sigma:.4g}, tau {stages.tau:.4g}" * settings.completion

    return Plan(work, image, output, batch, photos_in, CURVE_SUFFIXES, ".png")

"""Fields as arrays or as a picture."""

import operator
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from scf_editor.colours import heat_picture
from scf_editor.fields.field import CompletionField
from scf_editor.fields.summary import FIELDS, Layer
from scf_editor.files.access import suffix_of, writing
from scf_editor.files.arrays import add_array
from scf_editor.files.images import write_picture
from scf_editor.geometry import Role
from scf_editor.pictures import Picture
from scf_editor.progress import Progress, no_progress, portion

FIELD_SUFFIXES = (".npz", ".png")


def write_fields(path: Path, fields: Sequence[CompletionField], progress: Progress = no_progress) -> None:
    """The sum of fields that share a shape, a scheme and a number of bins."""

    def total(layer: Layer) -> np.ndarray:
        return reduce(operator.iadd, (field.volume(layer) for field in fields))

    def setting(name: str) -> np.ndarray:
        values = np.array([getattr(field, name) for field in fields])
        return values[0] if np.ptp(values) == 0 else values.repeat([len(field.keypoints) for field in fields])

    if suffix_of(path, FIELD_SUFFIXES) == ".png":
        density = reduce(operator.add, (field.density for field in fields))
        return write_picture(path, Picture(heat_picture(density)))
    details: dict[str, Any] = {
        "keypoints": np.vstack([field.keypoints for field in fields]),
        "roles": np.array([Role(int(role)).word for field in fields for role in field.roles], str),
        "sigma": setting("sigma"),
        "tau": setting("tau"),
        "scheme": fields[0].scheme,
        "bins": fields[0].bins,
    }
    with writing(path) as temporary:
        np.savez(temporary, **details)
        with ZipFile(temporary, "a") as archive:
            for number, layer in enumerate(FIELDS):
                add_array(archive, layer, total(layer), portion(progress, number / 3, (number + 1) / 3))

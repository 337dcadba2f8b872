"""The fitted coefficients that ship in `resources/`."""

from functools import cache
from importlib.resources import files

import numpy as np


@cache
def shipped_arrays(name: str) -> dict[str, np.ndarray]:
    """The arrays of `resources/NAME.npz`. All callers share them, so none may change them."""
    with files("scf_editor.resources").joinpath(f"{name}.npz").open("rb") as file:
        return dict(np.load(file))

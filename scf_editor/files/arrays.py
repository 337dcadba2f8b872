"""NumPy arrays in a zip."""

from zipfile import ZipFile

import numpy as np

from scf_editor.progress import Progress, no_progress

_CHUNK = 2**20


def add_array(archive: ZipFile, name: str, array: np.ndarray, progress: Progress = no_progress) -> None:
    """Write NAME.npy. NumPy's own writer copies 16 MB at a time, during which no other thread can run."""
    array = np.ascontiguousarray(array)
    data = array.reshape(-1).view(np.uint8)
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(array))
        for first in range(0, len(data), _CHUNK):
            progress(first / len(data))
            member.write(data[first : first + _CHUNK].data)

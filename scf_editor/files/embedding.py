"""Putting EXIF and XMP into a written PNG or TIFF. No library that writes all their depths takes the packets whole."""

import struct
from pathlib import Path

from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from scf_editor.files.packets import kept_exif


def add_to_png(path: Path, packets: dict[str, bytes]) -> None:
    """Before its pixels, in place of the EXIF that OpenImageIO always writes."""
    data, start = memoryview(path.read_bytes()), 8
    with path.open("wb") as file:
        file.write(data[:start])
        while (head := struct.unpack_from(">I4s", data, start))[1] != b"IDAT":
            if head[1] != b"eXIf":
                file.write(data[start : start + head[0] + 12])
            start += head[0] + 12
        if "exif" in packets:
            PngImagePlugin.putchunk(file, b"eXIf", packets["exif"].removeprefix(b"Exif\0\0"))
        if "xmp" in packets:
            PngImagePlugin.putchunk(file, b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + packets["xmp"])
        file.write(data[start:])


def add_to_tiff(path: Path, packets: dict[str, bytes]) -> None:
    """Append the tags, and a directory that lists them beside those that the file has. A BigTIFF goes without."""
    (exif := Image.Exif()).load(packets.get("exif", b""))
    exif = kept_exif(exif, located=True)
    exif.update({Base.XMLPacket: packets["xmp"]} if "xmp" in packets else {})
    with path.open("rb+") as file:
        mark, first = struct.unpack("<4sI", file.read(8))
        end = file.seek(0, 2) + 1 & ~1
        if mark != b"II*\0" or end > 2**32 - 2**20:
            return
        exif.endian = "<"
        added = exif.tobytes(end)[14:]
        added += bytes(len(added) % 2)
        file.seek(first)
        entries = _entries(file.read(2**16)) | _entries(added)
        file.seek(end)
        file.write(
            added + struct.pack("<H", len(entries)) + b"".join(entries[key] for key in sorted(entries)) + bytes(4)
        )
        file.seek(4)
        file.write(struct.pack("<I", end + len(added)))


def _entries(directory: bytes) -> dict[int, bytes]:
    rows = (directory[start : start + 12] for start in range(2, 12 * struct.unpack_from("<H", directory)[0], 12))
    return {struct.unpack_from("<H", row)[0]: row for row in rows}

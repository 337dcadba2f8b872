"""Which of an image's tags go with it, under OpenImageIO's names."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scf_editor.pictures import Tags

PREMULTIPLIED = "scf:Premultiplied"
"""Marks a TIFF that is to be saved as it came, with its colours times its alpha."""
OMITTED = "scf:Omitted"
"""Names the pages or channels of a file that were not read."""
LOCATED = "GPS:scf:"
"""Starts the names of the `packets` that still have their location."""

# Lists of what to keep, so that no thumbnail, editing history or maker's note is passed on by oversight.
_GEOMETRY = ("XResolution", "YResolution", "ResolutionUnit", "oiio:ColorSpace", "chromaticities")
_DESCRIPTION = (
    *("Make", "Model", "Software", "DateTime", "Artist", "Copyright", "ImageDescription", "ExposureTime", "FNumber"),
    *("Exif:", "dc:subject", "IPTC:ObjectName", "IPTC:Headline", "IPTC:Rating", "IPTC:Label", "IPTC:Caption"),
    *("IPTC:Provider", "IPTC:Source", "IPTC:Copyright", "IPTC:RightsUsageTerms"),
)
_LOCATION = ("GPS:", "IPTC:City", "IPTC:State", "IPTC:Country", "IPTC:Sublocation")
_STALE = ("Exif:MakerNote", "Exif:Pixel", "Exif:SubjectArea", "Exif:SubjectLocation", "Exif:YCbCr", "Exif:Compo")
_WRITTEN_AS = {
    **dict.fromkeys(("Keywords", "IPTC:Keywords"), "dc:subject"),
    **{"IPTC:Creator": "Artist", "IPTC:CopyrightNotice": "Copyright", "IPTC:Caption": "ImageDescription"},
}
_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}
_PER_INCH = {"cm": 2.54, "mm": 25.4, "m": 0.0254, "meter": 0.0254}


def attributes_of(spec: Any) -> dict[str, Any]:
    """Those of an ImageSpec. Its bindings fail on an empty text, and escape the Latin-1 that many cameras write."""
    attributes, listed = {}, spec.extra_attribs
    for index in range(len(listed)):
        with suppress(RuntimeError, UnicodeDecodeError):
            name, value = listed[index].name, listed[index].value
            attributes[name] = value.translate(_LATIN_1) if isinstance(value, str) else value
    return attributes


def kept_tags(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """For the upright image, with its resolution in pixels per inch."""
    renamed = {new: attributes[old] for old, new in _WRITTEN_AS.items() if old in attributes} | dict(attributes)
    tags = {
        name: value
        for name, value in renamed.items()
        if name.startswith((*_GEOMETRY, *_DESCRIPTION, *_LOCATION)) and not name.startswith(_STALE) and _is_plain(value)
    }
    scale = _PER_INCH.get(tags.pop("ResolutionUnit", ""), 1)
    x, y = (tags.pop(name, 0) for name in ("XResolution", "YResolution"))
    if isinstance(x, int | float) and isinstance(y, int | float) and min(x, y) * scale > 1:  # 1 stands for unknown
        x, y = (y, x) if attributes.get("Orientation") in (5, 6, 7, 8) else (x, y)
        tags |= {"XResolution": round(x * scale, 1), "YResolution": round(y * scale, 1), "ResolutionUnit": "in"}
    return tags


def has_location(tags: Tags) -> bool:
    return any(name.startswith(_LOCATION) and name != "GPS:VersionID" for name in tags)


def without_location(tags: Tags) -> dict[str, Any]:
    return {name: value for name, value in tags.items() if not name.startswith(_LOCATION)}


def describes_photo(tags: Tags) -> bool:
    return any(name.startswith((*_DESCRIPTION, *_LOCATION, "scf:exif", "scf:xmp")) for name in tags)


def geometry_of(tags: Tags) -> dict[str, Any]:
    """The resolution and the colours' meaning."""
    return {name: value for name, value in tags.items() if name.startswith(_GEOMETRY)}


def tag(spec: Any, tags: Mapping[str, Any]) -> None:
    """Set the attributes of an ImageSpec."""
    for name, value in tags.items():
        if isinstance(value, tuple):
            spec.attribute(name, f"{type(value[0]).__name__}[{len(value)}]", value)
        elif "scf:" not in name:
            spec.attribute(name, value)


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return len(value) < 10_000  # a JPEG has 64 kB for them all
    numbers = value if isinstance(value, tuple) and value else (value,)
    return all(isinstance(n, int | float) and abs(n) < 2**31 for n in numbers)

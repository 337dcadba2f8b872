"""A photo's own EXIF and XMP, less whatever should not be passed on. OpenImageIO would rewrite them, and badly."""

import re
import struct
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np
import OpenImageIO as oiio
from PIL import Image, JpegImagePlugin, PngImagePlugin, TiffTags, WebPImagePlugin
from PIL.ExifTags import IFD, Base

from scf_editor.files.tags import LOCATED, describes_photo, tag
from scf_editor.pictures import Tags

_OPENERS: dict[str, Any] = {
    "jpeg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
}
_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    struct.error,
    ExpatError,
    RecursionError,
)
_MAX_BYTES = 65_000  # one segment of a JPEG

_CREDITS = {Base.Artist: "Artist", Base.Copyright: "Copyright", Base.ImageDescription: "ImageDescription"}
_MAIN_TAGS = {*_CREDITS, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Rating, *range(0x9C9B, 0x9CA0)}
_STALE_TAGS: set[int] = {
    Base.MakerNote,
    Base.ExifImageWidth,
    Base.ExifImageHeight,
    Base.ComponentsConfiguration,
    IFD.Interop,
}
_STALE_TAGS |= {0x9214, Base.SubjectLocation}  # places in the picture before it was turned
_PROPERTIES = re.compile(
    r"dc:(?!format|coverage)|xmpRights:|aux:|plus:|cc:|x[am]p:(Rating|Label|Creat|ModifyDate)|lr:hierarchicalSubject"
    r"|photoshop:(Credit|Source|Headline|Author|Caption|Instructions|DateCreated)|Iptc4xmpCore:(Creator|AltText)"
)
_PLACES = re.compile(r"exif:GPS|dc:coverage|photoshop:(City|State|Country)|Iptc4xmp(Core|Ext):(Location|Country)")

# Pillow would guess these tags' types from their values, and libtiff then ignores them.
for _type, _keys in {
    TiffTags.SIGNED_RATIONAL: (Base.ShutterSpeedValue, Base.BrightnessValue, Base.ExposureBiasValue),
    TiffTags.UNDEFINED: (Base.UserComment, Base.FileSource, Base.SceneType, Base.CFAPattern),
    TiffTags.ASCII: (Base.CameraOwnerName, Base.LensMake, Base.LensModel),
}.items():
    TiffTags.TAGS_V2_GROUPS[IFD.Exif].update({key: TiffTags.TagInfo(key, key.name, _type, 1) for key in _keys})


def packets_in(path: Path, kind: str) -> dict[str, Any]:
    """As `packet_tags`, for a file of a format that holds them."""
    with suppress(*_DAMAGE), path.open("rb") as file:
        if kind == "tiff":
            (exif := Image.Exif()).load_from_fp(file)
            return _tags(exif, bytes(exif.get(Base.XMLPacket, b"")))
        if kind in _OPENERS:
            with _OPENERS[kind](file) as image:  # a PNG's own `getexif` would decode the pixels
                return _tags(Image.Image.getexif(image), image.info.get("xmp", b""))
    return {}


def packet_tags(exif: bytes, xmp: bytes) -> dict[str, Any]:
    """Tags that hold the packets as text, without any location and with it. Also the resolution."""
    with suppress(*_DAMAGE):
        (loaded := Image.Exif()).load(exif)
        x, y = (float(loaded.get(key, 0)) for key in (Base.XResolution, Base.YResolution))
        unit = "cm" if loaded.get(Base.ResolutionUnit) == 3 else "in"
        return {"XResolution": x, "YResolution": y, "ResolutionUnit": unit, **_tags(loaded, xmp)}
    return {}


def packets_of(tags: Tags) -> dict[str, bytes]:
    """The "exif" and "xmp" to save. Where the photo had no packet, its other tags stand in."""
    if not describes_photo(tags):
        return {}
    own = {kind: str(tags.get(f"{LOCATED}{kind}") or tags.get(f"scf:{kind}", "")) for kind in ("exif", "xmp")}
    made = {} if all(own.values()) else _made_packets(tags)
    exif = Image.Exif()
    with suppress(*_DAMAGE):
        exif.load(b64decode(own["exif"]) or made.get("exif", b""))
        exif = kept_exif(exif, located=True)
    for key, name in _CREDITS.items():  # from IPTC, or a PNG's text
        if name in tags and not str(exif.get(key, "")).strip():
            exif[key] = str(tags[name]).encode(errors="replace")
    if exif and "XResolution" in tags:
        exif.update({Base.XResolution: tags["XResolution"], Base.YResolution: tags.get("YResolution", 72)})
        exif[Base.ResolutionUnit] = 2
    packets = {"exif": exif.tobytes() if exif else b"", "xmp": own["xmp"].encode() or _kept_xmp(made.get("xmp", b""))}
    return {kind: data for kind, data in packets.items() if 0 < len(data) <= _MAX_BYTES}


def _tags(exif: Image.Exif, xmp: bytes) -> dict[str, Any]:
    tags: dict[str, Any] = {}
    for located in (False, True):
        texts = {"xmp": _kept_xmp(xmp, located).decode()}
        with suppress(*_DAMAGE):
            texts["exif"] = b64encode(kept.tobytes()).decode() if (kept := kept_exif(exif, located)) else ""
        for kind, text in texts.items():
            if text and text != tags.get(f"scf:{kind}"):
                tags[(LOCATED if located else "scf:") + kind] = text
    return tags


def kept_exif(exif: Image.Exif, located: bool) -> Image.Exif:
    """Pillow reads text as Latin-1 and writes it as ASCII, so any other is handed back as bytes."""

    def whole(values: dict[int, Any]) -> dict[int, Any]:
        return {k: v.encode("latin-1") if isinstance(v, str) and not v.isascii() else v for k, v in values.items()}

    details = {key: value for key, value in exif.get_ifd(IFD.Exif).items() if key not in _STALE_TAGS}
    if IFD.Interop in exif.get_ifd(IFD.Exif):  # a camera's way to say Adobe RGB
        details[IFD.Interop] = exif.get_ifd(IFD.Interop)
    # OpenImageIO puts the later tags of the standard in the main directory.
    details = {key: exif[key] for key in exif if 0xA420 < key < 0xA500} | details
    place = exif.get_ifd(IFD.GPSInfo) if located else {}
    groups = {IFD.Exif: details, IFD.GPSInfo: place if len(place) > 1 else {}}  # without a fix, only its version
    kept = Image.Exif()
    kept.update(whole({key: exif[key] for key in exif if key in _MAIN_TAGS}))
    kept.update({key: whole(values) for key, values in groups.items() if values})
    return kept


def _kept_xmp(xmp: bytes, located: bool = False) -> bytes:
    """Empty unless some property is kept."""

    def is_kept(name: str) -> bool:
        return bool(_PROPERTIES.match(name) or (located and _PLACES.match(name)))

    with suppress(*_DAMAGE):
        for root in minidom.parseString(xmp.strip(b"\0 \n")).getElementsByTagName("rdf:RDF")[:1]:
            count = 0
            for description in [node for node in root.childNodes if isinstance(node, minidom.Element)]:
                for name in [
                    name for name, _ in description.attributes.items() if not name.startswith(("xmlns", "rdf:"))
                ]:
                    count += is_kept(name)
                    if not is_kept(name):
                        description.removeAttribute(name)
                for node in [*description.childNodes]:
                    count += is_kept(node.nodeName)
                    if not is_kept(node.nodeName):
                        description.removeChild(node)
            text = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
            return f'{text}{root.toxml()}</x:xmpmeta><?xpacket end="w"?>'.encode() if count else b""
    return b""


def _made_packets(tags: Tags) -> dict[str, bytes]:
    """OpenImageIO offers its encoders only through a file. It would take the date of change for that of creation."""
    with TemporaryDirectory() as folder:
        carrier = oiio.ImageBuf(np.zeros((1, 1, 3), np.uint8))
        tag(
            carrier.specmod(),
            {"oiio:ColorSpace": "unknown", **{k: v for k, v in tags.items() if k != "oiio:ColorSpace"}},
        )
        carrier.write(name := str(Path(folder, "tags.jpg")))
        with Image.open(name) as image:
            xmp = re.sub(rb'\sx[am]p:CreateDate="[^"]*"', b"", image.info.get("xmp", b""))
            return {"exif": image.info.get("exif", b""), "xmp": xmp}

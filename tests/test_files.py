"""Reading and writing images, masks, scenes and curves. OpenCV and Pillow stand in for other programs."""

import json
import os
import shutil
import struct
import sys
import zlib
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image, ImageCms, ImageOps

from scf_editor.errors import InputError
from scf_editor.files import codecs
from scf_editor.files.access import writing
from scf_editor.files.curves import read_curves, write_curves
from scf_editor.files.images import read_mask, read_picture, write_mask, write_picture
from scf_editor.files.scenes import read_scene
from scf_editor.geometry import Curve, Keypoint, Role
from scf_editor.pictures import Picture
from scf_editor.pixels import as_mask

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
HOLE = np.zeros((24, 32), bool)
HOLE[8:16, 8:24] = True


def noise(dtype="uint8", channels=3):
    values = np.random.default_rng(0).uniform(0.01, 1, (24, 32, channels)).squeeze()
    return (values * (np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 3)).astype(dtype)


def refusal(action, path, *arguments):
    """The cause in an error that is one line and starts with the file's name."""
    with pytest.raises(InputError) as error:
        action(path, *arguments)
    assert str(error.value).startswith(f"{path}: ") and "\n" not in str(error.value)
    return str(error.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [
        *((".png", dtype) for dtype in ("uint8", "uint16")),
        *((".tif", dtype) for dtype in ("uint8", "uint16", "float16", "float32", "float64")),
        *((".exr", dtype) for dtype in ("float16", "float32")),
    ],
)
def test_lossless_formats_keep_every_value(tmp_path, suffix, dtype, channels):
    write_picture(path := tmp_path / f"Größe 图{suffix.upper()}", Picture(noise(dtype, channels)))
    np.testing.assert_array_equal(read_picture(path).pixels, noise(dtype, channels), strict=True)


@pytest.mark.parametrize(("suffix", "dtype"), [(".png", "uint16"), (".tif", "uint16"), (".webp", "uint8")])
def test_another_program_reads_the_same_colours_and_alpha(tmp_path, suffix, dtype):
    write_picture(path := tmp_path / f"a{suffix}", Picture(noise(dtype, 4)))
    np.testing.assert_array_equal(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]], noise(dtype, 4))
    np.testing.assert_array_equal(read_picture(path).pixels, noise(dtype, 4))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_the_colour_profile_is_kept(tmp_path, suffix):
    Image.fromarray(noise()).save(source := tmp_path / f"a{suffix}", icc_profile=PROFILE)
    write_picture(copy := tmp_path / f"b{suffix}", read_picture(source))
    with Image.open(copy) as image:
        assert image.info["icc_profile"] == PROFILE


def test_a_copy_keeps_the_camera_and_resolution_but_not_the_location(tmp_path):
    exif = Image.Exif()
    exif[0x010F], exif[0x8825] = "Maker", {1: "N", 2: (48.0, 51.0, 30.0)}
    Image.fromarray(noise()).save(tmp_path / "a.jpg", exif=exif, dpi=(300, 300))
    write_picture(tmp_path / "b.jpg", read_picture(tmp_path / "a.jpg"))
    with Image.open(tmp_path / "b.jpg") as image:
        assert (image.getexif()[0x010F], image.info["dpi"]) == ("Maker", (300, 300))
        assert not image.getexif().get_ifd(0x8825)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_open_upright_and_stay_so(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(noise()).save(tmp_path / "a.jpg", exif=exif, subsampling=0)
    write_picture(tmp_path / "b.tif", read_picture(tmp_path / "a.jpg"))
    with Image.open(tmp_path / "a.jpg") as source, Image.open(tmp_path / "b.tif") as copy:
        np.testing.assert_allclose(np.asarray(copy, int), np.asarray(ImageOps.exif_transpose(source)), atol=2)


@pytest.mark.parametrize(("mode", "name"), [("P", "a.png"), ("1", "a.png"), ("1", "a.tif"), ("CMYK", "a.tif")])
def test_other_encodings_open_as_their_colours(tmp_path, mode, name):
    image = Image.fromarray(noise()).convert(mode)
    image.save(tmp_path / name)
    expected = np.asarray(image.convert("L" if mode == "1" else "RGB"), int)
    np.testing.assert_allclose(read_picture(tmp_path / name).pixels, expected, atol=1)


def test_a_premultiplied_tiff_opens_straight_and_is_saved_as_it_came(tmp_path):
    stored = noise(channels=4)
    stored[..., :3] = np.rint(stored[..., :3] * (stored[..., 3:] / 255))
    assert oiio.ImageBuf(stored).write(str(tmp_path / "a.tif"))
    picture = read_picture(tmp_path / "a.tif")
    with Image.open(tmp_path / "a.tif") as image:
        np.testing.assert_allclose(picture.pixels, np.asarray(image, int), atol=1)
    write_picture(tmp_path / "b.tif", picture)
    np.testing.assert_array_equal(oiio.ImageBuf(str(tmp_path / "b.tif")).get_pixels(oiio.UINT8), stored)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_heic_keeps_depth_and_profile(tmp_path, dtype):
    pytest.importorskip("pillow_heif")
    white = np.iinfo(dtype).max
    ramp = (np.linspace(0.1, 0.9, 64)[:, None] * np.full((48, 1, 3), (1, 0.8, 0.6)) * white).astype(dtype)
    write_picture(tmp_path / "a.heic", Picture(ramp, PROFILE))
    picture = read_picture(tmp_path / "a.heic")
    assert (picture.pixels.dtype, picture.profile) == (dtype, PROFILE)
    np.testing.assert_allclose(picture.pixels / white, ramp / white, atol=0.02)
    (tmp_path / "cut.heic").write_bytes((tmp_path / "a.heic").read_bytes()[:-100])
    assert "damaged" in refusal(read_picture, tmp_path / "cut.heic")


def test_heic_without_its_extra_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a.heic").write_bytes(b"....ftypheic")
    assert "pip install pillow-heif" in refusal(read_picture, tmp_path / "a.heic")


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.jpg", noise("uint16"), "16-bit"),
        ("a.png", noise("float32"), "32-bit float"),
        ("a.jpg", noise(channels=4), "transparency"),
        ("a.xyz", noise(), "must end in"),
    ],
)
def test_a_format_that_would_lose_something_says_what(tmp_path, name, pixels, cause):
    assert cause in refusal(write_picture, tmp_path / name, Picture(pixels))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".bmp", ".exr"])
def test_a_truncated_image_is_reported_and_nothing_is_printed(tmp_path, capfd, suffix, kept):
    write_picture(path := tmp_path / f"a{suffix}", Picture(noise("float32" if suffix == ".exr" else "uint8")))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert any(word in refusal(read_picture, path) for word in ("empty", "damaged", "cut short"))
    assert capfd.readouterr() == ("", "")


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    write_mask(path := tmp_path / "a.png", HOLE)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:] + bytes(10**6))
    assert "limit of 300 megapixels" in refusal(read_picture, path)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("bits.png", HOLE),
        ("ones.png", np.uint8(HOLE)),
        ("grey.png", np.uint8(np.where(HOLE, 128, 127))),
        ("deep.png", np.uint16(np.where(HOLE, 40_000, 20_000))),
        ("lossy.jpg", np.uint8(HOLE * 255)),
        ("red.png", np.uint8(HOLE[..., None] * (255, 0, 0))),
        ("opaque.png", np.uint8(HOLE[..., None] * (255, 255, 255, 0) + (0, 0, 0, 255))),
        ("black strokes.png", np.uint8(HOLE[..., None] * (0, 0, 0, 255))),
        ("white strokes.png", np.uint8(HOLE[..., None] * (0, 0, 0, 255) + (255, 255, 255, 0))),
        ("resampled.tif", np.float32(HOLE * 1.1 - 0.04)),
    ],
)
def test_masks_as_people_save_them(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name, HOLE.shape), HOLE, strict=True)


def test_an_unpainted_transparent_layer_is_an_empty_mask():
    assert not as_mask(np.full((4, 4, 4), (255, 255, 255, 0), np.uint8), (4, 4)).any()


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    (path := tmp_path / "a.json").write_text("old")
    with pytest.raises((InputError, KeyboardInterrupt)), writing(path) as temporary:
        temporary.write_text("half")
        assert path.read_text() == "old"
        raise error
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_noticed_before_an_image_is_written(tmp_path, monkeypatch):
    (path := tmp_path / "a.tif").write_text("old")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "too full" in refusal(write_picture, path, Picture(noise()))
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".bmp", ".heic"])
def test_a_disk_that_fills_during_the_write_leaves_the_old_image(tmp_path, monkeypatch, suffix):
    import resource

    write_picture(path := tmp_path / f"a{suffix}", Picture(noise()))
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    short = (len(old) * 9 // 10, limits[1])
    monkeypatch.setattr(codecs, "check_room", lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, short))
    try:
        if suffix in (".jpg", ".webp", ".heic"):
            codecs.check_room()
        cause = refusal(write_picture, path, Picture(noise()))
        assert "could not be written" in cause or "too large" in cause
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_write_keeps_links_and_permissions(tmp_path):
    (target := tmp_path / "a.png").touch(0o600)
    (link := tmp_path / "link.png").symlink_to(target)
    write_mask(link, HOLE)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    np.testing.assert_array_equal(read_mask(target, HOLE.shape), HOLE)


SCENE = """\
sources:
  - { y: 20, x: 10.5, theta: 30 }
sinks:
  - { y: 20, x: 50, theta: 150 }
plot_sink_fields: True
width: 64
diff_sqrt: 0.1
tau: 70
"""


@pytest.mark.parametrize(
    "data",
    [
        SCENE.encode(),
        SCENE.replace("\n", "\r\n").encode("utf-8-sig"),
        SCENE.encode("utf-16"),
        SCENE.upper().encode(),
        SCENE.replace("theta: 30", "angle: 030").replace("diff_sqrt: 0.1", "sigma: 1e-1").encode(),
        SCENE.replace("width: ", "width:\N{NO-BREAK SPACE}").encode(),
        SCENE.replace("- { y: 20, x: 10.5", "- &a { y: 20, x: 10.5").replace("y: 20, x: 50", "<<: *a, x: 50").encode(),
        SCENE.replace("sinks:", "keypoints:").replace("150", "150, role: Sink").encode(),
        (SCENE + "height:\nmade: 2021-13-45\n").encode(),
    ],
)
def test_scenes_as_people_type_them(tmp_path, data):
    (path := tmp_path / "a.yml").write_bytes(data)
    scene = read_scene(path)
    assert scene.keypoints == [Keypoint(10.5, 20, 30, Role.SOURCE), Keypoint(50, 20, 150, Role.SINK)]
    assert (scene.shape, scene.settings.sigma, scene.settings.tau) == ((64, 64), 0.1, 70)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("width: 64", "no sources, sinks or keypoints"),
        (SCENE.replace("width: 64", ""), "width is missing"),
        (SCENE.replace("sources", "source"), "did you mean sources?"),
        (SCENE + "tau: 5", "line 9: tau is given twice"),
        (SCENE + "sigma: 5", "sigma is given twice"),
        (SCENE.replace("x: 50", "x: 64"), "off the 64 x 64 image"),
        (SCENE.replace("x: 50", "x: .nan"), "sinks[0].x"),
        (SCENE.replace("x: 50", "x: no"), "sinks[0].x"),
        (SCENE.replace("70", "0"), "tau must be greater than 0"),
        (SCENE.replace("  -", "\t-"), "not tabs"),
        (SCENE.replace("64", "100000"), "300 megapixels"),
        (SCENE + "a: !!python/name:os.getcwd ''", "not valid YAML"),
        pytest.param("[" * 50_000, "not valid YAML", id="deep"),
        pytest.param("#" * 2**22, "limit of 2 MB", id="large"),
    ],
)
def test_a_bad_scene_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "a.yml").write_text(text)
    assert cause in refusal(read_scene, path)


def test_merges_do_not_multiply(tmp_path):
    layers = "".join(f"n{i + 1}: &n{i + 1} {{<<: [*n{i}, *n{i}, *n{i}]}}\n" for i in range(40))
    (path := tmp_path / "a.yml").write_text(f"{SCENE}n0: &n0 {{a: 1}}\n{layers}")
    assert len(read_scene(path).keypoints) == 2


CURVES = [Curve(np.array([(8, 12), (15.123456789, 12), (23, 12)]), 0.25, 0.1, 30), Curve(np.array([(1, 2), (3, 4)]))]


def test_curves_survive_json_exactly(tmp_path):
    write_curves(path := tmp_path / "a.json", CURVES, noise(), HOLE)
    assert [(c.points.tolist(), c.confidence) for c in read_curves(path, HOLE.shape)] == [
        (c.points.tolist(), c.confidence) for c in CURVES
    ]
    assert "for a 32 x 24 image" in refusal(read_curves, path, (48, 64))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_curves_as_other_programs_write_them(tmp_path, encoding):
    text = json.dumps({"Curves": [{"Points": [["1.5", 2], [3, 4e0]], "confidence": None, "name": "é"}]})
    (path := tmp_path / "a.json").write_text(text, encoding)
    assert [(c.points.tolist(), c.confidence) for c in read_curves(path)] == [([[1.5, 2], [3, 4]], 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"curves": [],}', "not valid JSON"),
        ("{}", "curves is missing"),
        ('{"curves": [{"points": [[1, NaN], [2, 3]]}]}', "curves[0].points[0][1]"),
        ('{"curves": [{"points": [[1, 2, 3], [2, 3, 4]]}]}', "curves[0].points[0]"),
        ('{"curves": [{"points": [[1, 2]]}]}', "curves[0]: a curve needs at least two points"),
        pytest.param(json.dumps({"curves": [{"points": []}] * 20_001}), "limit of 20,000", id="many"),
        pytest.param("[" * 200_000, "not valid JSON", id="deep"),
    ],
)
def test_bad_curves_name_their_fault(tmp_path, text, cause):
    (path := tmp_path / "a.json").write_text(text)
    assert cause in refusal(read_curves, path)


def test_svg_lies_over_the_image_pixel_for_pixel(tmp_path):
    write_curves(path := tmp_path / "<a> & b.svg", CURVES, noise(), HOLE)
    drawing = ElementTree.parse(path).getroot()
    assert drawing.get("viewBox") == "0 0 32 24"
    assert [line.get("points") for line in drawing] == ["8.50,12.50 15.62,12.50 23.50,12.50", "1.50,2.50 3.50,4.50"]


def test_the_curve_picture_shows_curves_and_hides_what_was_masked(tmp_path):
    other = np.where(HOLE[..., None], np.uint8(0), noise())
    for name, image in (("a.png", noise()), ("b.png", other)):
        write_curves(tmp_path / name, CURVES[:1], image, HOLE, PROFILE)
    first, second = (read_picture(tmp_path / name) for name in ("a.png", "b.png"))
    np.testing.assert_array_equal(first.pixels, second.pixels)
    np.testing.assert_array_equal(first.pixels[:6], noise()[:6])
    assert first.pixels[12, 16, 2] > 200 > first.pixels[8, 16, 2] and first.profile == PROFILE

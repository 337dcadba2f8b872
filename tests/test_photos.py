"""What a retouched photo keeps: colours, inks, tags and layers. Pillow and OpenImageIO stand in for other programs."""

from io import BytesIO
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from PIL import Image, ImageCms
from psd_tools import PSDImage
from test_cli import HOLE, PHOTO, folder, load, run, save  # noqa: F401

import scf_editor as scf
from scf_editor.files.images import read_mask, read_picture, write_picture
from scf_editor.files.profiles import DISPLAY_P3, REC_709, is_srgb, profile_for, srgb_of
from scf_editor.pictures import Picture

# ruff: noqa: F811

P3 = profile_for(DISPLAY_P3, linear=False)
SMOOTH = np.dstack([*np.meshgrid(np.arange(96) * 2, np.arange(72) * 3), np.full((72, 96), 90), np.eye(72, 96) + 30])
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 xmp:Rating="4" xmp:CreateDate="2020-01-02T03:04:05" photoshop:City="Paris">
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Zoë's title</rdf:li></rdf:Alt></dc:title>
<exif:GPSLatitude>48,51N</exif:GPSLatitude><xmp:Thumbnails>THUMBNAIL</xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def located_photo(name):
    exif = Image.Exif()
    exif.update(
        {0x010F: "Maker", 0x0131: "Firmware 1", 0x0112: 1, 0x0132: "2021:05:06 07:08:09", 0x013B: "Zoë".encode()}
    )
    exif[0x8769], exif[0x8825] = {0x9003: "2020:01:02 03:04:05", 0xA406: 1}, {1: "N", 2: (48.0, 51.0, 30.0)}
    Image.fromarray(PHOTO).save(name, exif=exif, dpi=(300, 150), icc_profile=P3, xmp=XMP.encode())


def opened(name):
    if name.endswith("heic"):
        pytest.importorskip("pillow_heif").register_heif_opener()
    return Image.open(name)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic"])
@pytest.mark.parametrize("asked", [False, True])
def test_tags_are_kept_and_the_location_only_if_asked(run, suffix, asked):
    located_photo("a.jpg")
    said = run(f"inpaint a.jpg -o out.{suffix}" + " --keep-location" * asked)
    assert ("without its location" in said) != asked
    with opened(f"out.{suffix}") as image:
        exif = image.getexif()
        assert (exif[0x010F], exif[0x0131], exif.get_ifd(0x8769)[0xA406]) == ("Maker", "Firmware 1", 1)
        assert exif.get_ifd(0x8825).get(2) == ((48, 51, 30) if asked else None)
        assert image.info["icc_profile"] == P3 and "srgb" not in image.info
        xmp = image.info["xmp"].decode()
        assert "Zoë's title" in xmp and 'xmp:Rating="4"' in xmp and "THUMBNAIL" not in xmp
        assert ("Paris" in xmp, "48,51N" in xmp) == (asked, asked)
    run(f"inpaint out.{suffix} -o again.jpg --mask a.mask.png")
    with Image.open("again.jpg") as image:
        exif = image.getexif()
        assert (exif[0x0132], exif.get_ifd(0x8769)[0x9003]) == ("2021:05:06 07:08:09", "2020:01:02 03:04:05")
        assert exif[0x013B].encode("latin-1").decode() == "Zoë" and image.info["dpi"] == (300, 150)
    assert b"Paris" not in Path("again.jpg").read_bytes() and not exif.get_ifd(0x8825)


def test_tags_without_packets_are_saved_too():
    """As in a project of format 2, or from OpenEXR."""
    tags = {"Make": "Maker", "Exif:LensModel": "50 mm", "DateTime": "2021:05:06 07:08:09", "dc:subject": "cat"}
    write_picture(Path("out.png"), Picture(PHOTO, b"", tags))
    with Image.open("out.png") as image:
        assert (image.getexif()[0x010F], image.getexif().get_ifd(0x8769)[0xA434]) == ("Maker", "50 mm")
        assert b"cat" in image.info["xmp"] and b"CreateDate" not in image.info["xmp"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_empty_and_latin_1_tags_do_no_harm(suffix):
    exif = Image.Exif()
    exif.update({0x013B: b"Zo\xeb", 0x010E: "", 0x8298: ""})
    Image.fromarray(PHOTO).save(f"b.{suffix}", exif=exif)
    assert read_picture(Path(f"b.{suffix}")).tags["Artist"] == "Zoë"


@pytest.mark.parametrize(("true", "given"), [("heic", "jpg"), ("jpg", "heic"), ("webp", "png"), ("bmp", "tif")])
def test_a_wrong_suffix_does_no_harm(true, given):
    write_picture(path := Path(f"b.{true}"), Picture(PHOTO))
    np.testing.assert_array_equal(read_picture(path).pixels, read_picture(path.rename(f"b.{given}")).pixels)


def test_a_bmps_padding_is_no_alpha():
    oiio.ImageBuf(np.dstack([PHOTO, 0 * PHOTO[..., 0]])).write("b.bmp")
    np.testing.assert_array_equal(read_picture(Path("b.bmp")).pixels, PHOTO)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "exr", "heic"])
def test_a_damaged_image_is_read_or_refused(suffix):
    located_photo("a.jpg")
    picture, random, refused = read_picture(Path("a.jpg")), np.random.default_rng(0), 0
    small = PHOTO[:16, :16].astype(np.float16 if suffix == "exr" else np.uint8)
    write_picture(path := Path(f"b.{suffix}"), Picture(small, b"", picture.tags))
    whole = np.fromfile(path, np.uint8)
    for _ in range(100):
        damaged = whole.copy()
        damaged[random.integers(0, len(whole), 3)] = random.integers(0, 256, 3)
        damaged.tofile(path)
        try:
            assert read_picture(path).pixels.size
        except scf.InputError as error:
            refused += str(error).startswith(f"{path}: ")
    assert refused


def test_the_thumbnail_is_dropped(run):
    Image.fromarray(PHOTO[::4, ::4]).save(small := BytesIO(), "JPEG")
    entries = b"\2\0\1\2\4\0\1\0\0\0\x2c\0\0\0\2\2\4\0\1\0\0\0" + len(small.getvalue()).to_bytes(4, "little")
    Image.fromarray(PHOTO).save(
        "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\0\0\x0e\0\0\0" + entries + bytes(4) + small.getvalue()
    )
    run("inpaint a.jpg -o out.jpg")
    assert [Path(name).read_bytes().count(b"\xff\xd8\xff") for name in ("a.jpg", "out.jpg")] == [2, 1]


def test_a_turned_photos_resolution_turns_with_it():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PHOTO).save("a.jpg", exif=exif, dpi=(300, 150))
    tags = read_picture(Path("a.jpg")).tags
    assert (tags["XResolution"], tags["YResolution"]) == (150, 300)


def test_made_profiles_mean_what_their_standards_say():
    assert is_srgb(profile_for(REC_709, linear=False)) and not is_srgb(P3)
    assert is_srgb(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    # sRGB's red is (0.9175, 0.2003, 0.1386) in Display P3.
    np.testing.assert_allclose(srgb_of(np.uint8([[[234, 51, 35]]]), P3)[0, 0], (255, 0, 0), atol=4)
    np.testing.assert_allclose(srgb_of(np.uint8([[[46]]]), profile_for(REC_709, True, grey=True)), 118, atol=1)


def test_openexr_is_linear_light(run):
    write_picture(Path("a.exr"), Picture(np.full((*HOLE.shape, 3), 0.18, np.float16)))
    assert "16-bit float depth; use TIFF, or give --reduce" in run("inpaint a.exr -o out.png", status=1)
    run("inpaint a.exr -o out.jpg --reduce")
    run("inpaint a.exr -o out.tif")
    np.testing.assert_allclose(load("out.jpg"), 118, atol=1)
    copy = read_picture(Path("out.tif"))
    assert (copy.pixels == np.float16(0.18)).all() and abs(
        srgb_of(np.uint8([[[46] * 3]]), copy.profile).mean() - 118
    ) < 2


def test_a_renders_depth_is_not_taken_for_alpha(run):
    render = oiio.ImageBuf(np.full((*HOLE.shape, 4), 0.5, np.float32))
    render.specmod().channelnames, render.specmod().alpha_channel = tuple("RGBZ"), -1
    render.write("a.exr")
    assert read_picture(Path("a.exr")).pixels.shape == PHOTO.shape
    assert "without the original's other channels" in run("inpaint a.exr -o out.exr")


def test_other_pages_are_not_lost_in_place(run):
    Image.fromarray(PHOTO).save("a.tif", append_images=[Image.new("L", (4, 4))])
    before = Path("a.tif").read_bytes()
    assert "would lose its other pages" in run("inpaint a.tif -o a.tif --overwrite", status=1)
    assert Path("a.tif").read_bytes() == before


def test_reducing_keeps_the_look(run):
    deep = np.full((*HOLE.shape, 4), (234 * 257, 51 * 257, 35 * 257, 65535), np.uint16)
    deep[:5, :, 3] = 0
    write_picture(Path("a.tif"), Picture(deep, P3))
    assert "the 16-bit depth and the transparency" in run("inpaint a.tif -o out.jpg", status=1)
    assert "colour profile" in run("inpaint a.tif -o out.bmp", status=1)
    run("inpaint a.tif -o out.jpg --reduce")
    run("inpaint a.tif -o out.bmp --reduce")
    np.testing.assert_allclose(load("out.jpg")[[0, 60], 0], [(255, 255, 255), (234, 51, 35)], atol=3)
    np.testing.assert_allclose(read_picture(Path("out.bmp")).pixels[60, 0], (255, 0, 0), atol=4)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_even_hidden_colours_are_unchanged_outside_the_mask(run, suffix):
    pixels = np.dstack([PHOTO, np.random.default_rng(0).choice(np.uint8([0, 100, 255]), HOLE.shape)])
    write_picture(Path(f"b{suffix}"), Picture(pixels))
    run(f"inpaint b{suffix} --mask a.mask.png -o out{suffix}")
    np.testing.assert_array_equal(read_picture(Path(f"out{suffix}")).pixels[~HOLE], pixels[~HOLE])


@pytest.mark.parametrize(("suffix", "tolerance"), [("tif", 0), ("jpg", 3)])
def test_cmyk_keeps_its_inks(run, suffix, tolerance):
    inks = SMOOTH.astype(np.uint8)
    inks[30:40, 40:50] = 0, 255, 255, 0
    Image.frombytes("CMYK", (96, 72), inks.tobytes()).save(
        f"a.{suffix}", quality=100 if tolerance else None, dpi=(300, 300)
    )
    assert "CMYK" not in run(f"inpaint a.{suffix} -o out.{suffix}")
    with Image.open(f"out.{suffix}") as image:
        assert (image.mode, image.info["dpi"]) == ("CMYK", (300, 300))
        saved = np.asarray(image, int)
    np.testing.assert_allclose(saved[~HOLE], inks[~HOLE], atol=tolerance)
    assert np.abs(saved - SMOOTH)[HOLE].mean() < 10
    assert "converted from CMYK" in run(f"inpaint a.{suffix} -o out.png")
    run(f"inpaint a.{suffix} -o fill.tif --fill-only")
    with Image.open("fill.tif") as image:
        assert image.mode == "RGBA" and (np.asarray(image)[..., 3] == 255 * HOLE).all()


def test_deep_cmyk_with_alpha_keeps_every_value():
    values = np.random.default_rng(0).integers(0, 2**16, (72, 96, 5), np.uint16)
    tifffile.imwrite("a.tif", values, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"])
    write_picture(Path("b.tif"), read_picture(Path("a.tif")))
    picture = read_picture(Path("b.tif"))
    np.testing.assert_array_equal(picture.inks.values, values, strict=True)
    np.testing.assert_array_equal(picture.pixels[..., 3], values[..., 4])


def test_an_inverted_mask_gives_the_same_fill(run):
    save("black.png", ~HOLE)
    run("inpaint a.png --mask black.png --invert-mask -o out.png")
    np.testing.assert_array_equal(load("out.png"), scf.inpaint(PHOTO, HOLE))


def test_a_photo_with_a_part_erased_is_a_mask_of_the_rest():
    Image.fromarray(np.dstack([SMOOTH[..., :3], ~HOLE * 255]).astype(np.uint8)).save("erased.png")
    np.testing.assert_array_equal(read_mask(Path("erased.png"), HOLE.shape, invert=True), HOLE)


def test_the_fill_alone_over_the_photo_is_the_result(run):
    run("inpaint a.png -o fill.png --fill-only --grow 2 --feather 3")
    with Image.open("fill.png") as fill:
        whole = Image.alpha_composite(Image.fromarray(PHOTO).convert("RGBA"), fill)
        layer = np.asarray(fill)
    np.testing.assert_array_equal(np.asarray(whole)[..., :3], scf.inpaint(PHOTO, HOLE, grow=2, feather=3))
    assert layer[HOLE, 3].all() and not layer[:15].any()
    assert "needs an image with transparency" in run("inpaint a.png -o fill.jpg --fill-only", status=1)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_psd_has_the_original_the_fill_and_the_mask(run, dtype, channels):
    white = 1 if dtype == "float32" else np.iinfo(dtype).max
    photo = (np.dstack([PHOTO, PHOTO[..., 0] + 40])[..., :channels] * (white / 256)).astype(dtype)
    write_picture(
        Path("a.tif"), Picture(photo, P3, {"XResolution": 300.0, "YResolution": 300.0, "ResolutionUnit": "in"})
    )
    run("inpaint a.tif -o out.psd")
    filled, psd = scf.inpaint(photo, HOLE) / white, PSDImage.open("out.psd")
    assert [(layer.name, layer.visible) for layer in psd] == [("Original", True), ("Fill", True), ("Mask", False)]
    assert (psd.depth, psd[1].bbox) == (8 * photo.itemsize, (34, 22, 62, 50))
    np.testing.assert_allclose(psd[0].toarray()[..., :channels], photo / white, atol=1e-6)
    np.testing.assert_allclose(psd[1].toarray()[..., :channels], filled[22:50, 34:62], atol=1e-6)
    np.testing.assert_array_equal(psd[2].toarray()[..., 0], HOLE)
    if channels == 3:
        merged = oiio.ImageBuf("out.psd")
        np.testing.assert_allclose(merged.get_pixels()[..., :3], filled, atol=1e-6)
        assert (bytes(merged.spec()["ICCProfile"]), merged.spec()["XResolution"]) == (P3, 300)

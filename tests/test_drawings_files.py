"""Reading SVG and vecLD drawings."""

import struct
import zlib

import cv2
import numpy as np
import pytest
import svgelements
from figures import distances
from scipy.io import savemat
from scipy.sparse import eye_array

from scf_editor.drawings.analysis import complete_drawing
from scf_editor.drawings.strokes import ink_length, is_closed
from scf_editor.errors import InputError
from scf_editor.files.drawings import drawing_names, read_drawing, read_drawing_picture, read_drawings
from scf_editor.files.svg import LeftOut

LINE = '<path id="a" d="M10 20H50" stroke="black" fill="none"/>'
SPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'


@pytest.fixture
def svg(tmp_path):
    def write(body, page='width="100" height="80"', head="", encoding="utf-8"):
        (path := tmp_path / "a.svg").write_text(f"{head}<svg {SPACES} {page}>{body}</svg>", encoding)
        return path

    return write


def corners(path):
    """The strokes in SVG's own coordinates."""
    return [(stroke + 0.5).round(3).tolist() for stroke in read_drawing(path).strokes]


def test_units_viewbox_and_transforms_apply(svg):
    path = svg(
        f'<g transform="translate(5 0) rotate(90 10 20)" stroke-width="3">{LINE}</g>',
        'width="2in" height="1in" viewBox="0 0 96 48"',
    )
    assert corners(path) == [[[30, 40], [30, 120]]] and read_drawing(path)[1:] == ((96, 192), 6)
    assert read_drawing(svg(LINE, 'viewBox="0 0 64 32"')).shape == (32, 64)
    assert read_drawing(svg(LINE, 'width="100%" height="100%"')).shape == (40, 60)


@pytest.mark.parametrize(
    "unseen",
    [
        '<rect width="100%" height="100%" fill="#eee"/>',
        '<rect x="5" y="5" width="20" height="20" fill="white"/>',
        '<g display="none"><circle r="9"/></g><circle r="9" visibility="hidden"/><circle r="9" style="opacity:0"/>',
        '<circle r="9" fill="none"/><path d="M5 5L60 60"/><text> </text>',
        '<circle cx="-20" r="9"/><path d="M5 90H50" stroke="black"/>',
        '<g opacity="0"><circle r="9" opacity="1"/></g>',
        '<flowRoot><flowRegion><rect width="9" height="9"/></flowRegion></flowRoot>',
        '<style>svg.plot circle, g > circle {fill: none}</style><g><circle r="9"/></g>',
        '<style>#c {fill: none} .a {fill: red}</style><circle id="c" class="a" r="9"/>',
        '<style>.b {fill: red} .a {fill: none} @media print {path {display: none}}</style><circle class="a b" r="9"/>',
        '<style>circle {fill: none !important}</style><circle style="fill: red" r="9"/>',
        '<linearGradient id="g"><stop stop-color="#fff"/></linearGradient><circle r="9" fill="url(#g)"/>',
        '<switch><g requiredExtensions="x"><circle r="9"/></g><g/><circle r="9"/></switch>',
        '<circle r="9" class="off"/><style>.off{display:none}</style>',
        *(
            f'<{tag} id="b"><circle r="9"/></{tag}>'
            for tag in ("defs", "symbol", "marker", "mask", "clipPath", "pattern")
        ),
    ],
)
def test_what_a_viewer_does_not_show_is_no_stroke(svg, unseen):
    assert corners(svg(unseen + LINE)) == [[[10, 20], [50, 20]]]


def test_use_draws_a_copy(svg):
    body = f'<symbol id="s">{LINE}</symbol><use xlink:href="#s" y="5"/><use href="#a" x="1" transform="scale(2)"/>'
    assert corners(svg(body)) == [[[10, 25], [50, 25]], [[22, 40], [102, 40]]]


def test_a_page_without_a_size_of_its_own(svg):
    assert read_drawing(svg(LINE, 'width="128" viewBox="0 0 64 32"')).shape == (64, 128)
    path = svg('<path d="M0 .25H1" stroke="red" stroke-width=".01"/>', 'viewBox="0 0 1 .5"')
    assert corners(path) == [[[0, 200], [800, 200]]] and read_drawing(path)[1:] == ((400, 800), 8)


def test_a_symbol_is_fitted_into_its_use(svg):
    symbol = '<symbol id="s" viewBox="-5 -5 10 10"><path d="M-19 0H5" stroke="red"/></symbol>'
    assert corners(svg(f'{symbol}<use href="#s" x="10" y="4" width="40" height="20"/>')) == [[[10, 14], [40, 14]]]


def test_clipping_cuts_lines_and_fills(svg):
    # As matplotlib writes it, and as Illustrator does.
    box = '<rect id="r" x="20" y="10" width="20" height="40"/>'
    for clip in (
        f'<clipPath id="c">{box}</clipPath>',
        f'<defs>{box}</defs><clipPath id="c"><use href="#r"/></clipPath>',
    ):
        line = '<path d="M10 20H50V30H30" stroke="red" fill="none" clip-path="url(#c)"/>'
        assert corners(svg(line + clip)) == [[[20, 20], [40, 20]], [[40, 30], [30, 30]]]
        path = svg(f'<g clip-path="url(#c)"><circle cx="20" cy="10" r="15"/></g>{clip}')
        assert (1 - read_drawing_picture(path).pixels / 255).sum() == pytest.approx(np.pi * 15**2 / 4, rel=0.03)


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("<text>a</text><image/>", "images, text"),
        ('<mask id="m"/><g mask="url(#m)"/>', "masks"),
        ('<pattern id="p"/><circle r="9" fill="url(#p)"/>', "patterns"),
        ('<use href="other.svg#a"/>', "links"),
        ('<clipPath id="c"><path d="M0 0H9L2 2L0 9z"/></clipPath><g clip-path="url(#c)"/>', "clipping"),
    ],
)
def test_what_is_left_out_is_named(svg, body, what):
    with pytest.warns(LeftOut, match=f"a.svg: read without its {what}"):
        assert corners(svg(body + LINE)) == [[[10, 20], [50, 20]]]


@pytest.mark.parametrize(
    "data",
    [
        "m10 10q20 40 40 0t20 0t20 0v9s9 40 -30 30",
        "M10,10C20,0 30,40 40,30S60,9 70,30c0 9-9 9-9 20 0 5 5 5 9 9Q9,70 9,50T20,30",
        "M40 40a20 30 25 1120 9a5 5 0 0 0-40 20A40 20 -30 0 1 40 10a9 9 0 1 0 5 5",
        "M5 5 9 5h30v40.5.5L1e1,70zl5 9V50H30Zm9 9 5 5",
    ],
)
def test_paths_agree_with_svgelements(svg, data):
    strokes = [np.array(stroke) for stroke in corners(svg(f'<path d="{data}" stroke="red" fill="none"/>'))]
    drawn = [part for part in svgelements.Path(data) if not isinstance(part, svgelements.Move)]
    theirs = [np.array(part.npoint(np.linspace(0, 1, 200))) for part in drawn]
    assert distances(np.vstack(theirs), strokes).max() < 0.05
    assert ink_length(strokes) == pytest.approx(ink_length(theirs), rel=2e-3)


def test_a_round_pen_set_down_leaves_a_dot(svg):
    (dot,) = corners(
        svg('<line x1="30" x2="30" y1="20" y2="20" stroke="red" stroke-width="8" stroke-linecap="round"/>')
    )
    assert np.hypot(*(np.array(dot) - (30, 20)).T) == pytest.approx(4, abs=0.01)


def test_curves_are_smooth_and_dashes_are_gaps(svg):
    (circle,) = read_drawing(
        svg('<circle r="1" transform="matrix(30 0 0 30 50.5 40.5)" stroke="red" stroke-width=".1"/>')
    ).strokes
    assert is_closed(circle) and np.abs(np.hypot(*((circle[1:] + circle[:-1]) / 2 - (50, 40)).T) - 30).max() < 0.03
    dashed = read_drawing(svg(f'<g stroke-dasharray="6, 4">{LINE}</g>')).strokes
    assert len(dashed) == 4 and ink_length(dashed) == pytest.approx(24)


def test_files_as_editors_save_them(svg):
    head = '<!DOCTYPE svg [<!ENTITY ns_ai "http://ns.adobe.com/AdobeIllustrator/10.0/">]>'
    for path in (
        lambda: svg(LINE, head=head),
        lambda: svg(LINE, encoding="utf-16"),
        lambda: svg(LINE, head='\n<?xml version="1.0"?>'),
    ):
        assert corners(path()) == [[[10, 20], [50, 20]]]


def test_a_white_figure_over_discs_is_seen_as_a_viewer_shows_it(svg):
    discs = "".join(f'<circle cx="{x}" cy="{y}" r="25"/>' for x in (50, 150) for y in (50, 150))
    path = svg(discs + '<rect x="50" y="50" width="100" height="100" fill="#fff"/>', 'viewBox="0 0 200 200"')
    curves = complete_drawing(read_drawing_picture(path).pixels)
    square = np.array([(50, 50), (150, 50), (150, 150), (50, 150), (50, 50)]) - 0.5
    assert len(curves) == 4 and distances(np.vstack([curve.points for curve in curves]), [square]).max() < 0.25


COPIES = "".join(f'<g id="g{n}">' + f'<use href="#g{n - 1}"/>' * 10 + "</g>" for n in range(1, 9))


@pytest.mark.parametrize(
    ("body", "more", "message"),
    [
        ("<g>", {}, "not valid SVG"),
        ("", {}, "holds no lines"),
        ('<path d="M0 0L9 9C5"/>', {}, "cannot be read"),
        ('<path d="M0 0L1e30 9" stroke="red"/>', {}, "within"),
        (LINE, {"page": 'width="1e6" height="1e6"'}, "megapixels"),
        ('<g id="g"><use href="#g"/></g>', {}, "use themselves"),
        (f'<g id="g0">{LINE}</g>{COPIES}', {}, "limit of 200,000 elements"),
        (LINE, {"head": '<!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'}, "entity b"),
        (f'<g stroke-dasharray="1e-6">{LINE}</g>', {}, "dashes"),
        ('<path d="M0 0L9 9L NaN 5 L3 3"/>', {}, "cannot be read"),
        ("<g>" * 201 + "</g>" * 201, {}, "200 deep"),
        pytest.param(f'<path d="M0 0{"c9e4 0 0 9e4 0 1" * 3000}"/>', {}, "5,000,000 points", id="points"),
        pytest.param("<style>" + "*{fill:red}" * 2000 + "</style>" + "<g/>" * 2000, {}, "style sheets", id="rules"),
        pytest.param("&a;" * 10**4, {"head": f'<!DOCTYPE svg [<!ENTITY a "{"a" * 10**4}">]>'}, "entity a", id="long"),
    ],
)
def test_a_bad_svg_is_refused_with_its_cause(svg, body, more, message):
    with pytest.raises(InputError, match=f"a.svg: .*{message}"):
        read_drawing(svg(body, **more))


def vecld(name, *contours):
    cells = np.empty((1, len(contours)), object)
    for index, rows in enumerate(contours):
        cells[0, index] = np.array(rows, np.uint16)
    return name, np.array([[80, 60]], np.uint16), cells


def test_a_mat_file_gives_its_drawings_by_number_or_name(tmp_path):
    records = [vecld("Cat.png", [(9, 5, 1, 5)]), vecld("007.png", [(1, 1, 5, 1), (5, 1, 5, 9), (20, 20, 30, 20)], [])]
    path = tmp_path / "set.MAT"
    savemat(
        path, {"scenes": np.array(records, [(key, object) for key in ("originalImage", "imsize", "contours")])}, False
    )
    assert drawing_names(path) == ["Cat.png", "007.png"]
    assert [drawing.shape for drawing in read_drawings(path)] == [(60, 80)] * 2
    for which in (1, "1", "cat", "CAT.png"):
        assert [stroke.tolist() for stroke in read_drawing(path, which).strokes] == [[[8, 4], [0, 4]]]
    assert [len(stroke) for stroke in read_drawing(path, "007").strokes] == [3, 2]
    for which in (None, 0, 3, "dog"):
        with pytest.raises(InputError, match="holds 2 drawings"):
            read_drawing(path, which)


def test_a_bad_mat_file_is_refused_with_its_cause(tmp_path):
    path = tmp_path / "a.mat"
    for content, message in (({"x": 1}, "no vecLD"), ({"x": {"contours": np.ones((2, 4))}}, "needs imsize")):
        savemat(path, content)
        with pytest.raises(InputError, match=message):
            read_drawing(path)
    for damaged in (path.read_bytes()[:-20], b"not a MATLAB file" * 20):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_drawing(path)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_mat_file_may_hold_anything_else(tmp_path, compressed):
    rows = np.array([(1.5, 2, 30, 4), (30, 4, 30, 9)])
    drawing = {"z": 1j, "originalImage": "Büro.png", "imsize": [80, 60], "contours": rows, "flag": True, "none": []}
    content = {"sparse": eye_array(3), "cells": np.array([[1], "a", drawing], object), "other": {}}
    savemat(path := tmp_path / "a.mat", content, do_compression=compressed)
    assert read_drawing(path, "büro").strokes[0].tolist() == [[0.5, 1], [29, 3], [29, 8]]


def test_a_mat_file_is_refused_by_the_sizes_that_it_states(tmp_path):
    packed = zlib.compress(struct.pack("<II", 14, 2**30))
    cells = struct.pack("<12I", 14, 40, 6, 8, 1, 0, 5, 8, 1, 2 * 10**9, 1, 0)
    for body, message in ((struct.pack("<II", 15, len(packed)) + packed, "256 MB"), (cells, "200,000 cells")):
        (path := tmp_path / "a.mat").write_bytes(b"MATLAB 5.0".ljust(126) + b"IM" + body)
        with pytest.raises(InputError, match=message):
            read_drawing(path)


def test_an_image_is_traced_unless_it_is_a_photo(tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.png"), cv2.circle(np.zeros((90, 90), np.uint8), (45, 45), 30, 255, 2))
    assert ink_length(read_drawing(path).strokes) == pytest.approx(2 * np.pi * 30, rel=0.02)
    cv2.imwrite(str(path), np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8))
    with pytest.raises(InputError, match="not a drawing"):
        read_drawing(path)

"""Reading SVG and vecLD drawings."""

import cv2
import numpy as np
import pytest
from figures import distances
from scipy.io import savemat

from scf_editor.drawings.analysis import complete_drawing
from scf_editor.drawings.strokes import ink_length, is_closed
from scf_editor.errors import InputError
from scf_editor.files.drawings import drawing_names, read_drawing, read_drawing_picture, read_drawings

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
        '<circle r="9" fill="none"/><text x="5" y="5">a</text>',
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


def test_an_image_is_traced_unless_it_is_a_photo(tmp_path):
    cv2.imwrite(str(path := tmp_path / "a.png"), cv2.circle(np.zeros((90, 90), np.uint8), (45, 45), 30, 255, 2))
    assert ink_length(read_drawing(path).strokes) == pytest.approx(2 * np.pi * 30, rel=0.02)
    cv2.imwrite(str(path), np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8))
    with pytest.raises(InputError, match="not a drawing"):
        read_drawing(path)

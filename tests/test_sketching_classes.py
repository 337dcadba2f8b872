"""Classifying photos by sketches of made-up shapes."""

import json
import shutil

import cv2
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from scf_editor.cli import main
from scf_editor.errors import InputError
from scf_editor.files.sketches import train_on_folder
from scf_editor.progress import Cancelled, no_progress
from scf_editor.sketching.classifier import MAX_SKETCHES, Query, train_classifier
from scf_editor.sketching.descriptors import describe, fitted
from scf_editor.sketching.machines import SLACK, fit_machines, likeness
from scf_editor.sketching.marks import image_marks, is_line_drawing
from scf_editor.sketching.sketch import Sketch, subject_sketches

RADII = {"disc": [1] * 30, "star": [1, 0.45] * 5, "triangle": [1] * 3}


def outline(name: str, seed: int, size: float = 150) -> np.ndarray:
    radii = np.array(RADII[name]) * np.random.default_rng(seed).uniform(0.9, 1, len(RADII[name]))
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    points = size * (0.5 + 0.4 * radii[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)]))
    return np.vstack([points, points[:1]]).astype(np.int32)


def drawn(name: str, seed: int, size: int = 150, pen: int = 1) -> np.ndarray:
    return cv2.polylines(np.full((size, size), 255, np.uint8), [outline(name, seed, size)], False, 0, pen, cv2.LINE_AA)


def photographed(name: str) -> np.ndarray:
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 40, (300, 300)), (0, 0), 1.5)[..., None]
    photo = cv2.fillPoly(np.full((300, 300, 3), (70, 130, 60), np.uint8), [outline(name, 99, 300)], (210, 90, 60))
    return (photo + grain).clip(0, 255).astype(np.uint8)


def as_svg(points: np.ndarray) -> str:
    line = f'<polyline fill="none" stroke="black" points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="150" height="150">{line}</svg>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("sketches")
    for name in RADII:
        (root / name).mkdir()
        for seed in range(4):
            (root / name / f"{seed}.PNG").write_bytes(cv2.imencode(".png", drawn(name, seed))[1].tobytes())
        (root / name / "4.svg").write_text(as_svg(outline(name, 4)))
    return root


@pytest.fixture(scope="module")
def classifier(folder):
    return train_on_folder(folder)


def test_the_tiled_solver_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(903, 12)).astype(np.float32), np.arange(903) % 3
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    kernel = likeness(rows, rows).astype(float)
    expected = KernelRidge(alpha=SLACK, kernel="precomputed").fit(kernel, np.eye(3)[labels] - 1 / 3).dual_coef_
    assert np.allclose(fit_machines(rows, labels, no_progress), expected, atol=1e-3)


def test_a_mirror_image_is_as_alike_as_the_sketch(classifier):
    square = fitted(image_marks(cv2.line(drawn("star", 7), (10, 20), (60, 140), 0)))
    ours, mirrored = (describe(view, classifier.words)[None] for view in (square, square[:, ::-1].copy()))
    assert not np.allclose(ours, mirrored, atol=1e-2)
    assert np.allclose(likeness(ours, classifier.descriptors), likeness(mirrored, classifier.descriptors), atol=1e-3)


@pytest.mark.parametrize("name", RADII)
def test_photos_drawings_and_strokes_get_their_class(classifier, folder, name):
    assert not is_line_drawing(photographed(name))
    matches = classifier.rank(photographed(name))
    assert matches[0].name == name
    assert sum(match.score for match in matches) == pytest.approx(1)
    assert [match.path.parent.name for match in matches] == [match.name for match in matches]
    assert classifier.rank(drawn(name, 2))[0].path == folder / name / "2.PNG"
    assert classifier.rank_strokes([outline(name, 50) * 1e-3 - 7])[0].name == name


def test_one_query_serves_every_detail(classifier):
    query = Query.of(photo := photographed("star"))
    for detail in (1, 0):
        assert classifier.rank_query(query, detail) == classifier.rank_sketches(subject_sketches(photo, detail=detail))


def test_each_class_is_scored_by_the_reading_that_suits_it(classifier):
    readings = [[], [outline("disc", 30)], [outline("star", 30)]]
    matches = classifier.rank_sketches([Sketch(lines, np.zeros(1), np.ones(1), (150, 150)) for lines in readings])
    assert {(match.name, match.reading) for match in matches[:2]} == {("disc", 1), ("star", 2)}


def test_a_drawing_is_read_alike_in_any_colours_and_as_a_scan(classifier):
    page = drawn("star", 20, 1200, 6)
    light = np.linspace(0.7, 0.95, 1200) * (0.2 + 0.8 * page / 255)
    scan = light + np.random.default_rng(0).normal(0, 0.01, page.shape)
    transparent = np.dstack([np.zeros((1200, 1200, 3), np.uint8), 255 - page])
    for image in page, 255 - page, page.astype(np.uint16) * 257, transparent, scan:
        assert is_line_drawing(image)
        assert classifier.rank(image)[0][:2] == ("star", pytest.approx(1, abs=0.02))


def test_stray_and_broken_files_change_nothing(classifier, folder, tmp_path):
    messy = shutil.copytree(folder, tmp_path / "messy")
    for stray in "README.png", "disc/Thumbs.db", "disc/._0.PNG", "disc/broken.png", ".git/a.png", "notes/a.txt":
        (messy / stray).parent.mkdir(exist_ok=True)
        (messy / stray).write_text("stray")
    cv2.imwrite(str(messy / "star/blank.png"), np.full((40, 40), 255, np.uint8))
    messages = []
    assert np.array_equal(train_on_folder(messy, skipped=messages.append).weights, classifier.weights)
    assert "broken.png" in messages[0] and "blank.png: the sketch is blank" in messages[1] and len(messages) == 2


def test_too_few_or_too_many_sketches_are_refused(classifier, folder, tmp_path):
    with pytest.raises(InputError, match="no subfolder holds sketches"):
        train_on_folder(folder / "disc")
    shutil.copytree(folder / "disc", tmp_path / "disc")
    with pytest.raises(InputError, match="of one class, disc"):
        train_on_folder(tmp_path)
    with pytest.raises(InputError, match="more than the limit"):
        train_classifier([drawn("disc", 0)] * (MAX_SKETCHES + 2), ["a", "b"] * (MAX_SKETCHES // 2 + 1))
    with pytest.raises(InputError, match="no lines"):
        classifier.rank(np.ones((50, 50)))


def test_training_can_be_cancelled(folder):
    def cancel(share):
        if share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        train_on_folder(folder, progress=cancel)


def test_the_command_ranks_each_input_and_goes_on_past_a_bad_one(folder, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), photographed("star"))
    (tmp_path / "b.jpg").write_text("no image")
    (tmp_path / "c.svg").write_text(as_svg(outline("triangle", 9)))
    output = tmp_path / "ranks.json"
    assert main(["classify", str(tmp_path), "--sketches", str(folder), "--top", "1", "-o", str(output)]) == 1
    printed = capsys.readouterr()
    assert [line.split()[:2] for line in printed.out.splitlines()[1::2]] == [["1", "star"], ["1", "triangle"]]
    assert "b.jpg" in printed.err and len(printed.err.splitlines()) == 1
    rankings = json.loads(output.read_text())["rankings"]
    assert [(row["classes"][0]["name"], len(row["classes"])) for row in rankings] == [("star", 3), ("triangle", 3)]

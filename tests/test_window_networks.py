import multiprocessing
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import horizon
from test_neural_checkpoints import models  # noqa: F401

import scf_editor as scf
from scf_editor.gui import networks

pytestmark = [pytest.mark.usefixtures("models"), pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")]


def filled(user):
    user.wait()
    return user.editor.filling.final.image


def test_edgeconnect_fills_under_our_curves_or_its_own_guess(user, tmp_path):
    user.load(horizon(masked=True))
    image, hole = user.document.image, user.document.masks["hole"]
    user.keys("F")
    by_patches = filled(user)
    user.answering(lambda: user.push("A network…"), Path("paint.pth").resolve())
    ours = filled(user)
    assert np.abs(ours.astype(int) - scf.inpaint(image, hole, model="paint.pth")).max() <= 1
    assert (ours != by_patches).any() and (ours[~hole] == image[~hole]).all()
    plain = user.canvas.picture()
    user.push("Show the network’s edges")
    assert user.canvas.picture() != plain

    user.keys("G")
    middle = user.curves[0].points[len(user.curves[0].points) // 2]
    user.drag(middle, middle - (0, 12))
    bent = filled(user)
    assert (bent != ours).any()
    user.answering(lambda: user.push("Add its edge generator…"), Path("edge.pth").resolve())
    user.push("Use its own guessed edges")
    assert (filled(user) != bent).any()
    user.answering(user.window.commands["export_edgeconnect"].trigger, tmp_path)
    assert cv2.imread(str(next((tmp_path / "edges").iterdir())), 0)[: len(hole), : hole.shape[1]][hole].any()
    user.keys("Ctrl+Z")
    user.push("Patches")
    assert (filled(user) == by_patches).all() and not multiprocessing.active_children() and not user.failures


def test_a_program_runs_only_if_the_user_agrees_and_a_wrong_file_is_named(user, monkeypatch):
    user.load(horizon(masked=True))
    monkeypatch.setattr(networks, "_load", lambda _, path, __: loaded.append(path.name))
    loaded = []
    for answer in ("Cancel", "Yes"):
        user.answering(lambda: user.push("A network…"), Path("lama.pt").resolve(), answer)
        assert loaded == ["lama.pt"] * (answer == "Yes")
    user.answering(lambda: user.push("A network…"), Path("a.png").resolve())
    assert "a.png: this is not a PyTorch checkpoint" in user.failures[0]

"""Small documents for the window's tests."""

import numpy as np

from scf_editor.document import Document
from scf_editor.edits import Edits
from scf_editor.geometry import Keypoint
from scf_editor.pictures import Picture
from scf_editor.settings.document import ViewSettings

SKY, GROUND, BLOT = (70, 120, 210), (200, 170, 60), (230, 20, 20)


def horizon(masked=False):
    """Sky above y = 59.5, ground below, and a red blot across the two at (80, 60)."""
    pixels = np.where(np.arange(120)[:, None, None] < 60, SKY, GROUND) + np.zeros((120, 160, 3))
    pixels[50:70, 70:90] = BLOT
    pixels += np.random.default_rng(0).normal(0, 3, pixels.shape)
    document = Document.new("horizon", Picture(pixels.clip(0, 255).astype(np.uint8)))
    document.masks["hole"][42:78, 60:100] = masked
    return document


def scene(*keypoints):
    document = Document.new("scene", Picture(np.zeros((120, 160), np.uint8)))
    document.edits, document.view = Edits(tuple(Keypoint(*row) for row in keypoints)), ViewSettings(task="field")
    return document


def two_pairs():
    return scene((40, 45, 0), (120, 45, 180), (40, 70, 0), (120, 70, 180))

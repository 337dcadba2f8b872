"""The fill's kernels against plain versions of the same sums."""

import numpy as np
import pytest
from scipy.ndimage import label

from scf_editor.inpainting.diffusion import CONDUCTANCE, diffuse
from scf_editor.inpainting.guides import Guide
from scf_editor.inpainting.layout import find_sources, find_targets
from scf_editor.inpainting.matching import Matches, Search, Taste
from scf_editor.inpainting.patches import round_patch
from scf_editor.inpainting.pyramid import BORDER, HOLE, SOURCE, Level, halved
from scf_editor.inpainting.regions import plan_regions
from scf_editor.inpainting.voting import Ballot
from scf_editor.inpainting.walls import DOWN, RIGHT, SOLID, build_walls


def pulse():
    pass


def level_of(features, hole, guides=()):
    framed = np.pad(features, [(BORDER, BORDER)] * 2 + [(0, 0)]).astype(np.float32)
    return Level(framed, np.pad(np.where(hole, HOLE, SOURCE).astype(np.uint8), BORDER), list(guides), 1)


@pytest.mark.parametrize("corners", [[(5, 5), (30, 5), (30, 30)], [(20, 3), (37, 20), (20, 37), (3.5, 20.2)]])
def test_a_closed_guide_is_watertight_even_through_pixel_centres(corners):
    walls = build_walls([Guide(np.array([*corners, corners[0]], float), 1.0)], (40, 40))
    passable = np.zeros((80, 80), bool)
    passable[::2, ::2] = True
    passable[::2, 1::2], passable[1::2, ::2] = walls[..., RIGHT] < SOLID, walls[..., DOWN] < SOLID
    parts, _ = label(passable)
    x, y = np.array(corners, float).T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert (parts[::2, ::2] != parts[0, 0]).sum() == pytest.approx(area, rel=0.06)


def test_diffusion_solves_the_walled_laplace_equation():
    hole = np.pad(np.ones((10, 12), bool), 2)
    guide = Guide(np.array([(0, 4.2), (16, 9.7)]) + BORDER, 0.5)
    level = level_of(np.random.default_rng(0).random((*hole.shape, 8)), hole, [guide])
    width, pixels = level.state.shape[1], level.hole_pixels
    links = CONDUCTANCE[level.walls].reshape(-1, 2)
    laplacian = np.zeros((len(pixels), level.state.size))
    for row, pixel in enumerate(pixels):
        for step, link in [(-1, RIGHT), (1, RIGHT), (-width, DOWN), (width, DOWN)]:
            laplacian[row, [pixel, pixel + step]] += links[min(pixel, pixel + step), link] * np.array([1, -1])
    known = np.where(level.hole[..., None], 0, level.features).reshape(-1, 8)

    diffuse(level.features, level, 200, pulse)

    assert level.walls.any()
    assert level.features[level.hole] == pytest.approx(
        np.linalg.solve(laplacian[:, pixels], -laplacian @ known), abs=1e-4
    )


def test_halving_averages_only_visible_pixels():
    random = np.random.default_rng(0)
    features, hole = random.random((20, 30, 8)), random.random((20, 30)) < 0.4
    coarse = halved(level_of(features, hole), pulse)
    visible = (~hole).reshape(10, 2, 15, 2).sum(axis=(1, 3))
    sums = (features * ~hole[..., None]).reshape(10, 2, 15, 2, 8).sum(axis=(1, 3))
    inner, kept = np.s_[BORDER:-BORDER, BORDER:-BORDER], visible >= 2
    assert np.array_equal(coarse.hole[inner], ~kept)
    assert coarse.features[inner][kept] == pytest.approx(sums[kept] / visible[kept, None], abs=1e-6)


@pytest.mark.parametrize("radius", range(4))
def test_patches_at_their_widest_stride_cover_every_pixel(radius):
    patch = round_patch(radius)
    assert len(np.unique(patch.offsets[0] % patch.widest_stride, axis=0)) == patch.widest_stride**2


@pytest.mark.parametrize("mirrored", [False, True])
def test_search_and_vote_rebuild_what_the_photo_holds_twice(mirrored):
    random = np.random.default_rng(0)
    half = random.random((20, 20, 8))
    features = np.hstack([half, half[:, ::-1] if mirrored else half])
    hole = np.zeros((20, 40), bool)
    hole[6:14, 6:14] = True
    level = level_of(features, hole)
    sources = find_sources(level, 2, pulse)
    targets = find_targets(level, sources.patch, 1, True, pulse)
    matches = Matches.starting_at(None, targets)
    search = Search(level, targets, sources, matches, Taste(4.0, 1.0, np.ones(len(targets.centres), bool)), pulse)
    for _ in range(300):
        search.improve(True, False, random)

    level.features[level.hole] = 0
    Ballot(level, targets, sources, matches, pulse).vote(1.0)

    assert level.features[level.hole] == pytest.approx(features[hole], abs=1e-4)


def test_regions_share_out_the_hole_and_their_boxes_follow_it():
    hole = np.random.default_rng(0).random((1200, 3000)) < 2e-4
    hole[600:606], hole[100:300, 100:400] = True, True
    owners = np.zeros(hole.shape, int)
    for wave in plan_regions(hole, pulse):
        for region in wave:
            owners[region.box.slices] += region.cells(region.box) & hole[region.box.slices]
            assert np.prod(region.box.shape) < 100_000
    assert np.array_equal(owners, hole)

"""Fit `drawings.links.GAP_WEIGHTS` and print them: python benchmarks/fit_gaps.py --shared PATH

It uses every other Snodgrass and Vanderwart object, starting with the second; `drawings.py` measures on the rest.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from broken_drawings import BREAKS, broken, cropped, dotted, objects, plain_shapes
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from sklearn.linear_model import LogisticRegression

from scf_editor.drawings.cues import Cue, Kind, find_cues
from scf_editor.drawings.links import CORNER, SMOOTH, candidate_pairs, gap_features, measure_links
from scf_editor.drawings.painting import drawing_picture
from scf_editor.drawings.scans import Figure, traced_figure
from scf_editor.fields.gaps import typical_gap, walk_for
from scf_editor.fields.pairing import PairModel
from scf_editor.geometry import Role
from scf_editor.progress import no_progress
from scf_editor.settings.completion import WalkSettings

Case = tuple[Figure, list[Cue], np.ndarray]


def cases(shared: Path) -> Iterator[Case]:
    """Each traced figure, its line ends, and points on its missing ink."""
    random = np.random.default_rng(0)
    for number, source in enumerate(2 * objects(shared)[1::2] + list(plain_shapes(200, random))):
        page = cropped(source, int(random.uniform(400, 900)), random.uniform(1.5, 3.5))
        drawing, removed = broken(page, random.choice(BREAKS), random.uniform(0.2, 0.6), number)
        figure = traced_figure(drawing_picture(drawing))
        if len(ends := [cue for cue in find_cues(figure, no_progress) if cue.kind == Kind.END]) > 1:
            yield figure, ends, dotted(removed)


def fitted(examples: Iterator[Case]) -> np.ndarray:
    """A link is right if missing ink leads from its one end to its other, along about the same way."""
    features, right, cornered, weights = [], [], [], []
    for figure, ends, missing in examples:
        table, roles = np.array([cue[:3] for cue in ends]), np.full(len(ends), Role.AUTO)
        gap = typical_gap(table, roles, figure.marks.shape)
        model = PairModel(table, gap, *walk_for(gap, WalkSettings()))
        links = measure_links(ends, *candidate_pairs(model, table, roles, roles > 0))
        ink = KDTree(np.vstack([table[:, :2], missing]))
        along = dijkstra(ink.sparse_distance_matrix(ink, 3.0), indices=range(len(ends)))[links.first, links.second]
        apart = ink.query(links.paths)[0].max(axis=2)
        apart[np.isnan(links.legs[:, 0]), CORNER] = np.inf
        lengths = np.linalg.norm(np.diff(links.paths, axis=2), axis=3).sum(axis=2)
        alike = (apart < 0.25 * links.span[:, None] + 2) & (along[:, None] < 1.3 * lengths + 3)
        features.append(gap_features(figure, ends, links))
        right.append(alike.any(axis=1))
        cornered.append(np.where(np.isinf(apart[:, CORNER]), np.nan, apart[:, CORNER] + 0.5 < apart[:, SMOOTH]))
        weights.append(np.full(len(along), min(40 / len(ends), 5)))  # lest the busiest drawings decide
    x, y, shape, w = map(np.concatenate, (features, right, cornered, weights))
    either, learner = y & ~np.isnan(shape), LogisticRegression(fit_intercept=False, max_iter=2000)
    return np.array([learner.fit(x, y, w).coef_[0], learner.fit(x[either], shape[either], w[either]).coef_[0]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True)
    print(fitted(cases(parser.parse_args().shared)).round(2).tolist())

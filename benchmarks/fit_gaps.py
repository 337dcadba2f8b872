"""Fit the networks that join line ends: python benchmarks/fit_gaps.py SHARED -o resources/gaps.npz

It uses every other Snodgrass and Vanderwart object, starting with the second; `drawings.py` measures on the rest.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from broken_drawings import BREAKS, broken, cropped, dotted, line_patterns, objects, plain_shapes
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from sklearn.neural_network import MLPClassifier

from scf_editor.drawings.cues import Cue, Kind, find_cues
from scf_editor.drawings.links import CORNER, SMOOTH, candidate_pairs, measure_links
from scf_editor.drawings.odds import gap_features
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
    sources = [*4 * objects(shared)[1::2], *plain_shapes(450, random), *line_patterns(150, random)]
    for number, source in enumerate(sources):
        page = cropped(source, int(random.uniform(300, 700)), random.uniform(1.2, 3.2))
        drawing, removed = broken(page, random.choice(BREAKS), random.uniform(0.15, 0.75), number)
        figure = traced_figure(drawing_picture(drawing))
        if len(ends := [cue for cue in find_cues(figure, no_progress) if cue.kind == Kind.END]) > 1:
            yield figure, ends, dotted(removed)


def fitted(examples: Iterator[Case]) -> dict[str, np.ndarray]:
    """A link is right if missing ink leads from its one end to its other, along about the same way."""
    features, labels, weights = [], [], []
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
        labels.append(alike.any(axis=1) * (1 + (apart[:, CORNER] + 0.5 < apart[:, SMOOTH])))
        weights.append(np.full(len(along), min(30 / len(ends), 4)))  # lest the busiest drawings decide
    x, y, w = map(np.concatenate, (features, labels, weights))
    # Most links are plainly wrong. A sample of those stands for all.
    share = np.where(y > 0, 1, np.minimum(w / 2, 1))
    taken = np.random.default_rng(0).random(len(y)) < share
    learners = [
        MLPClassifier(24, alpha=0.01, learning_rate_init=0.003, tol=3e-4, random_state=seed) for seed in range(3)
    ]
    nets = [learner.fit(x[taken], y[taken], (w / share)[taken]) for learner in learners]
    layers = [(net.coefs_[0], net.intercepts_[0][None], net.coefs_[1], net.intercepts_[1][None]) for net in nets]
    return dict(
        zip(("inner", "inner_bias", "outer", "outer_bias"), map(np.float32, zip(*layers, strict=True)), strict=True)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    np.savez(arguments.output, **fitted(cases(arguments.shared)))

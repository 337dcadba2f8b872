"""A whole picture's holes, keypoints and curves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scf_editor.contours.completion import HoleCompleter
from scf_editor.contours.holes import Hole, find_holes
from scf_editor.contours.surroundings import FEWEST_CELLS, Surroundings
from scf_editor.fields.gaps import typical_gap, walk_for
from scf_editor.fields.pairing import NO_RULES, Completion, PairModel, Rules, join_keypoints
from scf_editor.geometry import Keypoint, Role, keypoint_arrays
from scf_editor.kernels import parallel_map, serial_blas
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.completion import CurveSettings, WalkSettings

_SMALLEST_HOLE = 7  # no outline can go astray in a speck
_FEW_HOLES = 8  # each keeps a few MB of edges, for quick edits


class Cluster(NamedTuple):
    """Keypoints, by ascending index, that share one walk: those of one hole, or those far from any."""

    indices: list[int]
    hole: Hole | None
    gap: float
    sigma: float
    tau: float


class Analysis:
    """What has been measured on one image under one mask. Neither array may change while it is in use."""

    def __init__(self, image: np.ndarray, mask: np.ndarray) -> None:
        self.image, self.mask = image, mask
        holes = find_holes(mask) if min(mask.shape) >= FEWEST_CELLS else []
        self.holes = [h for h in holes if max(h.box[2] - h.box[0], h.box[3] - h.box[1]) >= _SMALLEST_HOLE]
        self._boxes = np.array([hole.box for hole in self.holes]).reshape(-1, 4)
        self._surroundings: dict[Hole, Surroundings] = {}
        self._completers: dict[Hole, HoleCompleter] = {}
        self._latest: dict[Hole, tuple[object, Completion]] = {}
        self._homes: dict[tuple[float, float], Hole | None] = {}

    def detect(self, sensitivity: float, progress: Progress = no_progress) -> list[Keypoint]:
        """The keypoints on every rim whose contours are worth carrying on."""

        finished: list[Hole] = []

        def pulse(_: float = 0.0) -> None:
            progress(len(finished) / len(self.holes))

        def detect_at(hole: Hole) -> list[Keypoint]:
            around = self._around(hole, pulse)
            finished.append(hole)
            pulse()
            used = self._worth_carrying_on(around, sensitivity, pulse) if len(around.keypoints) else around.keypoints
            if len(self.holes) > _FEW_HOLES:
                around.release(used, pulse)
            return [Keypoint(x, y, angle, detected=True) for x, y, angle in used.tolist()]

        return [keypoint for found in parallel_map(detect_at, self.holes) for keypoint in found]

    def _worth_carrying_on(self, around: Surroundings, sensitivity: float, pulse: Progress) -> np.ndarray:
        if around.hole not in self._completers:
            roles = np.full(len(around.keypoints), Role.AUTO)
            self._completers[around.hole] = HoleCompleter(around, around.keypoints, roles, WalkSettings(), pulse)
        pulse(0.0)
        links, _ = self._completers[around.hole].choose(sensitivity, np.zeros(len(around.keypoints), bool))
        return around.sharpen(around.keypoints[[index for link in links for index in link.keypoints]], pulse)

    def clusters(self, keypoints: Sequence[Keypoint], settings: WalkSettings) -> list[Cluster]:
        members: dict[Hole | None, list[int]] = {}
        for index, keypoint in enumerate(keypoints):
            members.setdefault(self._home(keypoint.x, keypoint.y), []).append(index)
        clusters = []
        for hole, indices in members.items():
            if hole:
                clusters.append(Cluster(indices, hole, hole.gap, *hole.walk(settings)))
            else:
                gap = typical_gap(*keypoint_arrays([keypoints[i] for i in indices]), self.mask.shape)
                clusters.append(Cluster(indices, None, gap, *walk_for(gap, settings)))
        return clusters

    def complete(
        self,
        keypoints: Sequence[Keypoint],
        settings: CurveSettings,
        rules: Rules = NO_RULES,
        drawn: Sequence[np.ndarray] = (),
        progress: Progress = no_progress,
    ) -> Completion:
        """The curves through any keypoints. Detected ones give way to the `drawn` paths."""
        result, clusters = Completion([], [], []), self.clusters(keypoints, settings)
        for number, cluster in enumerate(clusters):
            pulse = portion(progress, number / len(clusters), number / len(clusters))
            pulse(0.0)
            members, local_rules = [keypoints[i] for i in cluster.indices], rules.among(cluster.indices)
            if cluster.hole:
                part = self._through(cluster.hole, members, settings, local_rules, drawn, pulse)
            else:
                table, roles = keypoint_arrays(members)
                part = join_keypoints(PairModel(table, *cluster[2:]), roles, local_rules, pulse)
            _merge(result, part, cluster.indices)
        home = {index: number for number, cluster in enumerate(clusters) for index in cluster.indices}
        for pair in sorted(pair for pair in rules.forced if home[pair[0]] != home[pair[1]]):
            table, roles = keypoint_arrays([keypoints[i] for i in pair])
            gap = typical_gap(table, roles, self.mask.shape)
            model = PairModel(table, gap, *walk_for(gap, settings))
            _merge(result, join_keypoints(model, roles, Rules(forced=frozenset([(0, 1)]))), list(pair))
        return result

    def _through(
        self,
        hole: Hole,
        keypoints: list[Keypoint],
        settings: CurveSettings,
        rules: Rules,
        drawn: Sequence[np.ndarray],
        pulse: Progress,
    ) -> Completion:
        """One hole's completion. The latest is kept, since an edit seldom touches more than one hole."""
        asked = keypoints, hole.walk(settings), settings.sensitivity, rules, [path.tobytes() for path in drawn]
        if (latest := self._latest.get(hole)) and latest[0] == asked:
            return latest[1]
        with serial_blas:
            completer = HoleCompleter(self._around(hole, pulse), *keypoint_arrays(keypoints), settings, pulse)
        pulse(0.0)
        by_hand = np.array([not keypoint.detected for keypoint in keypoints])
        completion = completer.complete(settings.sensitivity, by_hand, rules, drawn)
        self._latest[hole] = asked, completion
        return completion

    def fragments(self, keypoints: Sequence[Keypoint]) -> list[np.ndarray]:
        """The visible contours that lead to the keypoints at holes."""
        homes = [(self._home(keypoint.x, keypoint.y), np.array(keypoint[:3])) for keypoint in keypoints]
        return [self._around(hole).fragment(keypoint) for hole, keypoint in homes if hole]

    def _around(self, hole: Hole, progress: Progress = no_progress) -> Surroundings:
        if hole not in self._surroundings:
            self._surroundings[hole] = Surroundings(self.image, self.mask, hole, progress)
        return self._surroundings[hole]

    def _home(self, x: float, y: float) -> Hole | None:
        """The nearest hole, if the point is within two of its gaps."""
        if (x, y) not in self._homes:
            outside = np.hypot(*np.maximum(np.maximum(self._boxes[:, :2] - (x, y), (x, y) - self._boxes[:, 2:]), 0).T)
            nearest, least = None, np.inf
            for index in np.argsort(outside):
                if outside[index] > least:
                    break
                if (distance := self.holes[index].distance_to(x, y)) < least:
                    nearest, least = self.holes[index], distance
            self._homes[x, y] = nearest if nearest and least <= 2 * nearest.gap else None
        return self._homes[x, y]


def _merge(whole: Completion, part: Completion, indices: list[int]) -> None:
    """Add a cluster's completion, with its keypoints numbered as in the whole."""
    whole.curves.extend(replace(curve, keypoints=tuple(indices[i] for i in curve.keypoints)) for curve in part.curves)
    whole.unjoined.extend(row._replace(keypoints=tuple(indices[i] for i in row.keypoints)) for row in part.unjoined)
    whole.candidates.extend(row._replace(first=indices[row[0]], second=indices[row[1]]) for row in part.candidates)

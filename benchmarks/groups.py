"""Grouping against people's labels, the paper's comparison of weights, and time and memory.

Usage: python benchmarks/groups.py SHARED [--only NAME ...]

SHARED holds `data/groups`, `data/holes` and `tools/score.py`. The exit status is 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from report import Row, run_parts, seconds
from scipy.stats import ttest_rel

from scf_editor.files.images import read_picture
from scf_editor.files.segments import read_segments
from scf_editor.grouping.grouper import Grouper
from scf_editor.grouping.learning import weights_from
from scf_editor.grouping.lessons import lesson_of
from scf_editor.grouping.scores import agreement
from scf_editor.grouping.weights import preset
from scf_editor.kernels import parallel_map
from scf_editor.lines import Lines
from scf_editor.settings.grouping import RULES, GroupSettings, Weights

FOLDS = 5
NAMED = ("equal", *RULES["full"][:-1])
TARGETS = {"scenes": {"ari": 0.38, "f": 0.54}, "sketches": {"ari": 0.70, "f": 0.80}}


def cases(shared: Path, name: str) -> dict[str, Lines]:
    return {path.stem: read_segments(path).lines for path in sorted((shared / "data/groups" / name).glob("*.json"))}


def full(shared: Path) -> Iterator[Row]:
    """Scenes are held out at random, and sketches by whole classes."""
    for name, targets in TARGETS.items():
        drawings = cases(shared, name)
        kinds, kind_of = np.unique([stem.split("_")[0] for stem in drawings], return_inverse=True)
        lessons = parallel_map(lambda lines: lesson_of(lines, None, GroupSettings()), drawings.values())
        folds, single = np.random.default_rng(2027).permutation(len(kinds))[kind_of] % FOLDS, []
        with tempfile.TemporaryDirectory() as out:
            for fold in range(FOLDS):
                taught = [lesson for lesson, own in zip(lessons, folds, strict=True) if lesson and own != fold]
                settings = GroupSettings(weights=weights_from(taught, Weights()).weights)
                for stem in np.array(list(drawings))[folds == fold]:
                    grouper = Grouper(drawings[stem].segments, None, settings)
                    Path(out, f"{stem}.json").write_text(json.dumps({"labels": grouper.labels(settings).tolist()}))
                    others = [settings.weights.replace(importance=preset("full", n).importance) for n in NAMED]
                    labelings = [
                        grouper.labels(GroupSettings(weights=weights)) for weights in [settings.weights, *others]
                    ]
                    single.append([agreement(drawings[stem].truth, labels).ari for labels in labelings])
            command = [sys.executable, shared / "tools/score.py", "groups", shared / "data/groups" / name, out]
            scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
        error = np.std(single, axis=0)[0] / np.sqrt(len(single))
        for measure, least in targets.items():
            note = f"standard error {error:.3f}" * (measure == "ari")
            yield Row(f"Full model, {name}, cross-validated: {measure.upper()}", scores[measure], least, "", note, True)
        for label, score in zip(NAMED, np.mean(single, axis=0)[1:], strict=True):
            yield Row(f"  ARI with the weights '{label}'", score)


def colour(shared: Path) -> Iterator[Row]:
    """Its importance was chosen on the even-numbered of the scenes whose photo is at hand."""
    scores = []
    for stem, lines in cases(shared, "scenes").items():
        if (photo := shared / f"data/holes/{stem}.jpg").exists():
            images = None, read_picture(photo).pixels
            labelings = [Grouper(lines.segments, image, GroupSettings()).labels(GroupSettings()) for image in images]
            scores.append([agreement(lines.truth, labels).ari for labels in labelings])
    for half, rows in (("even", scores[::2]), ("odd", scores[1::2])):
        without, with_photo = np.mean(rows, axis=0)
        yield Row(f"With the photo, {len(rows)} {half}-numbered scenes: ARI", with_photo, note=f"{without:.3f} without")


def paper(shared: Path) -> Iterator[Row]:
    start = GroupSettings(weights=Weights(rules="paper"))
    names = ("learned", "equal", "published", *RULES["paper"])
    for name in TARGETS:
        drawings = list(cases(shared, name).values())
        lessons = [lesson_of(lines, None, start) for lines in drawings]

        def leaving_out(index: int, drawings: list = drawings, lessons: list = lessons) -> tuple[list, list]:
            learned = weights_from([x for i, x in enumerate(lessons) if x and i != index], start.weights).weights
            grouper, choices = Grouper(drawings[index].segments, None, start), [preset("paper", n) for n in names[1:]]
            labelings = [grouper.labels(GroupSettings(weights=weights)) for weights in (learned, *choices)]
            return [agreement(drawings[index].truth, labels) for labels in labelings], [*learned.importance.values()]

        scores, importance = map(np.array, zip(*parallel_map(leaving_out, range(len(drawings))), strict=True))
        for label, (f, ari) in zip(names, scores.mean(axis=0), strict=True):
            yield Row(f"Paper's model, {name}, leave-one-out, {label}: F", f, note=f"ARI {ari:.3f}")
        learned, equal = scores[:, 0, 0], scores[:, 1, 0]
        note = f"better on {np.mean(learned > equal):.0%}, p = {ttest_rel(learned, equal).pvalue:.2g}"
        yield Row("  learned over equal", 100 * (learned.mean() / equal.mean() - 1), None, "%", note)
        for rule, share in zip(RULES["paper"], importance.mean(axis=0), strict=True):
            yield Row(f"  importance of {rule}", share)


def mosaic(shared: Path, count: int) -> Lines:
    """Scenes side by side, cut to a number of segments."""
    scenes, side = list(cases(shared, "scenes").values()) * 3, int(np.sqrt(count / 200)) + 1
    segments = [lines.segments + np.tile(np.multiply(divmod(n, side), 490), 2) for n, lines in enumerate(scenes)]
    labels = [np.where(lines.truth < 0, -1, lines.truth + 10_000 * n) for n, lines in enumerate(scenes)]
    return Lines.of(np.vstack(segments)[:count], truth=np.concatenate(labels)[:count])


def speed(shared: Path) -> Iterator[Row]:
    """How time and memory grow with the count."""
    for count in (500, 5000, 50_000):
        segments = mosaic(shared, count).segments
        for rules in RULES:
            settings = GroupSettings(weights=Weights(rules=rules))
            tracemalloc.start()
            (grouper := Grouper(segments, None, settings)).labels(settings)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            first = seconds(lambda s=settings, table=segments: Grouper(table, None, s), 3 if count < 10_000 else 1)
            again = seconds(lambda s=settings, g=grouper: g.labels(s))
            note = f"each weighting {1000 * again:.3g} ms; peak {peak / 1e6:.0f} MB"
            yield Row(f"Measuring {count:,} segments, {rules} model", 1000 * first, None, "ms", note)


PARTS = {part.__name__: part for part in (full, colour, paper, speed)}

if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

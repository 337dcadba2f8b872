"""Drawings and illusory figures without a mask, and the paper's experiment.

python benchmarks/drawings.py SHARED [--only experiment kanizsa ends gaps tracing]
"""

import sys
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from broken_drawings import BREAKS, broken, cropped, dotted, objects
from half_drawings import experiment_rows
from report import Row, run_parts, seconds
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from scf_editor import completion_field
from scf_editor.drawings.analysis import DrawingAnalysis, complete_drawing
from scf_editor.drawings.junctions import find_junctions
from scf_editor.drawings.painting import drawing_picture
from scf_editor.drawings.scans import is_drawing, traced_drawing
from scf_editor.drawings.tracing import trace_lines
from scf_editor.files.vecld import vecld_records
from scf_editor.geometry import Curve, keypoint_arrays
from scf_editor.settings.completion import CurveSettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from figures import STYLES, abutting_gratings, distances, ehrenstein, kanizsa, side_error, styled


def kanizsa_rows(shared: Path) -> Iterator[Row]:
    random, in_controls, controls, extra = np.random.default_rng(2021), 0, 0, 0
    for size, repeats in ((128, 10), (256, 4), (512, 2), (1024, 1), (2048, 1)):
        of_gap, of_side = [], []
        for style, sides, _ in product(STYLES, (3, 4), range(repeats)):
            design = (size, sides, random.uniform(0, 360), support := random.uniform(0.25, 0.75))
            cover, truth = kanizsa(*design)
            curves = complete_drawing(styled(cover, style, controls))
            of_gap += [100 * side_error(side, curves) for side in truth]
            of_side += [error * (1 - support) for error in of_gap[-sides:]]
            extra += len(curves) > sides
            in_controls += bool(complete_drawing(styled(kanizsa(*design, turned=180)[0], style, controls)))
            controls += 1
        note = f"{len(of_side)} sides, median {np.median(of_side):.2f}%, {np.sum(np.array(of_side) > 1)} over; "
        note += f"of the gap alone: worst {max(of_gap):.2f}%, {np.sum(np.array(of_gap) > 1)} over"
        yield Row(f"Kanizsa triangles and squares at {size} px: worst side", max(of_side), 1, "%", note)
    yield Row("Figures with any curve besides their sides", extra, 0, note=f"of {controls}")
    yield Row("Controls with any curve", in_controls, 0, note=f"of {controls}")
    others = {
        "Fat and thin, by 5° to 20°": lambda: {"sides": 4, "fat": random.uniform(5, 20) * random.choice([-1, 1])},
        "5 to 8 sides": lambda: {"sides": random.integers(5, 9)},
        "With an outline triangle": lambda: {"outline": True},
    }
    for name, design_of in others.items():
        errors = []
        for style, size in product(STYLES, (256, 640)):
            support = random.uniform(0.3, 0.6)
            cover, truth = kanizsa(size, rotation=random.uniform(0, 360), support=support, **design_of())
            curves = complete_drawing(styled(cover, style))
            errors += [100 * (1 - support) * side_error(side, curves) for side in truth]
        note = f"{len(errors)} sides, median {np.median(errors):.2f}%, {np.sum(np.array(errors) > 1)} over"
        yield Row(f"{name}: worst side", max(errors), 1, "%", note)
    for size in (256, 2048):
        image = styled(kanizsa(size)[0], "smooth")
        taken = seconds(partial(complete_drawing, image))
        yield Row(f"Completing a Kanizsa triangle at {size} px", 1e3 * taken, unit="ms")


def ends_rows(shared: Path) -> Iterator[Row]:
    random = np.random.default_rng(1941)
    figures = {
        "Ehrenstein figures": lambda: ehrenstein(
            400, random.integers(4, 20), random.uniform(0, 90), random.uniform(2, 6)
        ),
        "Abutting gratings": lambda: abutting_gratings(400, random.uniform(0, 180), random.choice([0, 0.05])),
    }
    for name, draw in figures.items():
        errors = []
        for style in 2 * STYLES:
            cover, (truth,) = draw()
            paths = [curve.points for curve in complete_drawing(styled(cover, style))]
            strays = [distances(path, [truth]).max() for path in paths]
            errors.append(max([distances(truth, paths).max(), *strays]))
        note = f"median of {len(errors)}; {np.sum(np.array(errors) < 2)} within 2 px"
        yield Row(f"{name}: greatest distance from the true contour", float(np.median(errors)), unit="px", note=note)


def gaps_rows(shared: Path) -> Iterator[Row]:
    """On objects that the networks were not fitted to. A point is right within 1% of the page."""

    def tally(curves: list[Curve], missing: np.ndarray) -> tuple[int, ...]:
        drawn = dotted([curve.points for curve in curves])
        right, restored = ((KDTree(a).query(b)[0] <= 6).sum() for a, b in ((missing, drawn), (drawn, missing)))
        return right, len(drawn), restored, len(missing)

    pages = [cropped(drawing, 600, 2.5) for drawing in objects(shared)[::8]]
    for how in BREAKS:
        totals = np.zeros((2, 4))
        for seed, page in enumerate(pages):
            drawing, removed = broken(page, how, 0.5, seed)
            analysis = DrawingAnalysis(drawing_picture(drawing))
            keypoints = analysis.detect(0.5)
            plain = completion_field(keypoint_arrays(keypoints)[0], page.shape).curves if keypoints else []
            ours = analysis.complete(keypoints, CurveSettings()).curves
            totals += [tally(curves, dotted(removed)) for curves in (ours, plain)]
        if how == "intact":
            shares = 100 * totals[:, 1] / sum(len(dotted(page.strokes)) for page in pages)
            yield Row(
                "Intact objects: curves, against their ink",
                shares[0],
                unit="%",
                note=f"affinity alone {shares[1]:.0f}%",
            )
        else:
            precision, recall = totals[:, 0] / totals[:, 1], totals[:, 2] / totals[:, 3]
            score = 2 * precision * recall / (precision + recall)
            note = f"precision {precision[0]:.2f}, recall {recall[0]:.2f}; affinity alone F {score[1]:.2f}"
            yield Row(f"Gaps in {len(pages)} objects, {how}: F", score[0], note=note)


def tracing_rows(shared: Path) -> Iterator[Row]:
    drawings, errors, accepted = objects(shared), [], 0
    for drawing, style in zip(drawings[4::8], 3 * STYLES, strict=False):
        page = cropped(drawing, 700, 2.5)
        image = styled(1 - drawing_picture(page) / np.float32(255), style)
        errors.append(distances(dotted(traced_drawing(image).strokes)[::20], page.strokes))
        accepted += is_drawing(image)
    median, high = np.quantile(np.concatenate(errors), [0.5, 0.99])
    yield Row("Traced lines: median distance from the true ones", median, unit="px", note=f"99% within {high:.2f} px")
    with zipfile.ZipFile(shared / "data/sketches/human_sketches.zip") as archive:
        sketches = [cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), 0) for name in archive.namelist()[7::80]]
    accepted += sum(map(is_drawing, sketches))
    yield Row("Drawings taken for drawings", accepted, note=f"of {len(errors) + len(sketches)}")
    photos = [cv2.imread(str(path)) for path in sorted(shared.glob("data/holes/*.jpg"))]
    yield Row("Photos taken for drawings", sum(map(is_drawing, photos)), note=f"of {len(photos)}")

    found = []
    for drawing, record in zip(
        drawings[::4], vecld_records(shared / "data/drawings/Snodgrass_Vanderwart.mat")[::4], strict=True
    ):
        theirs = np.reshape([junction.position - 1.0 for junction in record.junctions.ravel()], (-1, 2))
        ours = np.reshape([junction[:2] for junction in find_junctions(drawing.strokes)], (-1, 2))
        found += (KDTree(ours).query(theirs)[0] < 8).tolist()
    yield Row(
        "The toolbox's own junctions found within 8 px", 100 * np.mean(found), unit="%", note=f"of {len(found):,}"
    )

    page = cv2.resize(drawing_picture(cropped(drawings[0], 1500, 3)), (6000, 4000), interpolation=cv2.INTER_CUBIC)
    for name, marks in (("0.4", page[::8, ::8] < 128), ("24", page < 128)):
        ours_s, theirs_s = (seconds(partial(thin, marks)) for thin in (trace_lines, skeletonize))
        yield Row(
            f"trace_lines at {name} MP",
            1e3 * ours_s,
            unit="ms",
            note=f"scikit-image thins alone in {1e3 * theirs_s:.1f}",
        )
    yield Row("traced_drawing at 24 MP", seconds(lambda: traced_drawing(page)), unit="s")


PARTS = {
    "experiment": lambda shared: experiment_rows(objects(shared)),
    "kanizsa": kanizsa_rows,
    "ends": ends_rows,
    "gaps": gaps_rows,
    "tracing": tracing_rows,
}

if __name__ == "__main__":
    sys.exit(run_parts(__doc__, PARTS))

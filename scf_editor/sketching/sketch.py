"""Photo to sketch: group curve fragments, drop short and faint groups, and close the gaps that are left."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from scf_editor.drawings.scans import traced_drawing
from scf_editor.drawings.strokes import is_closed
from scf_editor.grouping.functions import group_fragments
from scf_editor.progress import Progress, no_progress, portion
from scf_editor.settings.grouping import GroupSettings
from scf_editor.settings.sketching import SketchSettings
from scf_editor.sketching.contour_map import ContourMap, contour_map
from scf_editor.sketching.fragments import BOLDEST, Fragments, Part, trace_fragments
from scf_editor.sketching.gaps import Bridge, bridges_between, landings
from scf_editor.sketching.marks import is_line_drawing
from scf_editor.sketching.pen import chained, lengths_of
from scf_editor.sketching.subject import READINGS, Subject, find_subjects

_DETAILS = (0, 0.25, 0.5, 0.75, 1)
# At each of those: the least salience; the most ink, outline aside; and the shortest fragment and group.
# Lengths are shares of the subject's size.
_FAINTEST = np.array([1.5, 0.55, 0.27, 0.14, 0.04])
_MOST_INK = np.array([0.01, 2.0, 7.0, 18.0, 80.0])
_SHORTEST = np.array([0.3, 0.17, 0.085, 0.025, 0.003])
_SHORTEST_GROUP = np.array([0.6, 0.4, 0.22, 0.07, 0.005])
_GROUPING = GroupSettings(coarseness=0.3)
_SAME_SUBJECT = 0.005  # readings that differ in this share of their area are drawn once
_PEN = 1 / 220  # of the photo's longer side, for the outline
_LIGHTEST_PEN = 0.4


class Sketch(NamedTuple):
    """Strokes on a page the size of their photo, the most salient first.

    Attributes
    ----------
    strokes : M x 2 polylines of (x, y). A closed one repeats its first point.
    groups : a label for each stroke. A group keeps its label at every detail.
    widths : the pen's for each stroke, in pixels.
    shape : the page's (height, width).
    """

    strokes: list[np.ndarray]
    groups: np.ndarray
    widths: np.ndarray
    shape: tuple[int, int]


@dataclass(frozen=True, eq=False)
class SketchPlan:
    """Everything that could be drawn of a photo, from which a sketch at any detail takes milliseconds.

    Attributes
    ----------
    fragments : M x 2 curves, in the photo's pixels.
    groups, saliences : for each fragment, its label and how much it stands out.
    entries : for each fragment, the detail from which it is drawn.
    bridges : the completions between fragments' ends.
    targets, stops : for each end, the fragment that it stops just short of, or -1, and the place on that fragment.
    shape : the photo's (height, width).
    """

    fragments: list[np.ndarray]
    groups: np.ndarray
    saliences: np.ndarray
    entries: np.ndarray
    bridges: list[Bridge]
    targets: np.ndarray
    stops: np.ndarray
    shape: tuple[int, int]

    def sketch(self, detail: float = 0.5) -> Sketch:
        """More detail only ever adds lines."""
        shown = self.entries <= SketchSettings.checked({"detail": detail}).detail
        bridges = [bridge for bridge in self.bridges if shown[bridge.first // 2] and shown[bridge.second // 2]]
        landing = (self.targets >= 0) & shown[self.targets]
        landing[[end for bridge in bridges for end in bridge[:2]]] = False
        stops = [self.stops[end : end + lands] for end, lands in enumerate(landing.tolist())]
        curves = [np.concatenate([stops[2 * i], curve, stops[2 * i + 1]]) for i, curve in enumerate(self.fragments)]
        strokes = [(stroke, members) for stroke, members in chained(curves, bridges) if shown[members[0]]]
        leaders = np.array([max(members, key=self.saliences.__getitem__) for _, members in strokes], int)
        order = np.argsort(-self.saliences[leaders], kind="stable")
        widths = _PEN * max(self.shape) * np.interp(self.saliences[leaders[order]], (0, BOLDEST), (_LIGHTEST_PEN, 1))
        return Sketch([strokes[index][0] for index in order], self.groups[leaders[order]], widths, self.shape)


def sketch_photo(image: np.ndarray, *, detail: float = 0.5, progress: Progress = no_progress) -> Sketch:
    """A line sketch of a photo (Qi et al., Perceptual grouping via untangling Gestalt principles, section 5).

    Parameters
    ----------
    image : grey, RGB or RGBA; uint8, uint16 or float.
    detail : from 0, the subject's outline alone, to 1, its markings and the background too.

    Examples
    --------
    >>> y, x = np.mgrid[:240, :360]
    >>> sketch = sketch_photo(np.where(np.hypot(x - 180, y - 120) < 80, 0.2, 0.7))
    >>> [round(np.hypot(*(stroke - (180, 120)).T).mean()) for stroke in sketch.strokes]
    [80]
    """
    SketchSettings.checked({"detail": detail})
    return plan_sketch(image, progress=progress).sketch(detail)


def plan_sketch(image: np.ndarray, *, progress: Progress = no_progress) -> SketchPlan:
    """The slow part of `sketch_photo`, which does not depend on the detail. A line drawing is traced as it is."""
    if is_line_drawing(image) and (strokes := traced_drawing(image, portion(progress, 0, 0.5)).strokes):
        return _traced_plan(strokes, image.shape[:2], portion(progress, 0.5, 1))
    contours = contour_map(image, progress=portion(progress, 0, 0.4))
    subject = next(find_subjects(contours, portion(progress, 0.4, 0.5)))
    return _plan(contours, subject, True, portion(progress, 0.5, 1))


def subject_sketches(image: np.ndarray, *, detail: float = 0.5, progress: Progress = no_progress) -> list[Sketch]:
    """Sketches of a photo's subject without its ground: one for each of five readings of where the subject ends.

    A reading that finds no subject gives the whole scene.
    """
    SketchSettings.checked({"detail": detail})
    return [plan.sketch(detail) for plan in subject_plans(image, progress=progress)]


def subject_plans(image: np.ndarray, *, progress: Progress = no_progress) -> list[SketchPlan]:
    """The slow part of `subject_sketches`, which does not depend on the detail."""
    contours = contour_map(image, progress=portion(progress, 0, 0.25))
    plans: list[SketchPlan] = []
    bodies: list[np.ndarray] = []
    sizes, stations = contours.regions.sizes, np.linspace(0.25, 1, READINGS + 1)
    for subject in find_subjects(contours, lambda _: progress(stations[len(plans)])):
        alike = (sizes[body != subject.body].sum() <= _SAME_SUBJECT * sizes[body].sum() for body in bodies)
        stage = portion(progress, *stations[len(plans) :][:2])
        plans.append(next(compress(plans, alike), None) or _plan(contours, subject, not subject.body.any(), stage))
        bodies.append(subject.body)
    return plans


def _traced_plan(strokes: list[np.ndarray], shape: tuple[int, int], progress: Progress) -> SketchPlan:
    """The longest strokes come first, and all are there from the middle detail on."""
    lengths, count = lengths_of(strokes), len(strokes)
    entries, saliences = 0.5 * (1 - np.sqrt(lengths / lengths.max())), np.full(count, BOLDEST / 2)
    groups = group_fragments(strokes, settings=_GROUPING, progress=progress)
    return SketchPlan(strokes, groups, saliences, entries, [], np.full(2 * count, -1), np.zeros((2 * count, 2)), shape)


def _plan(contours: ContourMap, subject: Subject, ground: bool, progress: Progress) -> SketchPlan:
    traced = trace_fragments(contours, subject, ground, portion(progress, 0, 0.3))
    curves, saliences, _ = traced
    fragments = [contours.in_photo(curve) for curve in curves]
    if not curves:
        none = np.empty(0, int)
        return SketchPlan([], none, saliences, none, [], none, np.empty((0, 2)), contours.shape)
    groups = group_fragments(curves, image=contours.photo, settings=_GROUPING, progress=portion(progress, 0.3, 0.8))
    bridges = bridges_between(curves, groups, portion(progress, 0.8, 1))
    bridges = [bridge._replace(points=contours.in_photo(bridge.points)) for bridge in bridges]
    targets, stops = landings(curves)
    entries = entry_details(traced, groups)
    return SketchPlan(fragments, groups, saliences, entries, bridges, targets, contours.in_photo(stops), contours.shape)


def entry_details(fragments: Fragments, groups: np.ndarray) -> np.ndarray:
    """For each fragment, the least detail at which it is salient and long enough, so is its group, and ink is left."""
    curves, saliences, parts = fragments
    extent = np.ptp(np.concatenate([curves[index] for index in np.flatnonzero(parts == parts.max())]), axis=0)
    lengths = lengths_of(curves) / max(np.sqrt(extent.prod()), 0.3 * extent.max())
    # A faint line must be longer to be worth drawing. A loop, such as an eye, may be shorter.
    weights = lengths * np.minimum(saliences, 1) * np.where([is_closed(curve) for curve in curves], 2, 1)
    order, ink = np.argsort(-saliences, kind="stable"), np.zeros(len(curves))
    for part in Part.GROUND, Part.INSIDE:  # each has its own ink
        own = order[parts[order] == part]
        ink[own] = np.cumsum(lengths[own])
    scraps = _detail_for(-weights, -_SHORTEST) * (parts != Part.OUTLINE)
    entries = np.max([_detail_for(-saliences, -_FAINTEST), _detail_for(ink, _MOST_INK), scraps], axis=0)
    # A group enters once enough of its members have.
    totals, group_entries = np.zeros(groups.max() + 1), np.full(groups.max() + 1, np.inf)
    for index in np.argsort(entries, kind="stable"):
        group = groups[index]
        totals[group] += weights[index]
        long_enough = _detail_for(-totals[group], -_SHORTEST_GROUP)
        group_entries[group] = min(group_entries[group], max(entries[index], long_enough))
    return np.maximum(entries, group_entries[groups])


def _detail_for(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return np.interp(values, limits, _DETAILS, right=np.inf)

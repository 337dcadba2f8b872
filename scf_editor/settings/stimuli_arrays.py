"""The designs of displays with many elements."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from scf_editor.settings.stimuli_base import MAX_ELEMENTS, BaseDesign, InkDesign, angle, length, number

OrientationJitter = Annotated[float, angle("Orientation jitter", 0, 90, (0, 45))]
ContrastRatio = Annotated[float, number("Contrast ratio", -1, 1)]


class GaborDesign(BaseDesign):
    """Gabor patches along a contour, among others that are turned at random."""

    contrast: Annotated[float, number("Contrast", 0, 1)] = 0.9
    """The Michelson contrast of each patch's carrier."""

    spacing: Annotated[float, length("Spacing", 30, 70)] = 56.0
    """From the centre of one element of the contour to the next."""

    orientation_jitter: OrientationJitter = 0.0
    """Turn each element off the contour at random, by up to this many degrees either way."""

    element_rotation: Annotated[float, angle("Element rotation", -90, 90, (0, 90))] = 0.0
    """Turn every element off the contour by this many degrees: 0 makes a snake, 90 a ladder."""

    distractors: Annotated[int, number("Distractors", 0, MAX_ELEMENTS, (0, 250))] = 200
    """The number of other elements. They cover as much of the image as matches the contour's density."""

    noise_spacing: Annotated[float, number("Noise spacing", 0.5, 2, (0.6, 1.2))] = 1.0
    """The distractors' spacing over the contour's. Only at 1 does density not give the contour away."""

    wavelength: Annotated[float, length("Wavelength", 4, 40)] = 12.0
    """The carrier's period."""

    envelope: Annotated[float, length("Envelope", 2, 11)] = 6.0
    """The standard deviation of the Gaussian envelope."""

    phase: Annotated[float, angle("Phase", -360, 360, (0, 360))] = 0.0
    """The carrier's phase at the centre, in degrees: 0 is a bright stripe, 180 a dark one."""

    random_phase: Annotated[bool, Field(title="Random phase")] = False
    """Give each element a phase of its own."""

    centred: Annotated[bool, Field(title="Centred")] = False
    """Put the contour in the middle, not at a random place."""


class GaborPath(GaborDesign):
    """A path of Gabor patches in noise. The control shuffles the orientations over the same places."""

    kind: Literal["gabor_path"] = "gabor_path"

    elements: Annotated[int, number("Path elements", 2, 200, (4, 24))] = 12
    """The number of elements on the path."""

    path_angle: Annotated[float, angle("Path angle", 0, 90, (0, 60))] = 15.0
    """The turn from one element to the next, left or right at random, in degrees. A closed path adds its own turn."""

    angle_jitter: Annotated[float, angle("Angle jitter", 0, 45, (0, 20))] = 0.0
    """Vary each turn at random, by up to this many degrees either way."""

    spacing_jitter: Annotated[float, number("Spacing jitter", 0, 0.5, (0, 0.25))] = 0.0
    """Vary each step at random, by up to this share of the spacing either way."""

    closed: Annotated[bool, Field(title="Closed")] = False
    """Make the path a loop."""


class GaborOutline(GaborDesign):
    """Gabor patches along a drawing's lines, in noise. The control shuffles the orientations over the same places."""

    needs_drawing: ClassVar[bool] = True

    kind: Literal["gabor_outline"] = "gabor_outline"

    drawing_size: Annotated[float, length("Drawing size", 100, 1000)] = 560.0
    """The longer side of the box round the drawing's lines."""


class DotLattice(InkDesign):
    """Dots that are nearest along rows and alike along columns. The control has even spacing and shuffled dots."""

    kind: Literal["dot_lattice"] = "dot_lattice"

    spacing: Annotated[float, length("Spacing", 20, 120)] = 56.0
    """From one dot to the next in its row. Without rotation, rows are level."""

    aspect_ratio: Annotated[float, number("Aspect ratio", 0.2, 5, (1, 2))] = 1.25
    """The spacing along columns over that along rows."""

    lattice_angle: Annotated[float, angle("Lattice angle", 30, 150, (60, 90))] = 90.0
    """The angle from the rows to the columns, in degrees."""

    dot_diameter: Annotated[float, length("Dot diameter", 2, 50)] = 16.0
    """The diameter of the dots."""

    aperture: Annotated[float, length("Aperture", 100, 1000)] = 760.0
    """The diameter of the circle that the dots' centres lie in. No dot is cut."""

    size_ratio: Annotated[float, number("Size ratio", 0.1, 10, (0.4, 2))] = 1.0
    """Multiply the diameter in every other column by this."""

    contrast_ratio: ContrastRatio = 1.0
    """Multiply the contrast in every other column by this."""

    position_jitter: Annotated[float, length("Position jitter", 0, 15)] = 0.0
    """Move each dot at random, by up to this much."""


class SegmentArray(InkDesign):
    """A grid of lines that sets proximity, continuity and similarity at odds. The control turns them at random."""

    kind: Literal["segment_array"] = "segment_array"

    rows: Annotated[int, number("Rows", 2, 500, (2, 20))] = 12
    """The number of rows."""

    columns: Annotated[int, number("Columns", 2, 500, (2, 20))] = 9
    """The number of columns."""

    row_spacing: Annotated[float, length("Row spacing", 20, 120)] = 52.0
    """From one row to the next."""

    column_spacing: Annotated[float, length("Column spacing", 20, 120)] = 72.0
    """From one column to the next."""

    line_length: Annotated[float, length("Line length", 5, 100)] = 36.0
    """The length of the lines."""

    line_width: Annotated[float, length("Line width", 0.5, 20)] = 4.0
    """The width of the lines."""

    line_angle: Annotated[float, angle("Line angle", -180, 180, (0, 180))] = 0.0
    """In degrees: at 0 the lines continue along rows, at 90 along columns."""

    alternate: Annotated[Literal["columns", "rows"], Field(title="Alternate")] = "columns"
    """Whether every other column or every other row differs in the ways below."""

    angle_difference: Annotated[float, angle("Angle difference", -90, 90, (0, 90))] = 0.0
    """Turn the lines that differ by this many degrees."""

    size_ratio: Annotated[float, number("Size ratio", 0.1, 10, (0.4, 1.4))] = 1.0
    """Multiply the length of the lines that differ by this."""

    contrast_ratio: ContrastRatio = 1.0
    """Multiply the contrast of the lines that differ by this."""

    orientation_jitter: OrientationJitter = 0.0
    """Turn each line at random, by up to this many degrees either way."""

"""The designs of illusory, hidden and broken figures."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from scf_editor.settings.stimuli_base import InkDesign, angle, length, number

LineWidth = Annotated[float, length("Line width", 0.5, 20)]
LineLength = Annotated[float, length("Line length", 20, 400)]


class Kanizsa(InkDesign):
    """A regular polygon, seen between notched discs. The control turns the notches outward."""

    kind: Literal["kanizsa"] = "kanizsa"

    sides: Annotated[int, number("Sides", 3, 24, (3, 8))] = 4
    """The number of sides. Without rotation, the lowest is level."""

    side_length: Annotated[float, length("Side length", 50, 600)] = 300.0
    """From the centre of one disc to the next."""

    support_ratio: Annotated[float, number("Support ratio", 0.01, 0.99, (0.1, 0.9))] = 0.5
    """The share of each side that is drawn: a disc's diameter over the side's length."""

    fat_thin: Annotated[float, angle("Fat or thin", -45, 45, (-20, 20))] = 0.0
    """Turn neighbouring discs opposite ways by this many degrees; positive makes a square's left and right bulge.
    An odd number cannot alternate, so there each edge of each notch opens by this much, and all sides bulge."""

    misalignment: Annotated[float, length("Misalignment", 0, 80)] = 0.0
    """Shift the discs so that the two edges of each side lie this far out of line."""


class Ehrenstein(InkDesign):
    """A disc, seen between the ends of radial lines. The control slides the lines in and out."""

    kind: Literal["ehrenstein"] = "ehrenstein"

    lines: Annotated[int, number("Lines", 3, 360, (4, 32))] = 8
    """The number of lines. Without rotation, the first points right."""

    inner_radius: Annotated[float, length("Inner radius", 20, 250)] = 100.0
    """From the centre to the inner end of each line."""

    line_length: LineLength = 180.0
    """The length of each line."""

    line_width: LineWidth = 6.0
    """The width of each line."""

    tilt: Annotated[float, angle("Tilt", -80, 80, (-60, 60))] = 0.0
    """Turn each line anticlockwise about its inner end by this many degrees."""


class AbuttingGratings(InkDesign):
    """A border, seen where two gratings meet out of step. The control joins their lines up."""

    kind: Literal["abutting_gratings"] = "abutting_gratings"

    lines: Annotated[int, number("Lines", 2, 1000, (2, 30))] = 10
    """The number of lines in each grating. Without rotation they are level, and the border is upright."""

    period: Annotated[float, length("Period", 10, 120)] = 56.0
    """From one line of a grating to the next."""

    line_length: LineLength = 280.0
    """The mean length of a line."""

    line_width: LineWidth = 4.0
    """The width of each line."""

    shift: Annotated[float, number("Shift", 0.01, 0.99, (0.1, 0.9))] = 0.5
    """How far one grating is out of step with the other, in periods."""

    misalignment: Annotated[float, length("Misalignment", -40, 40)] = 0.0
    """The gap between the two gratings' ends. Negative values interleave them."""

    bow: Annotated[float, length("Bow", -150, 150)] = 0.0
    """Bend the border into a parabola whose middle lies this far to the right of its ends."""


class Occlusion(InkDesign):
    """A shape that goes on behind a bar. The control turns both visible parts to face away."""

    kind: Literal["occlusion"] = "occlusion"

    figure: Annotated[Literal["disc", "square", "triangle", "rod"], Field(title="Shape")] = "disc"
    """The hidden shape. A rod is a fifth as wide as it is long."""

    figure_size: Annotated[float, length("Shape size", 50, 700)] = 400.0
    """The disc's diameter, the polygon's side or the rod's length."""

    figure_rotation: Annotated[float, angle("Shape rotation", -360, 360, (-90, 90))] = 0.0
    """Turn the shape behind the occluder anticlockwise by this many degrees."""

    occluder_width: Annotated[float, length("Occluder width", 10, 400)] = 140.0
    """The width of the bar, which is upright without rotation."""

    occluder_length: Annotated[float, length("Occluder length", 100, 1000)] = 640.0
    """The length of the bar."""

    occluder_luminance: Annotated[float, number("Occluder luminance", 0, 1)] = 0.8
    """From 0 for black to 1 for white. At the background's, the bar is unseen."""

    misalignment: Annotated[float, length("Misalignment", 0, 120)] = 0.0
    """Raise the right part above the left by this much."""


class ContourDeletion(InkDesign):
    """A line drawing with part of its contour taken out. The control keeps as much, in other places."""

    needs_drawing: ClassVar[bool] = True

    kind: Literal["contour_deletion"] = "contour_deletion"

    keep: Annotated[Literal["junctions", "middles", "random"], Field(title="Keep")] = "junctions"
    """What is left. Junctions and middles are each other's control; that of random fragments is another draw."""

    share_deleted: Annotated[float, number("Share deleted", 0, 0.99, (0, 0.9))] = 0.5
    """The share of the drawing that is taken out."""

    equal: Annotated[Literal["ink", "length"], Field(title="Equal")] = "ink"
    """Whether the share is of the area inked or of the lines' length. They differ where lines meet and overlap."""

    drawing_size: Annotated[float, length("Drawing size", 100, 1000)] = 700.0
    """The longer side of the box round the whole drawing's lines."""

    line_width: LineWidth = 3.0
    """The width of each line."""

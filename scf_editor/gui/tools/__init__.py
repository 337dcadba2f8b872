"""The canvas's tools, in the order of the tool strip."""

from scf_editor.gui.tools.base import Tool
from scf_editor.gui.tools.curves import Curves
from scf_editor.gui.tools.groups import DrawLines, PaintGroups, PickGroups
from scf_editor.gui.tools.hand import Hand
from scf_editor.gui.tools.keypoints import Place, Select
from scf_editor.gui.tools.masking import Brush, Ellipse, Eraser, Lasso, ObjectBox, Polygon, Rectangle

TOOLS: tuple[type[Tool], ...] = (
    *(Brush, Eraser, Lasso, Polygon, Rectangle, Ellipse, ObjectBox),
    *(Hand, Curves, Select, Place, PickGroups, PaintGroups, DrawLines),
)

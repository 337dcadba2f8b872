"""The frame of every SVG file that is written."""

from collections.abc import Iterable


def svg_text(shape: tuple[int, ...], attributes: str, elements: Iterable[str]) -> str:
    """One unit is one pixel. SVG counts from a pixel's corner, so add 0.5 to the elements' points."""
    height, width = shape[:2]
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {attributes}>', *elements, "</svg>\n"])

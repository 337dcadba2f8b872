"""The elements of an SVG file, within limits, each with its styles written out as attributes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from types import SimpleNamespace
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

from scf_editor.drawings.strokes import MAX_STROKES
from scf_editor.errors import InputError
from scf_editor.files.access import MAX_TEXT_BYTES

_DEEPEST = 200
_MAX_LETTERS = 20 * 2**20  # of the paths, with each <use> written out
_MAX_MATCHES, _LONGEST_VALUE = 2_000_000, 2000
_SPACE = "{http://www.w3.org/2000/svg}"
_SELECTOR = re.compile(r"(?:[.#]?[\w-]++|[*>\s])++")
PROPERTIES = {
    *("fill", "fill-opacity", "fill-rule", "stroke", "stroke-opacity", "stroke-width", "stroke-linecap", "color"),
    *("stroke-dasharray", "stroke-dashoffset", "visibility", "marker", "marker-start", "marker-mid", "marker-end"),
}
"""Those that an element inherits."""
_STYLED = PROPERTIES | {
    *("display", "opacity", "transform", "transform-origin", "clip-path", "mask", "overflow", "vector-effect"),
    *("stop-color", "stop-opacity", "r", "rx", "ry", "cx", "cy"),
}
_READ = _STYLED | {"x", "y", "x1", "y1", "x2", "y2", "width", "height", "viewBox", "preserveAspectRatio"}


def svg_tree(data: bytes) -> tuple[Element, dict[str, Element]]:
    """The root, and the elements that have an id by their address, such as "#a"."""
    _check_size(data.count(b"/>") + data.count(b"</"), 0, 0)  # far quicker than parsing
    root = _parsed(data)
    if root.tag != "svg":
        raise InputError("this is XML, but not SVG")
    named = {f"#{element.get('id')}": element for element in reversed([*root.iter()]) if "id" in element.attrib}
    _check_expansion(root, named)
    _apply_styles(root)
    for element in root.iter():  # a value is read again for every shape that inherits or uses it
        for name, value in element.items():
            if len(value) > _LONGEST_VALUE and name in _READ:
                raise InputError(f"the SVG has a {name} longer than the limit of {_LONGEST_VALUE:,} letters")
    return root, named


def _parsed(data: bytes) -> Element:
    builder, count, depth = TreeBuilder(), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count, depth
        count, depth = count + 1, depth + 1
        _check_size(count, 0, depth)
        if link := attributes.get("{http://www.w3.org/1999/xlink}href"):
            attributes.setdefault("href", link)
        builder.start(tag.removeprefix(_SPACE), attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    try:
        _check_declarations(data := data.lstrip(b" \t\r\n"))
        parser = XMLParser(target=SimpleNamespace(start=start, end=end, data=builder.data))
        parser.feed(data)
        parser.close()
    except (expat.ExpatError, ParseError, LookupError, ValueError) as error:
        raise error if isinstance(error, InputError) else InputError(f"this is not valid SVG ({error})") from None
    return builder.close()


def _check_declarations(data: bytes) -> None:
    """Illustrator declares its namespaces and styles as entities, so short and plain ones must pass."""
    defaults = 0

    def entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or "&" in value or len(value) * references() > MAX_TEXT_BYTES:
            raise InputError(f"the XML entity {name:.30} is external, nested or too long")

    def attribute(tag: str, name: str, kind: str, default: str | None, required: bool) -> None:
        nonlocal defaults
        if (defaults := defaults + len(name) + len(default or "")) > _LONGEST_VALUE:  # each element gets a copy
            raise InputError("the XML declares too many attributes")

    def stop(*_: object) -> None:
        raise StopIteration

    parser, references = expat.ParserCreate(), cache(lambda: data.count(b"&"))
    parser.EntityDeclHandler, parser.AttlistDeclHandler, parser.StartElementHandler = entity, attribute, stop
    with suppress(StopIteration):
        parser.Parse(data)


def _check_size(elements: int, letters: int, depth: int) -> None:
    if depth > _DEEPEST:
        raise InputError(f"the SVG's elements use themselves, or nest more than {_DEEPEST} deep")
    if elements > MAX_STROKES or letters > _MAX_LETTERS:
        raise InputError(f"the SVG has more than the limit of {MAX_STROKES:,} elements or 20 MB of paths")


def _check_expansion(root: Element, named: Mapping[str, Element]) -> None:
    """Refuse a file whose <use> elements, written out, would be endless or too many."""
    known: dict[Element, tuple[int, int, int]] = {}

    def size(element: Element, depth: int) -> tuple[int, int, int]:
        _check_size(0, 0, depth)
        if element not in known:
            elements, letters, height = 1, len(element.get("d", "")) + len(element.get("points", "")), 0
            used = named.get(element.get("href", "")) if element.tag == "use" else None
            for child in element if used is None else [used]:
                more = size(child, depth + 1)
                elements, letters, height = elements + more[0], letters + more[1], max(height, more[2] + 1)
                _check_size(elements, letters, depth + height)
            known[element] = elements, letters, height
        return known[element]

    size(root, 1)


def _apply_styles(root: Element) -> None:
    """A style sheet overrules an attribute, and `style` both, unless the sheet says !important."""
    rules = [rule for sheet in root.iter("style") for rule in _rules(sheet.text or "")]
    index: defaultdict[str, set[Element]] = defaultdict(set)
    for element in root.iter() if rules else ():
        classes = [f".{name}" for name in element.get("class", "").split()]
        for name in ("*", element.tag, f"#{element.get('id', '')}", *classes):
            index[name].add(element)
    matches = 0

    def counted(elements: set[Element]) -> set[Element]:
        nonlocal matches
        if (matches := matches + len(elements) + 1) > _MAX_MATCHES:
            raise InputError(f"the SVG's style sheets match more than the limit of {_MAX_MATCHES:,} times")
        return elements

    @cache
    def selected(selector: str) -> set[Element]:
        found = None
        for direct, compound in re.findall(r"(>?) ?([^ >]+)", selector):
            fewest, *others = sorted((index[name] for name in re.findall(r"[.#]?[\w-]+|\*", compound)), key=len)
            matching = counted(fewest).intersection(*others)
            if found is not None:
                inside = (counted({*parent} if direct else {*parent.iter()} - {parent}) for parent in found)
                matching &= set().union(*inside)
            found = matching
        return found or set()

    # The more specific selector wins, and then the later.
    rules.sort(key=lambda rule: (rule[0].count("#"), rule[0].count("."), len(re.findall(r"(?:^|[ >])\w", rule[0]))))
    for important in (False, True):
        for selector, body in rules:
            for element in counted(selected(selector)) if body[important] else ():
                element.attrib.update(body[important])
        for element in root.iter():
            if style := element.get("style"):
                element.attrib.update(_declarations(style)[important])


def _rules(sheet: str) -> Iterator[tuple[str, tuple[dict[str, str], dict[str, str]]]]:
    """Those with types, classes, ids and ancestors. At-rules and states such as :hover do not apply to a still page."""
    parts, depth, selectors = re.split(r"([{}])", re.sub(r"/\*.*?(?:\*/|$)", "", sheet, flags=re.DOTALL)), 0, ""
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        depth += 1 if brace == "{" else -1
        if (depth, brace) == (1, "{"):
            selectors = text.rpartition(";")[2]
        elif (depth, brace) == (0, "}") and "@" not in selectors and any(body := _declarations(text)):
            for selector in filter(_SELECTOR.fullmatch, selectors.replace(":root", "svg").split(",")):
                yield " ".join(selector.split()), body


@lru_cache(64)
def _declarations(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """The plain ones, and the important ones."""
    values: tuple[dict[str, str], dict[str, str]] = {}, {}
    for declaration in text.split(";"):
        name, _, value = declaration.partition(":")
        value, important, _ = value.partition("!")
        if (name := name.strip().lower()) in _STYLED and value.strip():
            values[bool(important)][name] = value.strip()
    return values

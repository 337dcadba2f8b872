"""Keypoint scenes in the YAML of the paper's authors."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
import yaml
from pydantic import Field

from scf_editor.document import Document
from scf_editor.edits import Edits
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small
from scf_editor.files.records import MAX_NESTING, TypedRecord, text_of
from scf_editor.geometry import MAX_KEYPOINTS, Keypoint, Role, as_keypoints
from scf_editor.pictures import Picture
from scf_editor.pixels import check_size
from scf_editor.settings.completion import FieldSettings

SCENE_SUFFIXES = (".yml", ".yaml")
_MAX_BYTES, _MAX_VALUES = 2 * 2**20, 10 * MAX_KEYPOINTS
_LISTS = {"sources": Role.SOURCE, "sinks": Role.SINK, "keypoints": Role.AUTO}


class _Point(TypedRecord):
    synonyms: ClassVar = {"angle": "theta"}

    x: float
    y: float
    theta: float
    role: Literal["source", "sink", "auto"] | None = None


class _Scene(TypedRecord, FieldSettings):
    synonyms: ClassVar = {"diff_sqrt": "sigma"}

    sources: tuple[_Point, ...] = ()
    sinks: tuple[_Point, ...] = ()
    keypoints: tuple[_Point, ...] = ()
    width: Annotated[int, Field(gt=0, le=2**31)]
    height: Annotated[int | None, Field(gt=0, le=2**31)] = None


class _Loader(yaml.CSafeLoader):
    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuse a repeated name, of which YAML would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"line {key.start_mark.line + 1}: a name must be plain text")
            if key.value in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {' '.join(key.value.split()):.40} is given twice")
            seen.add(key.value)
        super().flatten_mapping(node)
        node.value = list({key.value: (key, value) for key, value in node.value}.values())  # merges may repeat names


# Scalars stay text until their field is known. YAML's own rules would read 030 as 24, 1:30 as 90 and "no" as 0.
_Loader.yaml_constructors = yaml.SafeLoader.yaml_constructors | {
    f"tag:yaml.org,2002:{kind}": _Loader.construct_yaml_str for kind in ("int", "float", "bool", "timestamp")
}


def read_scene(path: Path) -> Document:
    """A scene as a document with a black image."""
    with concerning(path):
        scene = _Scene.checked(_parse(read_small(path, _MAX_BYTES)))
        if scene.model_fields_set.isdisjoint(_LISTS):
            raise InputError("the scene has no sources, sinks or keypoints")
        shape = (scene.height or scene.width, scene.width)
        check_size(*shape)
        keypoints = tuple(
            Keypoint(point.x, point.y, point.theta, Role.named(point.role) if point.role else role)
            for name, role in _LISTS.items()
            for point in getattr(scene, name)
        )
        as_keypoints([keypoint[:3] for keypoint in keypoints], shape)
        document = Document.new(path.stem, Picture(np.zeros(shape, np.uint8)))
        document.edits, document.detected = Edits(keypoints), ()
        document.settings = document.settings.replace(**scene.model_dump(include=set(FieldSettings.model_fields)))
        return document


def _parse(data: bytes) -> object:
    text = text_of(data).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        _check_size(text)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "nested too deeply")
        hint = "; indent with spaces, not tabs" if "\n\t" in text else ""
        raise InputError(f"{f'line {mark.line + 1}: ' if mark else ''}this is not valid YAML ({cause}){hint}") from None


def _check_size(text: str) -> None:
    """Count before anything is built: merging an alias copies it, and libyaml crashes on deep nesting."""
    values, points = 0, 0
    starts: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for written, event in enumerate(yaml.parse(text, _Loader)):
        if isinstance(event, yaml.ScalarEvent):
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = starts.pop()
            sizes[anchor] = min(values - start, written)  # what it repeats is shared
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in starts):
                raise InputError(f"the alias {event.anchor:.40} is inside what it stands for")
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            points += len(starts) == 2
            starts.append((event.anchor, values))
            values += 1
        if len(starts) > MAX_NESTING:
            raise InputError(f"the YAML is nested more than the limit of {MAX_NESTING} deep")
        if points > MAX_KEYPOINTS or values > _MAX_VALUES:
            raise InputError(
                f"the scene has more than the limit of {MAX_KEYPOINTS:,} keypoints or {_MAX_VALUES:,} values"
            )

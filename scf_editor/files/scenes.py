"""Keypoint scenes in the YAML of the paper's authors."""

from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
import yaml
from pydantic import Field

from scf_editor.document import Document, Edits, Picture
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small
from scf_editor.files.records import TypedRecord
from scf_editor.geometry import Keypoint, Role, as_keypoints
from scf_editor.pixels import check_size
from scf_editor.settings.completion import FieldSettings

SCENE_SUFFIXES = (".yml", ".yaml")
_MAX_BYTES = 2 * 2**20
_LISTS = {"sources": Role.SOURCE, "sinks": Role.SINK, "keypoints": Role.AUTO}


class _Point(TypedRecord):
    synonyms: ClassVar = {"angle": "theta"}

    x: float
    y: float
    theta: float
    role: str | None = None


class _Scene(TypedRecord, FieldSettings):
    synonyms: ClassVar = {"diff_sqrt": "sigma"}

    sources: tuple[_Point, ...] = ()
    sinks: tuple[_Point, ...] = ()
    keypoints: tuple[_Point, ...] = ()
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int | None, Field(gt=0)] = None


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """libyaml's quick parser under Python's composer, which survives deep nesting."""

    def __init__(self, data: bytes) -> None:
        yaml.CSafeLoader.__init__(self, data)
        yaml.composer.Composer.__init__(self)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuse a repeated name, of which YAML would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"line {key.start_mark.line + 1}: a name must be plain text")
            if key.value in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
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
    try:
        return yaml.load(data.replace("\N{NO-BREAK SPACE}".encode(), b" "), _Loader)  # as pasted from a web page
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "nested too deeply")
        hint = "; indent with spaces, not tabs" if b"\n\t" in data else ""
        raise InputError(f"{f'line {mark.line + 1}: ' if mark else ''}this is not valid YAML ({cause}){hint}") from None

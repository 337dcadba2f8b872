"""Keypoint scenes in the YAML of the paper's authors."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import AliasChoices, Field, model_validator

from scf_editor.document import Document, Edits, Picture
from scf_editor.errors import InputError
from scf_editor.files.access import concerning, read_small
from scf_editor.geometry import MAX_KEYPOINTS, Keypoint, Role, as_keypoints
from scf_editor.pixels import check_size
from scf_editor.settings import Record

SCENE_SUFFIXES = (".yml", ".yaml")
_MAX_BYTES = 2 * 2**20


class _Typed(Record):
    """Names in any letter case; one left without a value counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _lower_names(cls, data: Any) -> Any:
        return {str(k).lower(): v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class _Point(_Typed):
    x: float
    y: float
    theta: Annotated[float, Field(validation_alias=AliasChoices("theta", "angle"))]


_Points = Annotated[tuple[_Point, ...], Field(max_length=MAX_KEYPOINTS)]


class _Scene(_Typed):
    sources: _Points = ()
    sinks: _Points = ()
    keypoints: _Points = ()
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int | None, Field(gt=0)] = None
    sigma: Annotated[float | None, Field(validation_alias=AliasChoices("diff_sqrt", "sigma"))] = None
    tau: float | None = None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated name, of which YAML would silently keep the last, and reads 030 as thirty, not as octal."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {name} is given twice")
            seen.add(name)
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:int", lambda loader, node: node.value)


def read_scene(path: Path) -> Document:
    """A scene as a document with a black image."""
    with concerning(path):
        try:
            scene = _Scene.checked(yaml.load(read_small(path, _MAX_BYTES), _Loader))
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "nested too deeply")
            raise InputError(f"{f'line {mark.line + 1}: ' if mark else ''}this is not valid YAML ({cause})") from None
        if not scene.model_fields_set & {"sources", "sinks", "keypoints"}:
            raise InputError("the scene has no sources, sinks or keypoints")
        shape = (scene.height or scene.width, scene.width)
        check_size(*shape)
        groups = ((scene.sources, Role.SOURCE), (scene.sinks, Role.SINK), (scene.keypoints, Role.AUTO))
        keypoints = tuple(Keypoint(p.x, p.y, p.theta, role) for points, role in groups for p in points)
        as_keypoints([keypoint[:3] for keypoint in keypoints], shape)
        document = Document.new(path.stem, Picture(np.zeros(shape, np.uint8)))
        document.edits, document.detected = Edits(keypoints), ()
        document.settings = document.settings.replace(sigma=scene.sigma, tau=scene.tau)
        return document

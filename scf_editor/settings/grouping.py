"""The settings of grouping, and the weights that it learns."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from scf_editor.settings.record import Record

RuleSet = Literal["full", "paper"]
Rule = Literal[
    "proximity", "similarity", "continuity", "closure", "parallelism", "symmetry", "connectedness", "colour"
]  # fmt: skip
Material = Literal["strokes", "contours", "elements"]
"""Pen strokes, whose segments share their ends; contours found in a photo; or the separate elements of a display."""

RULES: dict[RuleSet, tuple[Rule, ...]] = {"full": get_args(Rule), "paper": get_args(Rule)[:3]}
RULE_HELP: dict[Rule, str] = {
    "proximity": "Things that are close belong together.",
    "similarity": "Things of like size, shape and slope belong together.",
    "continuity": "Things that one smooth curve runs through belong together.",
    "closure": "Things that enclose one region belong together.",
    "parallelism": "Things that run side by side belong together.",
    "symmetry": "Things that mirror each other belong together.",
    "connectedness": "Things that touch belong together.",
    "colour": "Things of like colour belong together.",
}

Importance = dict[Rule, Annotated[float, Field(ge=0, le=1e6)]]
"""How much each rule counts. Only the ratios matter, and 0 removes a rule."""
_Coefficient = Annotated[float, Field(ge=-1e6, le=1e6)]


class Fit(Record):
    """What was learned for one material.

    A rule's evidence is the sum of its cues, each less its mean and times its weight. The mean of the rules' evidence,
    weighted by importance, times `slope` plus `offset`, is the log odds that two segments share a group.
    """

    importance: Importance
    cues: dict[str, tuple[_Coefficient, _Coefficient]]
    """The weight and the mean of each cue."""

    slope: _Coefficient = 1
    offset: _Coefficient = 0


class Weights(Record):
    """The importance of the rules. Whatever is left out is as shipped."""

    rules: RuleSet = "full"
    importance: Importance = {}
    """For any material. It overrides the fits."""

    fits: dict[Material, Fit] = {}

    @model_validator(mode="after")
    def _known_rules(self) -> Self:
        if extra := [rule for rule in self.importance if rule not in RULES[self.rules]]:
            raise ValueError(f"the {self.rules} model has no rule called {extra[0]}")
        return self


class PrimitiveSettings(Record):
    """How the lines of a photo are found. A drawing's are simply traced."""

    primitives: Annotated[Literal["segments", "fragments"], Field(title="Find")] = "segments"
    """Straight segments, by LSD, or curve fragments."""

    detail: Annotated[float, Field(ge=0, le=1, title="Detail")] = 0.5
    """From 0, only a photo's clearest contours, to 1, faint ones too."""


class CutSettings(Record):
    """How segments are grouped, apart from the weights."""

    coarseness: Annotated[float, Field(ge=0, le=1, title="Fine to coarse")] = 0.5
    """From 0, many small groups, to 1, few large ones."""

    material: Annotated[Literal["auto", Material], Field(title="Treat as")] = "auto"
    """What the segments are: pen strokes, contours found in a photo, or the separate elements of a display."""


class GroupSettings(CutSettings):
    """How segments are grouped."""

    weights: Weights = Weights()

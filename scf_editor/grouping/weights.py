"""The weights that ship, the presets, and which of them are in force."""

from functools import cache
from importlib.resources import files

from scf_editor.errors import InputError
from scf_editor.settings.grouping import RULES, Fit, Importance, Material, RuleSet, Weights

PUBLISHED_COSTS = {"proximity": 0.139, "similarity": 0.425, "continuity": 0.436}
"""The paper's table 1. They multiply costs, so the smallest is the most important."""

UNTAUGHT = Fit(
    importance={
        "proximity": 0.4,
        "similarity": 0.2,
        "continuity": 0.2,
        "closure": 0.1,
        "parallelism": 0.03,
        "symmetry": 0.02,
        "connectedness": 0.1,
        "colour": 0.35,
    },
    cues={},
)
"""For displays, of which the shipped weights have seen none. Colour counts as much as this wherever it is untaught."""


@cache
def shipped(rules: RuleSet) -> Weights:
    return Weights.model_validate_json(files("scf_editor.resources").joinpath(f"weights_{rules}.json").read_bytes())


def preset_names(rules: RuleSet) -> tuple[str, ...]:
    return ("learned", "equal", *(("published",) if rules == "paper" else ()), *RULES[rules])


def preset(rules: RuleSet, name: str) -> Weights:
    """ "learned", "equal", the paper's "published" weights, or a rule's name for that rule alone."""
    if name not in preset_names(rules):
        raise InputError(f"the {rules} model's weights must be one of {', '.join(preset_names(rules))}, not {name!r}")
    if name == "learned":
        return Weights(rules=rules)
    values = {
        rule: 1 / PUBLISHED_COSTS[rule] if name == "published" else name in (rule, "equal") for rule in RULES[rules]
    }
    return Weights(rules=rules, importance={rule: value / sum(values.values()) for rule, value in values.items()})


def fit_for(weights: Weights, material: Material) -> Fit:
    return weights.fits.get(material) or shipped("full").fits.get(material) or UNTAUGHT


def importance_in(weights: Weights, material: Material) -> Importance:
    """Of every rule of the model."""
    learned = shipped("paper").importance if weights.rules == "paper" else fit_for(weights, material).importance
    known = UNTAUGHT.importance | learned | weights.importance
    return {rule: known[rule] for rule in RULES[weights.rules]}

"""The `stimulus` command, which has a subcommand for each kind."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter
from pydantic import create_model

from scf_editor.cli.console import progress_bar, say
from scf_editor.cli.options import Output
from scf_editor.cli.plans import protect
from scf_editor.cli.stimulus_options import (
    DESIGN_GROUP,
    KINDS_GROUP,
    NO_EXTRAS,
    NO_SHARED,
    SCREEN_GROUP,
    SET_GROUP,
    Extras,
    Shared,
)
from scf_editor.errors import InputError
from scf_editor.files.access import FileError, concerning, suffix_of, write_small
from scf_editor.files.conditions import SOURCE_LABEL, read_conditions
from scf_editor.files.fields import FIELD_SUFFIXES, write_fields
from scf_editor.files.set_folder import SetExists
from scf_editor.files.set_tables import write_elements
from scf_editor.files.sets import write_set
from scf_editor.files.stimuli import (
    STIMULUS_SUFFIXES,
    prediction_bytes,
    read_design_drawing,
    write_display,
    write_stimulus,
)
from scf_editor.progress import Progress
from scf_editor.settings.completion import WalkSettings
from scf_editor.settings.display import NO_DISPLAY, Display
from scf_editor.settings.record import Record
from scf_editor.settings.stimuli import DESIGNS, AnyDesign, design_from, plain_name, setting_names
from scf_editor.stimuli.conditions import Condition, cross
from scf_editor.stimuli.stimulus import Stimulus, build
from scf_editor.wording import counted

_MANY = 100  # images, from which progress is printed where no bar can be drawn

stimulus = App(name="stimulus", help="Draw a stimulus, or a set of them from a table.")


@stimulus.default
def _from_table(
    kind: Annotated[str | None, Parameter(show=False)] = None,
    /,
    *,
    output: Output,
    seed: Annotated[int, Parameter(group=SET_GROUP)] = 0,
    bits: Annotated[Literal[8, 16] | None, Parameter(group=SET_GROUP)] = None,
    shared: Shared = NO_SHARED,
) -> int:
    """Draw a stimulus, or a set of them from a table.

    Parameters
    ----------
    output
        The folder for the set.
    seed
        Where the seeds of rows without one derive from.
    bits
        The depth of every PNG.
    """
    if kind or not shared.conditions:
        raise InputError(f"give --conditions, or a kind: {', '.join(DESIGNS)}" + (f"; not {kind!r}" if kind else ""))
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    return _write_table(shared.conditions, output, {"seed": seed} | ({"bits": bits} if bits else {}), shared)


@stimulus.command(name="display")
def _save_display(
    *, output: Output, screen: Annotated[Display, Parameter(name="*", group=SCREEN_GROUP)] = NO_DISPLAY
) -> int:
    """Save a display profile, for sizes in degrees and for gamma.

    Parameters
    ----------
    output
        A .json file.
    """
    scale = screen.pixels_per("deg")
    write_display(output, screen)
    say(f"{output}: {scale:.6g} pixels per degree, gamma {screen.gamma:g}", sys.stdout)
    return 0


def _add_kind(kind: str, model: type[AnyDesign], order: int) -> None:
    fields: Any = {
        name: (model.model_fields[name].annotation, model.model_fields[name]) for name in setting_names(model)
    }
    options, if_drawn = (
        create_model(kind, __base__=Record, **fields),
        Parameter(show=model.needs_drawing, group=DESIGN_GROUP),
    )

    def command(
        *,
        output: Output,
        drawing: Annotated[Path | None, if_drawn] = None,
        which: Annotated[str | None, if_drawn] = None,
        design: Annotated[options, Parameter(name="*", group=DESIGN_GROUP)] = None,  # type: ignore[valid-type]
        shared: Shared = NO_SHARED,
        extras: Extras = NO_EXTRAS,
    ) -> int:
        """
        Parameters
        ----------
        output
            A .png or .svg file, or a folder for a set.
        drawing
            An SVG, a vecLD .mat or a scan.
        which
            The name or number of one of the drawings in a .mat.
        """
        if not model.needs_drawing and (drawing or which):
            raise InputError(f"{kind} takes no drawing")
        values = design.model_dump(exclude_unset=True) if design else {}  # type: ignore[attr-defined]
        return _draw(kind, values, output, drawing, which, shared, extras)

    stimulus.command(
        command,
        name=[*dict.fromkeys([kind, kind.replace("_", "-")])],
        help=model.__doc__,
        group=KINDS_GROUP,
        sort_key=order,
    )


for _order, (_kind, _model) in enumerate(DESIGNS.items()):
    _add_kind(_kind, _model, _order)


def _draw(
    kind: str,
    values: dict[str, Any],
    output: Path,
    source: Path | None,
    which: str | None,
    shared: Shared,
    extras: Extras,
) -> int:
    single = output.suffix.lower() in STIMULUS_SUFFIXES or (bool(output.suffix) and not output.is_dir())
    crossed = bool(extras.vary or extras.repeats != 1 or extras.with_controls)
    if crossed or shared.conditions or shared.svg:
        single = False
    if not single and (extras.prediction or extras.element_table):
        raise InputError("a set holds its predictions and elements already; leave out --prediction and --element-table")
    drawing = read_design_drawing(source, which) if source else None
    if shared.conditions:
        if crossed:
            raise InputError("give --conditions or factors to cross, not both")
        return _write_table(shared.conditions, output, values | {"kind": kind, "drawing": drawing}, shared)
    display = Display.checked(shared.screen_values())
    design = design_from(kind, values, display)
    if design.needs_drawing and not drawing:
        raise InputError(f"{kind} needs a drawing; give one with --drawing")
    if single:
        return _write_one(build(design, display, drawing, shared.walk), output, extras, [source, shared.display])
    factors = {plain_name(name): levels for name, _, levels in (factor.partition("=") for factor in extras.vary)}
    if len(factors) < len(extras.vary):
        raise InputError("--vary names a setting twice")
    options: dict[str, Any] = {"repeats": extras.repeats, "controls": extras.with_controls}
    return _write_many(cross(design, factors, display=display, drawing=drawing, **options), output, shared.walk, shared)


def _write_one(made: Stimulus, output: Path, extras: Extras, inputs: list[Path | None]) -> int:
    allowed = (
        (output, STIMULUS_SUFFIXES),
        (extras.prediction, (".json", *FIELD_SUFFIXES)),
        (extras.element_table, (".csv",)),
    )
    for path, suffixes in allowed:
        if path:
            suffix_of(path, suffixes)
            for source in filter(None, inputs):
                protect(source, path)
    if extras.prediction and extras.prediction.resolve() == output.resolve():
        raise FileError(f"{output}: the prediction needs a file of its own")
    write_stimulus(output, made)
    if extras.element_table:
        write_elements(extras.element_table, made)
    if extras.prediction and extras.prediction.suffix.lower() == ".json":
        write_small(extras.prediction, prediction_bytes(made))
    elif extras.prediction:
        write_fields(extras.prediction, [made.prediction.field])
    names = ("strength", "rival_strength", "found_strength", "sigma", "tau")
    figures = {name: getattr(made.prediction, name) for name in names} | made.measures
    note = ", ".join(f"{name} {value:.5g}" for name, value in figures.items() if value is not None)
    say(f"{output}: {note}" + (f"\n  {made.warning}" if made.warning else ""), sys.stdout)
    return 0


def _write_table(path: Path, output: Path, values: dict[str, Any], shared: Shared) -> int:
    table = read_conditions(path, values | shared.screen_values() | shared.walk.model_dump(exclude_none=True))
    return _write_many(table.conditions, output, table.walk, shared, table.svg)


def _write_many(
    conditions: list[Condition], folder: Path, walk: WalkSettings, shared: Shared, svg: bool = False
) -> int:
    if folder.suffix.lower() in (*STIMULUS_SUFFIXES, ".csv") and not folder.is_dir():
        raise FileError(f"{folder}: the output for a set must be a folder")
    if shared.conditions:
        protect(shared.conditions, folder / "conditions.csv")
    try:
        with concerning(shared.conditions) if shared.conditions else nullcontext(), _shown(folder, conditions) as bar:
            options: dict[str, Any] = {"svg": svg or shared.svg, "overwrite": shared.overwrite, **vars(shared.spread)}
            done = write_set(folder, conditions, walk=walk, progress=bar, **options)
    except SetExists:
        raise FileError(f"{folder}: the folder holds a set already; choose another, or give --overwrite") from None
    lines = [f"{folder}: {counted(done.images, 'image')}; sigma {done.sigma:g}, tau {done.tau:g}"]
    if shared.conditions and (labels := [name for name in conditions[0].labels if name != SOURCE_LABEL]):
        lines.append(f"copied as labels, not read as settings: {', '.join(labels)}")
    if done.warnings:
        lines.append(done.warnings[0] + (f"; so too in {len(done.warnings) - 1:,} more" if done.warnings[1:] else ""))
    say("\n  ".join(lines), sys.stdout)
    return 0


@contextmanager
def _shown(folder: Path, conditions: list[Condition]) -> Iterator[Progress]:
    """A bar on a terminal, and a line for each tenth in a log."""
    tenths = set(range(1, 10) if len(conditions) >= _MANY and not sys.stdout.isatty() else ())
    with progress_bar(folder.name) as bar:

        def show(share: float) -> None:
            bar(share)
            if (tenth := int(10 * share)) in tenths:
                tenths.discard(tenth)
                say(f"{folder}: {tenth}0%", sys.stdout)

        yield show

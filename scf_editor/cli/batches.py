"""Carrying out a command's plan: on one file or a folder, once or over a sweep."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scf_editor.cli.console import progress_bar, report, say
from scf_editor.cli.plans import Files, Plan, identity, inputs_at, overwriting
from scf_editor.cli.sweeps import Levels, combinations, label_of, write_table
from scf_editor.errors import InputError, explained
from scf_editor.files.access import FileError, concerning
from scf_editor.progress import Cancelled, Progress
from scf_editor.workers import Workers

Planner = Callable[[Sequence[str]], tuple[Plan, str]]
"""From further options to the command's plan under them, and a text that differs if its results could."""

MAX_RESULTS = 1_000_000
_SMALL_FILE, _LARGE_FILE = 2**20, 30 * 2**20


@dataclass
class _Task:
    plan: Plan
    options: str
    levels: Levels
    files: Files
    note: str | None = None
    error: str | None = None


def run(command: str, plan: Plan, planner: Planner) -> int:
    """Go on past failures, and return the exit status."""
    started, tasks = time.monotonic(), _tasks(plan, planner)
    _refuse_clashes(tasks)
    journal = None
    if is_batch := bool(plan.source.is_dir() or plan.batch.vary or plan.batch.resume):
        from scf_editor.cli.journal import Journal

        journal = Journal(command, plan.output, plan.batch.resume)
    for task in tasks:
        if task.error:
            report(task.error)
        elif journal and plan.batch.resume:
            task.note = journal.note_of(task.options, task.files)
    waiting = [task for task in tasks if task.error is None and task.note is None]
    skipped, workers = sum(task.note is not None for task in tasks), _workers(plan, waiting)
    jobs = [(i, t.plan.work, t.files.absolute() if workers.scheduler else t.files) for i, t in enumerate(waiting)]
    try:
        with progress_bar(plan.source.name) as show, workers.running(_attempt, jobs, show, in_order=False) as results:
            for count, (index, note, error) in enumerate(results, 1):
                task = waiting[index]
                task.note, task.error = note, error
                if note is None:
                    report(str(error))
                    continue
                if journal:
                    journal.add(task.options, task.files, note)
                say(f"{task.files.target}: {note}" + f"  [{count}/{len(waiting)}]" * is_batch, sys.stdout)
    finally:
        if is_batch:
            say(_summary(tasks, skipped, time.monotonic() - started), sys.stdout)
    if plan.batch.vary:
        table = (
            plan.output / "sweep.csv" if plan.into_folder else plan.output.with_name(f"{plan.output.stem}_sweep.csv")
        )
        write_table(table, map(_row, tasks))
    return int(any(task.error for task in tasks))


def _tasks(plan: Plan, planner: Planner) -> list[_Task]:
    sources, sweep, tasks = inputs_at(plan.source, plan.listing), combinations(plan.batch.vary), []
    if (count := len(sources) * len(sweep)) > MAX_RESULTS:
        raise InputError(f"{count:,} results are more than the limit of {MAX_RESULTS:,}")
    for levels in sweep:
        varied, options = planner([f"--{name}={level}" for name, level in levels.items()])
        for source, target in zip(sources, varied.targets(sources, label_of(levels)), strict=True):
            tasks.append(task := _Task(varied, options, levels, Files(source, target, {})))
            try:
                with concerning(source):
                    task.files = Files(source, target, {k: path for k, path in varied.others(source).items() if path})
            except InputError as error:
                task.error = str(error)
    return tasks


def _refuse_clashes(tasks: list[_Task]) -> None:
    """No result may replace another, nor any input of the whole batch. Some file systems ignore letter case."""
    claims = Counter(str(task.files.target).lower() for task in tasks)
    sources = {identity(path) for path in {task.files.source for task in tasks}}
    others = {identity(path) for path in {path for task in tasks for path in task.files.others.values()}}
    for task in tasks:
        source, target, _ = task.files
        if claims[str(target).lower()] > 1:
            task.error = f"{source}: another input would also be written to {target}; rename one"
        elif replaced := identity(target):
            is_allowed = task.plan.overwrite and replaced == identity(source)
            if replaced in others or (replaced in sources and not is_allowed):
                task.error = str(overwriting(target))


def _workers(plan: Plan, tasks: list[_Task]) -> Workers:
    """Small pictures leave cores idle, so they run side by side. Large ones would multiply the memory."""
    workers = plan.batch.workers
    if workers.jobs or workers.scheduler or not tasks:
        return workers
    largest = max(path.stat().st_size for path in {task.files.source for task in tasks})
    if largest > _LARGE_FILE or tasks[0].files.target.suffix.lower() == ".npz":
        return replace(workers, jobs=1)
    return replace(workers, jobs=2) if largest > _SMALL_FILE else workers


def _attempt(
    job: tuple[int, Callable[[Files, Progress], str], Files], progress: Progress
) -> tuple[int, str | None, str | None]:
    """The job's number, and its note or its error."""
    index, work, files = job
    try:
        with concerning(files.source):
            return index, work(files, progress), None
    except FileError as error:
        return index, None, str(error)
    except Cancelled:
        raise
    except Exception as error:
        return index, None, f"{files.source}: {explained(error)}"


def _summary(tasks: list[_Task], skipped: int, seconds: float) -> str:
    done, failed = sum(task.note is not None for task in tasks), sum(task.error is not None for task in tasks)
    counts = {"there already": skipped, "failed": failed, "left for --resume": len(tasks) - done - failed}
    rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    return f"{done - skipped:,} written{rest}, in {seconds:.1f} s"


def _row(task: _Task) -> dict[str, object]:
    outcome = {"result": task.files.target.name if task.error is None else "", "note": task.error or task.note}
    return {"input": task.files.source.name, **task.levels, **outcome}

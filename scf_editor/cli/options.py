"""Options that several commands take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter, validators

from scf_editor.workers import Workers

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Options = Parameter(name="*", group=Group("Settings", sort_key=1))


@Parameter(name="*", group=Group("Batches", sort_key=9))
@dataclass(frozen=True)
class Spread:
    jobs: Annotated[int | None, Parameter(name=["--jobs", "-j"], validator=validators.Number(gte=1, lte=1024))] = None
    """How many to work on at once. By default one for each core, or fewer if the files are large."""

    scheduler: str | None = None
    """The address of a Dask cluster to do the work. Its workers must see the files under the same paths."""

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs, self.scheduler)


@dataclass(frozen=True)
class Batch(Spread):
    format: str | None = None
    """The suffix of the results in an output folder, such as png."""

    vary: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    """An option and its levels, such as sigma=0.05,0.1. Several are crossed, and each result is named by its levels."""

    resume: bool = False
    """Skip the results that an earlier run wrote from the same files with the same options."""


NO_SPREAD, NO_BATCH = Spread(), Batch()

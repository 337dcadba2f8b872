"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Options = Parameter(name="*", group="Settings")

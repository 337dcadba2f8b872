"""Run SCF Editor, or its tests, from a clone. The first run sets up `.venv`.

python start.py [ARGUMENTS]          as `scf-editor [ARGUMENTS]`
python start.py --test [ARGUMENTS]   as `pytest [ARGUMENTS]`
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = Path(sysconfig.get_path("scripts", "venv", {"base": str(ENVIRONMENT)}), "python")


def set_up(testing: bool) -> None:
    """Install what is needed, unless that was done for this pyproject.toml."""
    stamp = ENVIRONMENT / ("installed-for-tests" if testing else "installed")
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not any(PYTHON.parent.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    target = ".[dev]" if testing else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", target], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(project)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("SCF Editor needs Python 3.11 or later.")
    testing = sys.argv[1:2] == ["--test"]
    set_up(testing)
    module, arguments = ("pytest", sys.argv[2:]) if testing else ("scf_editor", sys.argv[1:])
    sys.exit(subprocess.call([PYTHON, "-m", module, *arguments], cwd=ROOT if testing else None))

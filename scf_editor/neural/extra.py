"""torch is an optional extra."""

from importlib.util import find_spec

from scf_editor.errors import InputError


def require_torch() -> None:
    """Refuse to go on if torch is not installed. This does not import it."""
    if find_spec("torch") is None:
        raise InputError(
            "networks need PyTorch; install the torch extra, with pip install '.[torch]' in SCF Editor's folder"
        )

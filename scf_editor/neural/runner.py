"""Loading checkpoints into torch, and running them in this process."""

import pickle
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from scf_editor.errors import InputError, naming
from scf_editor.neural.generators import Generator
from scf_editor.neural.network import Files, Kind
from scf_editor.progress import Progress

_Model = Callable[[torch.Tensor, Progress], torch.Tensor]

_OVERSHOOT = 1.0  # a little is clipped; more means that the program counts to 255, or is no inpainter


class TorchRunner:
    """Each file is loaded only as the kind that it is given as, so weights never turn out to be a program."""

    def __init__(self, files: Files, device: str) -> None:
        try:
            self._device = torch.device(device)
            torch.zeros(1, device=self._device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise InputError(f"torch cannot use the device {device!r} ({_cause(error)})") from None
        self._files, self._models = files, {kind: self._load(kind, path) for kind, path in files.items()}

    def run(self, kind: Kind, planes: np.ndarray, progress: Progress) -> np.ndarray:
        with naming(self._files[kind]), torch.no_grad():
            try:
                result = self._models[kind](torch.from_numpy(planes)[None].to(self._device), progress)[0].float().cpu()
            except (RuntimeError, torch.jit.Error) as error:
                raise InputError(f"the network failed ({_cause(error)})") from None
            if not (result - 0.5).abs().max() <= 0.5 + _OVERSHOOT:
                raise InputError(f"the network gave values from {result.min():.3g} to {result.max():.3g}, not 0 to 1")
        return result.clamp(0, 1).numpy()

    def close(self) -> None:
        """There is nothing to end."""

    def _load(self, kind: Kind, path: Path) -> _Model:
        with naming(path), warnings.catch_warnings(action="ignore"):
            try:
                with path.open("rb") as file:
                    if kind is Kind.PROGRAM:
                        content = torch.jit.load(file, map_location=self._device).eval()
                    else:
                        content = torch.load(file, map_location="cpu", weights_only=True)
            except pickle.UnpicklingError as error:
                if "GLOBAL" in str(error):
                    raise InputError("this holds Python objects besides tensors, which could run code") from None
                raise InputError("the checkpoint is damaged or cut short") from None
            except Exception as error:  # a damaged file fails in a dozen ways
                raise InputError(f"the checkpoint is damaged or cut short ({_cause(error)})") from None
            return _lama(content) if kind is Kind.PROGRAM else Generator(kind, content, self._device)


def _lama(program: torch.jit.ScriptModule) -> _Model:
    contract = "this program is not LaMa, which takes an image and a mask and returns an image of the same size"
    inputs = program.forward.schema.arguments[1:] if hasattr(program, "forward") else []
    if len(inputs) < 2 or not all(extra.has_default_value() for extra in inputs[2:]):
        raise InputError(contract)

    def run(planes: torch.Tensor, progress: Progress) -> torch.Tensor:
        progress(0.0)
        # Optimising costs more than it saves for crops that change in size, and changes the result between calls.
        with torch.jit.optimized_execution(False):
            result = program(planes[:, :3], planes[:, 3:])
        if not isinstance(result, torch.Tensor) or result.shape != planes[:, :3].shape:
            raise InputError(contract)
        return result

    return run


def _cause(error: Exception) -> str:
    """TorchScript puts a traceback before the cause, and other errors put advice after it."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[-1 if "TorchScript interpreter" in lines[0] else 0].partition(". ")[0][:120]

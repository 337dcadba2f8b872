"""EdgeConnect's two generators (Nazeri et al. 2019), as functions of a checkpoint's tensors."""

from collections.abc import Mapping

import torch
from torch.nn import functional

from scf_editor.errors import InputError
from scf_editor.neural.network import Kind
from scf_editor.progress import Progress

_BLOCKS = 8
_PLANES = {Kind.INPAINTING: (4, 3), Kind.EDGES: (3, 1)}
_TRANSPOSED = ("decoder.0", "decoder.3")


def weight_shapes(kind: Kind) -> dict[str, tuple[int, ...]]:
    """The shape of each convolution's weights, by its name in a checkpoint."""
    taken, given = _PLANES[kind]
    return {
        "encoder.1": (64, taken, 7, 7),
        "encoder.4": (128, 64, 4, 4),
        "encoder.7": (256, 128, 4, 4),
        **{f"middle.{block}.conv_block.{place}": (256, 256, 3, 3) for block in range(_BLOCKS) for place in (1, 5)},
        "decoder.0": (256, 128, 4, 4),
        "decoder.3": (128, 64, 4, 4),
        "decoder.7": (given, 64, 7, 7),
    }


class Generator:
    """Either generator. They differ only in their planes, their last function and how their weights are stored."""

    def __init__(self, kind: Kind, checkpoint: object, device: torch.device) -> None:
        state = checkpoint.get("generator", checkpoint) if isinstance(checkpoint, Mapping) else None
        if not isinstance(state, Mapping):
            raise InputError(f"this is not laid out like {kind}")
        # DataParallel puts "module." before every name.
        self._kind, self._state = kind, {str(name).removeprefix("module."): value for name, value in state.items()}
        shapes = weight_shapes(kind)
        if extra := [name for name in self._state if name.rpartition(".")[0] not in shapes]:
            raise InputError(f"this is not {kind}, which has no {extra[0]!r:.60}")
        self._weights = {name: self._weight(name, shape).to(device) for name, shape in shapes.items()}
        # Instance norm cancels every other bias.
        self._bias = self._tensor("decoder.7.bias", shapes["decoder.7"][:1]).to(device)
        self._state.clear()

    def __call__(self, planes: torch.Tensor, progress: Progress) -> torch.Tensor:
        weights, norm = self._weights, functional.instance_norm
        x = norm(functional.conv2d(_reflected(planes, 3), weights["encoder.1"])).relu_()
        for name in ("encoder.4", "encoder.7"):
            progress(0.0)
            x = norm(functional.conv2d(x, weights[name], stride=2, padding=1)).relu_()
        for block in range(_BLOCKS):
            progress((block + 1) / (_BLOCKS + 2))
            y = norm(functional.conv2d(_reflected(x, 2), weights[f"middle.{block}.conv_block.1"], dilation=2)).relu_()
            x += norm(functional.conv2d(_reflected(y, 1), weights[f"middle.{block}.conv_block.5"]))
        for name in _TRANSPOSED:
            progress((_BLOCKS + 1) / (_BLOCKS + 2))
            x = norm(functional.conv_transpose2d(x, weights[name], stride=2, padding=1)).relu_()
        x = functional.conv2d(_reflected(x, 3), weights["decoder.7"], self._bias)
        return x.sigmoid() if self._kind is Kind.EDGES else (x.tanh() + 1) / 2

    def _weight(self, layer: str, shape: tuple[int, ...]) -> torch.Tensor:
        """Under spectral norm, torch has saved the raw weights W and two vectors since 1.0; W / uᵀWv is meant."""
        if f"{layer}.weight_v" not in self._state:
            return self._tensor(f"{layer}.weight", shape)
        raw = self._tensor(f"{layer}.weight_orig", shape)
        matrix = raw.transpose(0, int(layer in _TRANSPOSED)).flatten(1)
        u, v = (self._tensor(f"{layer}.weight_{name}", (size,)) for name, size in zip("uv", matrix.shape, strict=True))
        return raw / (u @ matrix @ v)

    def _tensor(self, name: str, shape: tuple[int, ...]) -> torch.Tensor:
        tensor = self._state.get(name)
        if not isinstance(tensor, torch.Tensor):
            raise InputError(f"this is not {self._kind}: {name} is missing")
        if tensor.shape != shape:
            found, wanted = (" x ".join(map(str, sides)) for sides in (tensor.shape, shape))
            raise InputError(f"this is not {self._kind}: {name} is {found}, not {wanted}")
        if not tensor.isfinite().all():
            raise InputError(f"the checkpoint is damaged: {name} holds NaN or infinity")
        return tensor.detach().float()


def _reflected(planes: torch.Tensor, width: int) -> torch.Tensor:
    return functional.pad(planes, [width] * 4, "reflect")

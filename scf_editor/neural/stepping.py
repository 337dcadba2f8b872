"""The four layers of one step of Algorithm 1, their sum over time, and its gradients.

A step A is linear, so the field is Σ Aᵗp and its gradient in p is Σ (Aᵀ)ᵗg: the same walk run backwards. The gradients
in sigma and tau are carried along with that run. No step is stored.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from scf_editor.geometry import direction

_SQUARINGS = 20  # enough for the parts of a step at the largest sigma and number of bins
_FAINT_TAP = 1e-12
_TINY = {torch.float32: 1e-25, torch.float64: 1e-280}


class Propagation(torch.autograd.Function):
    """From B x bins x H x W starts, B rates λ = σ² / 2Δθ² and B losses 1 / τ, to the sum of a number of steps."""

    @staticmethod
    def forward(context: Any, start: torch.Tensor, rate: torch.Tensor, loss: torch.Tensor, steps: int) -> torch.Tensor:
        context.save_for_backward(start, rate, loss)
        context.steps = steps
        with _full_precision(start):
            step, (state, scale) = _Step(start, rate, loss, backwards=False), _normalised(start)
            total = torch.zeros_like(state)
            for _ in range(steps):
                state = _flushed(_mixed(step.moved(state), step.turning))
                total += state
        return total.contiguous() * scale

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        start, rate, loss = context.saved_tensors
        wants_rate, wants_loss = context.needs_input_grad[1:3]
        with _full_precision(start):
            step, (state, scale) = _Step(start, rate, loss, backwards=True), _normalised(gradient)
            slope, total, by_rate, by_loss = (torch.zeros_like(state) for _ in range(4))
            for time in range(1, context.steps + 1):
                if wants_rate:  # the derivative of the state in the rate
                    slope = _flushed(step.moved(_mixed(slope, step.turning).add_(_mixed(state, step.turning_slope))))
                    by_rate += slope
                state = _flushed(step.moved(_mixed(state, step.turning)))
                total += state
                if wants_loss:
                    by_loss.sub_(state, alpha=time)
        by_rate, by_loss = ((part * scale * start).sum((1, 2, 3)) for part in (by_rate, by_loss))
        return total * scale, by_rate if wants_rate else None, by_loss if wants_loss else None, None


class _Step:
    """Move along x, move along y, turn, decay. The last two are one matrix over the bins for each item of the batch."""

    def __init__(self, like: torch.Tensor, rate: torch.Tensor, loss: torch.Tensor, backwards: bool) -> None:
        self._bins = bins = like.shape[1]
        speeds = direction(np.arange(bins) * 360 / bins).round(12).T * (-1 if backwards else 1)
        taps = np.stack([speeds.clip(min=0), 1 - abs(speeds), (-speeds).clip(min=0)], axis=-1)  # from upwind
        along_x, along_y = torch.as_tensor(taps, dtype=like.dtype).to(like.device)
        self._along_x, self._along_y = along_x.reshape(bins, 1, 1, 3), along_y.reshape(bins, 1, 3, 1)
        decay = (-loss).exp()[:, None, None]
        self.turning, self.turning_slope = (decay * matrix for matrix in _diffusion(rate, bins))

    def moved(self, state: torch.Tensor) -> torch.Tensor:
        """Zero padding makes the borders absorb."""
        state = functional.conv2d(state, self._along_x, padding=(0, 1), groups=self._bins)
        return functional.conv2d(state, self._along_y, padding=(1, 0), groups=self._bins)


def _diffusion(rate: torch.Tensor, bins: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The weights of `fields.paper.diffusion_taps` as B x bins x bins, and their derivative in the rate.

    A step in parts is a power of a matrix. Taken by squaring, it needs no value to leave the device.
    """
    identity = torch.eye(bins, dtype=rate.dtype, device=rate.device)
    laplacian = identity.roll(1, 0) + identity.roll(-1, 0) - 2 * identity
    rate = rate[:, None, None]
    parts = torch.where(rate <= 0.5, 1, (4 * rate.detach()).ceil())
    part = square = identity + rate / parts * laplacian
    all_but_one, remaining = identity.expand_as(part), parts - 1
    for _ in range(_SQUARINGS):
        all_but_one = torch.where(remaining % 2 == 1, all_but_one @ square, all_but_one)
        square, remaining = square @ square, (remaining / 2).floor()
        square = square / square.sum(-1, keepdim=True)  # or rounding would double at each squaring
    return _flushed(part @ all_but_one, _FAINT_TAP), _flushed(laplacian @ all_but_one, _FAINT_TAP)


def _mixed(state: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    """A 1 x 1 convolution with a symmetric matrix. As a product, it is spared the rounding that cuDNN defaults to."""
    pixels = state.permute(0, 2, 3, 1)
    return (pixels.flatten(1, 2) @ matrix).view(pixels.shape).permute(0, 3, 1, 2)


def _normalised(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each item over its largest value, so that flushing is relative; and that value."""
    scale = values.detach().abs().amax((1, 2, 3), keepdim=True)
    scale = torch.where(scale > 0, scale, 1)
    return (values / scale).contiguous(memory_format=torch.channels_last), scale


def _flushed(values: torch.Tensor, tiny: float | None = None) -> torch.Tensor:
    """Denormal arithmetic is very slow. Flushing would spoil second derivatives, for which steps are recorded."""
    return values if torch.is_grad_enabled() else functional.hardshrink(values, tiny or _TINY[values.dtype])


def _full_precision(like: torch.Tensor) -> AbstractContextManager[Any]:
    kind = like.device.type
    return torch.autocast(kind, enabled=False) if torch.amp.is_autocast_available(kind) else nullcontext()

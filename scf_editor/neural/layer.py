"""Algorithm 1 as a recurrent convolutional network (Rezanejad et al. 2021, figure 3)."""

from math import log
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.fields.paper import nearest_cells
from scf_editor.geometry import as_keypoints
from scf_editor.neural.extra import require_torch
from scf_editor.pixels import as_shape
from scf_editor.settings.completion import FieldSettings

require_torch()

import torch  # noqa: E402

from scf_editor.neural.stepping import Propagation  # noqa: E402

Setting: TypeAlias = torch.Tensor | float | None


class FieldLayer(torch.nn.Module):
    """The completion field of `scheme="paper"`, batched and differentiable in its inputs, sigma and tau.

    Inputs and results are B x bins x H x W, or bins x H x W. Channel k holds the walks that head k * 360 / bins degrees
    anticlockwise from the right. Memory does not grow with the number of steps, in training either.

    Parameters
    ----------
    sigma : the heading's diffusion in radians per √pixel.
    tau : the mean walk length in pixels.
    bins : the number of orientations.
    steps : how far walks are followed; by default as many pixels as the input's longer side has.
    learn : whether an optimiser may change sigma and tau. They are kept as `log_sigma` and `log_tau`, to stay positive.

    Examples
    --------
    >>> layer = FieldLayer(sigma=0.15, tau=30)
    >>> completion = layer(layer.place([(8, 16, 30)], (32, 32)), layer.place([(24, 16, 150)], (32, 32)))
    >>> completion.sum().backward()
    >>> tuple(completion.shape), bool(layer.log_tau.grad > 0)
    ((36, 32, 32), True)
    """

    def __init__(
        self, sigma: float = 0.1, tau: float = 70, *, bins: int = 36, steps: int | None = None, learn: bool = True
    ) -> None:
        super().__init__()
        if sigma is None or tau is None:
            raise InputError("the layer needs both sigma and tau")
        self.bins, self.steps = FieldSettings.checked({"sigma": sigma, "tau": tau, "bins": bins}).bins, steps
        if steps is not None and not (isinstance(steps, int | np.integer) and steps > 0):
            raise InputError(f"steps must be a positive whole number, not {steps!r}")
        self.log_sigma = torch.nn.Parameter(torch.tensor(log(sigma)), requires_grad=learn)
        self.log_tau = torch.nn.Parameter(torch.tensor(log(tau)), requires_grad=learn)

    @property
    def sigma(self) -> torch.Tensor:
        return self.log_sigma.exp()

    @property
    def tau(self) -> torch.Tensor:
        return self.log_tau.exp()

    def extra_repr(self) -> str:
        return f"bins={self.bins}, steps={self.steps}"

    def forward(
        self, sources: torch.Tensor, sinks: torch.Tensor | None = None, *, sigma: Setting = None, tau: Setting = None
    ) -> torch.Tensor:
        """The source field times the sink field. The arguments are those of `fields`."""
        source, sink = self.fields(sources, sinks, sigma=sigma, tau=tau)
        return source * sink

    def fields(
        self, sources: torch.Tensor, sinks: torch.Tensor | None = None, *, sigma: Setting = None, tau: Setting = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The source and sink fields, in float32 or float64.

        Parameters
        ----------
        sources, sinks : the weight of keypoints at each pixel and orientation. Sinks point into the gap too. Without
            them, every source is also a sink.
        sigma, tau : in place of the layer's own: one value, or one for each item of the batch.
        """
        self._check(sources, sinks)
        walk = self.sigma if sigma is None else sigma, self.tau if tau is None else tau
        source = self._propagate(sources, *walk)
        outward = source if sinks is None else self._propagate(sinks, *walk)
        sink = outward.roll(self.bins // 2, -3)
        return source, (sink + sink.roll(1, -3)) / 2 if self.bins % 2 else sink

    def place(self, keypoints: ArrayLike, shape: tuple[int, int]) -> torch.Tensor:
        """A bins x H x W input in which N x 3 keypoints (x, y, angle) share a weight of 1, as in `scheme="paper"`."""
        shape = as_shape(shape)
        y, heading, x = nearest_cells(as_keypoints(keypoints, shape), shape, self.bins).T
        weights = np.zeros((self.bins, *shape))
        np.add.at(weights, (heading, y, x), 1 / max(len(x), 1))
        return torch.as_tensor(weights, dtype=self.log_sigma.dtype).to(self.log_sigma.device)

    def _check(self, sources: Any, sinks: Any) -> None:
        if not (isinstance(sources, torch.Tensor) and isinstance(sinks, torch.Tensor | None)):
            raise InputError("sources and sinks must be tensors; `place` makes one from keypoints")
        shape = tuple(sources.shape)
        if len(shape) not in (3, 4) or shape[-3] != self.bins or 0 in shape:
            raise InputError(f"sources must be B x {self.bins} x H x W or {self.bins} x H x W, not of shape {shape}")
        if sinks is not None and sinks.shape != shape:
            raise InputError(f"the sinks' shape is {tuple(sinks.shape)} but the sources' is {shape}")

    def _propagate(self, start: torch.Tensor, sigma: Setting, tau: Setting) -> torch.Tensor:
        # In half precision, hundreds of small steps would round away.
        batch = start.reshape(-1, *start.shape[-3:]).to(torch.promote_types(start.dtype, torch.float32))
        sigmas, taus = _for_each(batch, "sigma", sigma), _for_each(batch, "tau", tau)
        rates = sigmas**2 / (2 * (2 * np.pi / self.bins) ** 2)
        return Propagation.apply(batch, rates, 1 / taus, self.steps or max(start.shape[-2:])).reshape(start.shape)


def _for_each(batch: torch.Tensor, name: str, value: Setting) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):  # to check a tensor would be to wait for its device
        FieldSettings.checked({name: value})
    values = torch.as_tensor(value, dtype=batch.dtype, device=batch.device).flatten()
    if len(values) not in (1, len(batch)):
        raise InputError(f"{name} must be one value, or one for each of the batch's {len(batch)}, not {len(values)}")
    return values.expand(len(batch))

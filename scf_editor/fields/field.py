"""The completion field as users meet it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from scf_editor.errors import InputError
from scf_editor.fields.exact import ExactSolver
from scf_editor.fields.gaps import typical_gap, walk_for
from scf_editor.fields.pairing import Completion, PairModel, Unjoined, join_keypoints
from scf_editor.fields.paper import PaperSolver
from scf_editor.fields.summary import Layer, Summary
from scf_editor.geometry import Curve, Grid, Role, as_keypoints
from scf_editor.pixels import as_shape
from scf_editor.progress import Progress, no_progress
from scf_editor.settings.completion import FieldSettings, Scheme
from scf_editor.wording import counted

MAX_VOLUME_CELLS = 1_000_000_000
MAX_PAPER_UPDATES = 2e12


class CompletionField:
    """The fields of a set of keypoints. Each array is computed when first read.

    Values are the expected length of walk, in pixels, per pixel and orientation bin; `completion` is their product.

    Attributes
    ----------
    keypoints : N x 3 array of (x, y, angle).
    roles : N values of `Role`.
    shape : (height, width).
    sigma, tau, scheme, bins : the settings used.
    """

    def __init__(
        self,
        keypoints: ArrayLike,
        roles: np.ndarray,
        shape: Sequence[int],
        settings: FieldSettings,
        progress: Progress = no_progress,
    ) -> None:
        self.shape = as_shape(shape)
        self.keypoints, self.roles = as_keypoints(keypoints, self.shape), roles
        self._gap = typical_gap(self.keypoints, roles, self.shape)
        self.sigma, self.tau = walk_for(self._gap, settings)
        self.scheme, self.bins, self._progress = settings.scheme, settings.bins, progress
        self._solver: ExactSolver | PaperSolver
        if self.scheme == "exact":
            self._solver = ExactSolver(self.keypoints, roles, Grid(*self.shape), self.sigma, self.tau, self.bins)
        else:
            self._check_paper_size()
            self._solver = PaperSolver(self.keypoints, roles, self.shape, self.sigma, self.tau, self.bins)

    def __repr__(self) -> str:
        return (
            f"CompletionField({len(self.keypoints)} keypoints, shape={self.shape}, sigma={self.sigma:.4g}, "
            f"tau={self.tau:.4g}, scheme={self.scheme!r}, bins={self.bins})"
        )

    @cached_property
    def source(self) -> np.ndarray:
        """H x W x bins: where walks from the sources go."""
        return self.volume("source")

    @cached_property
    def sink(self) -> np.ndarray:
        """H x W x bins: where walks into the sinks come from."""
        return self.volume("sink")

    @cached_property
    def completion(self) -> np.ndarray:
        """H x W x bins: where walks from one keypoint to another pass."""
        return self.volume("completion")

    @property
    def density(self) -> np.ndarray:
        """H x W: `completion` summed over orientation."""
        return self._summary.density

    @property
    def theta_star(self) -> np.ndarray:
        """H x W: the angle of the bin in which `completion` is largest."""
        return self._summary.theta_star

    @property
    def magnitude(self) -> np.ndarray:
        """H x W: `completion` at `theta_star`."""
        return self._summary.magnitude

    @cached_property
    def affinities(self) -> np.ndarray:
        """N x N: [i, j] is keypoint i's source field at sink j. Zero for i = j and where the roles forbid it."""
        result = self._solver.affinities(self._progress)
        result[self.roles == Role.SINK] = result[:, self.roles == Role.SOURCE] = 0
        np.fill_diagonal(result, 0)
        return result

    @property
    def curves(self) -> list[Curve]:
        """The curve of each pair that joins. Pairs and curves come from the exact walk under either scheme."""
        return self._completion.curves

    @property
    def unjoined(self) -> list[Unjoined]:
        """The keypoints without a curve, with the reason."""
        return self._completion.unjoined

    @cached_property
    def _summary(self) -> Summary:
        return self._solver.summary("completion", self._progress)

    @cached_property
    def _completion(self) -> Completion:
        return join_keypoints(
            PairModel(self.keypoints, self._gap, self.sigma, self.tau), self.roles, progress=self._progress
        )

    def volume(self, layer: Layer) -> np.ndarray:
        """A new H x W x bins array of the "source", "sink" or "completion" field, which is not kept."""
        check_volume(self.shape, self.bins)
        return self._solver.volume(layer, self._progress)

    def _check_paper_size(self) -> None:
        runs = max(int((self.roles == Role.AUTO).sum()), 2)
        cells = self.shape[0] * self.shape[1] * self.bins
        if cells * max(self.shape) * runs > MAX_PAPER_UPDATES or cells > MAX_VOLUME_CELLS / 4:
            raise InputError(
                f"the paper scheme is too slow for {len(self.roles)} keypoints at {self.shape[1]} x {self.shape[0]}; "
                "use the exact scheme or a smaller image"
            )


def completion_field(
    keypoints: ArrayLike,
    shape: Sequence[int],
    *,
    sinks: ArrayLike | None = None,
    roles: Sequence[str] | None = None,
    sigma: float | None = None,
    tau: float | None = None,
    scheme: Scheme = "exact",
    bins: int = 36,
    progress: Progress = no_progress,
) -> CompletionField:
    """The stochastic completion field of oriented keypoints (Rezanejad et al. 2021, section 2).

    Parameters
    ----------
    keypoints : N x 3 of (x, y, angle), each pointing into the gap. Unless `sinks` or `roles` is given, each is both
        a source and a sink for all the others.
    shape : (height, width).
    sinks : M x 3. If given, `keypoints` are the sources. Sinks point into the gap too.
    roles : "source", "sink" or "auto" for each keypoint, to mix labelled and unlabelled ones.
    sigma : the heading's diffusion in radians per √pixel. By default it follows the size of the gaps.
    tau : the mean walk length in pixels. By default it follows the size of the gaps.
    scheme : "exact", which is the same at every rotation, or "paper" for Algorithm 1.
    bins : the number of orientations.
    progress : called while an array is computed; it may raise to cancel.

    Examples
    --------
    >>> field = completion_field([(108, 128, 30), (148, 128, 150)], (256, 256), sigma=0.1, tau=70)
    >>> field.density.shape, len(field.curves)
    ((256, 256), 1)
    """
    settings = FieldSettings.checked({"sigma": sigma, "tau": tau, "scheme": scheme, "bins": bins})
    table = as_keypoints(keypoints)
    if sinks is not None:
        if roles is not None:
            raise InputError("give sinks or roles, not both")
        sink_table = as_keypoints(sinks)
        labels = [Role.SOURCE] * len(table) + [Role.SINK] * len(sink_table)
        table = np.vstack([table, sink_table])
    elif roles is not None:
        if len(roles) != len(table):
            raise InputError(f"got {counted(len(roles), 'role')} for {counted(len(table), 'keypoint')}")
        labels = [Role.named(role) for role in roles]
    else:
        labels = [Role.AUTO] * len(table)
    return CompletionField(table, np.array(labels, np.int64), shape, settings, progress)


def check_volume(shape: tuple[int, int], bins: int) -> None:
    if shape[0] * shape[1] * bins > MAX_VOLUME_CELLS:
        raise InputError(
            f"a {shape[1]} x {shape[0]} x {bins} field is more than the limit of {MAX_VOLUME_CELLS:,} values; "
            "use fewer bins, or only its density and θ*"
        )

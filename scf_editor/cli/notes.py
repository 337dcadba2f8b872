"""What commands say about their results."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scf_editor.geometry import Curve

if TYPE_CHECKING:
    from scf_editor.fields.field import CompletionField


def walks_of(results: Iterable["Curve | CompletionField"]) -> str:
    walks = sorted({(result.sigma, result.tau) for result in results if result.sigma})
    return "".join(f"; sigma {sigma:.4g}, tau {tau:.4g}" for sigma, tau in walks)

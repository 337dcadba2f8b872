"""A document's keypoints, curves and fields, for the window and the `field` command."""

from dataclasses import replace

from scf_editor.contours.analysis import Analysis
from scf_editor.document import Document
from scf_editor.drawings.analysis import DrawingAnalysis
from scf_editor.fields.field import CompletionField
from scf_editor.fields.pairing import Completion
from scf_editor.geometry import Curve, keypoint_arrays
from scf_editor.progress import Progress, no_progress, portion

AnyAnalysis = Analysis | DrawingAnalysis


def is_unmasked_drawing(document: Document) -> bool:
    return document.settings.as_drawing and not document.masks["hole"].any()


def analysis_of(document: Document) -> AnyAnalysis:
    return (DrawingAnalysis if is_unmasked_drawing(document) else Analysis)(document.image, document.masks["hole"])


def with_detection(document: Document, analysis: AnyAnalysis, progress: Progress = no_progress) -> Document:
    """The document with the keypoints on its hole's rim found, if they were not yet."""
    if document.detected is not None:
        return document
    found = analysis.detect(document.settings.sensitivity, progress) if document.settings.detect else []
    return replace(document, detected=tuple(found))


def solve(document: Document, analysis: AnyAnalysis, progress: Progress = no_progress) -> tuple[Document, Completion]:
    """`with_detection`, and the curves traced under the user's edits."""
    document = with_detection(document, analysis, portion(progress, 0, 0.7))
    settings, edits, keypoints = document.settings, document.edits, document.keypoints
    drawn = [guide.points for guide in edits.guides]
    return document, analysis.complete(keypoints, settings, edits.rules(keypoints), drawn, portion(progress, 0.7, 1))


def all_curves(document: Document, completion: Completion) -> list[Curve]:
    """The guides drawn by hand, then the traced curves."""
    return [*(Curve(guide.points) for guide in document.edits.guides), *completion.curves]


def document_fields(
    document: Document, analysis: AnyAnalysis, progress: Progress = no_progress
) -> list[CompletionField]:
    """A field for each hole's keypoints and one for those far from any; at least one."""
    table, roles = keypoint_arrays(document.keypoints)
    return [
        CompletionField(
            table[cluster.indices],
            roles[cluster.indices],
            document.shape,
            document.settings.replace(sigma=cluster.sigma, tau=cluster.tau),
            progress,
        )
        for cluster in analysis.clusters(document.keypoints, document.settings)
    ] or [CompletionField(table, roles, document.shape, document.settings)]

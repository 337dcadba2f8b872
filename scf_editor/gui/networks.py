"""Choosing a network to fill with. It runs in a process of its own, and no project ever names one."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from scf_editor.files.checkpoints import MODEL_SUFFIXES, checkpoint_kind, open_network
from scf_editor.gui import dialogs
from scf_editor.gui.editor import Editor
from scf_editor.gui.jobs import Job
from scf_editor.neural.extra import require_torch
from scf_editor.neural.network import Kind, Network
from scf_editor.progress import Progress

_KINDS: dialogs.Kinds = {"Checkpoints": MODEL_SUFFIXES}


def choose_network(window: QWidget, editor: Editor, folder: Path) -> None:
    if not (path := dialogs.ask_to_open(window, "EdgeConnect’s InpaintingModel_gen.pth, or LaMa", folder, _KINDS)):
        return

    def look(_: Progress) -> Kind:
        require_torch()
        return checkpoint_kind(path)

    def ask(kind: Kind) -> None:
        question = f"“{path.name}” is a TorchScript file, which is a program: it can do anything that you can. Run it?"
        if kind is not Kind.PROGRAM or dialogs.confirm(window, question):
            _load(editor, path, None)

    editor.lanes.network.submit(Job("Opening", look, ask))


def choose_edge_generator(window: QWidget, editor: Editor) -> None:
    if network := editor.filling.filler.network:
        inpainter = network.files[Kind.INPAINTING]
        if path := dialogs.ask_to_open(window, "EdgeConnect’s EdgeModel_gen.pth", inpainter.parent, _KINDS):
            _load(editor, inpainter, path)


def _load(editor: Editor, path: Path, edge_generator: Path | None) -> None:
    def work(progress: Progress) -> Network:
        return open_network(path, edge_generator, isolated=True, progress=progress)

    editor.lanes.network.submit(Job("Loading the network", work, editor.filling.use_network, finishes=True))

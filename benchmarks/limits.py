"""How soon a command refuses a file that is over a limit, under a memory cap; and how reading grows with size.

Usage: python benchmarks/limits.py [--only NAME ...] [--cap GB]

It makes its own files, and needs a system that enforces RLIMIT_AS. The exit status is 1 if a target is missed.
"""

import argparse
import io
import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from report import Row, megabytes, print_rows

PROJECT = Path(__file__).parents[1] / "tests/samples/version2.scf"
LINE = '<path d="M10 20L50 30" stroke="black"/>'
MAT_HEADER = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
COMMANDS = {
    "image": "edges FILE -o out.png",
    "project": "field FILE -o out.png",
    "scene": "field FILE -o out.png",
    "curves": "inpaint photo.png --mask photo.png --guides FILE -o out.png",
    "segments": "group FILE -o out.json",
    "weights": "group lines.json --weights FILE -o out.json",
    "display": "stimulus kanizsa --display FILE -o out.png",
    "table": "stimulus --conditions FILE -o out",
    "drawing": "complete FILE -o out.json",
}


def png(side: int) -> bytes:
    """Black, with no more than 64 x 64 pixels behind the header."""
    chunks = b"IHDR" + struct.pack(">IIB4x", side, side, 8), b"IDAT" + zlib.compress(bytes(65 * 64)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def tiff(side: int) -> bytes:
    tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1, 273: 8, 277: 1, 278: side, 279: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I8xH", 16, len(tags)) + entries + bytes(4)


def jpeg(side: int) -> bytes:
    import cv2
    import numpy as np

    data = cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()
    place = data.index(b"\xff\xc0") + 5
    return data[:place] + struct.pack(">HH", side, side) + data[place + 4 :]


def project(member: str, content: bytes, claimed: int | None = None) -> bytes:
    with zipfile.ZipFile(PROJECT) as old, zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, content if name == member else old.read(name))
        new.getinfo(member).file_size = claimed or len(content)
    return file.getvalue()


def npy_header(*shape: int) -> bytes:
    return b"\x93NUMPY\1\0\x76\0" + repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode().ljust(118)


def scene(count: int) -> str:
    return "width: 256\nkeypoints:\n" + "".join(f"- {{x: {i % 256}, y: {i // 256}, theta: 30}}\n" for i in range(count))


def curves(count: int, points: int = 40) -> str:
    return json.dumps({"curves": [{"points": [[i / 7, i / 3] for i in range(points)]}] * count})


def segments(count: int) -> str:
    return json.dumps({"segments": [[i / 7, 1.5, i / 3, 9.25] for i in range(count)], "labels": [*range(count)]})


def table(count: int) -> str:
    return "kind,support_ratio,rotation,note\n" + "".join(f"kanizsa,0.4,{i / 1e3},left\n" for i in range(count))


def svg(body: str, head: str = "", side: int = 100) -> str:
    return f'{head}<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}">{body}</svg>'


def copies(levels: int) -> str:
    return f'<g id="g0">{LINE}</g>' + "".join(
        f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(levels)
    )


def entities(levels: int) -> str:
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
    return svg(f"<title>&e{levels};</title>", f'<!DOCTYPE svg [<!ENTITY e0 "ha">{nested}]>')


def merges(count: int) -> str:
    names = ", ".join(f"k{i}: 1" for i in range(count))
    return f"width: 9\nbase: &a {{{names}}}\nkeypoints:\n" + "- {<<: *a}\n" * count


def mat_cells(count: int, content: bytes = b"") -> bytes:
    body = struct.pack("<10I", 6, 8, 1, 0, 5, 8, 1, count, 1, 0) + content
    return struct.pack("<II", 14, len(body)) + body


def mat_nest(depth: int) -> bytes:
    return mat_cells(1, mat_nest(depth - 1)) if depth else mat_cells(0)


def mat_zeros(size: int) -> bytes:
    packed = zlib.compress(struct.pack("<II", 14, size) + bytes(size), 1)
    return MAT_HEADER + struct.pack("<II", 15, len(packed)) + packed


def vecld(count: int) -> bytes:
    import numpy as np
    from scipy.io import savemat

    points = np.random.default_rng(0).uniform(1, 600, (count, 11, 2))
    contours = np.fromiter(np.concatenate([points[:, :-1], points[:, 1:]], axis=2), object)
    savemat(file := io.BytesIO(), {"vecLD": {"imsize": [800, 600], "contours": contours}}, do_compression=True)
    return file.getvalue()


def photo_project(megapixels: int) -> bytes:
    import numpy as np

    from scf_editor.document import Document
    from scf_editor.files.projects import write_project
    from scf_editor.pictures import Picture

    pixels = np.random.default_rng(0).integers(0, 16, (1000 * megapixels, 1000, 3), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        write_project(path := Path(folder, "a.scf"), Document.new("a", Picture(pixels)))
        return path.read_bytes()


# What is too much; the file's name; words of the message; and the content.
OVER: dict[str, tuple[str, str, Callable[[], str | bytes]]] = {
    "PNG of 3,600 MP": ("image.png", "megapixels", lambda: png(60_000)),
    "PNG of 324 MP": ("image.png", "megapixels", lambda: png(18_000)),
    "TIFF of 3,600 MP": ("image.tif", "megapixels", lambda: tiff(60_000)),
    "JPEG of 3,600 MP": ("image.jpg", "megapixels", lambda: jpeg(60_000)),
    "Project that unpacks to 11 GB": ("project.scf", "10 GB", lambda: project("original.npy", b"", 11 * 2**30)),
    "Project whose array claims 10,000 MP": (
        "project.scf",
        "as long as",
        lambda: project("original.npy", npy_header(10**5, 10**5)),
    ),
    "Project of 324 MP": (
        "project.scf",
        "megapixels",
        lambda: project("original.npy", npy_header(18_000, 18_000) + bytes(18_000**2)),
    ),
    "Project with 20 million values": (
        "project.scf",
        "values",
        lambda: project("project.json", b"[" + b"[]," * 20_000_000),
    ),
    "Scene of 20,001 keypoints": ("scene.yml", "keypoints", lambda: scene(20_001)),
    "Scene of 10,000 MP": ("scene.yml", "megapixels", lambda: "width: 100000\nkeypoints: []"),
    "Scene nested a million deep": ("scene.yml", "nest", lambda: "[" * 10**6),
    "Scene whose aliases give 10⁸ values": ("scene.yml", "values", lambda: merges(10_000)),
    "Curves: 20,001": ("curves.json", "20,000", lambda: curves(20_001)),
    "Curves of 2.1 million points": (
        "curves.json",
        "values",
        lambda: curves(10_000, 0).replace("[]", str([[1.5, 2.5]] * 210)),
    ),
    "Curves in 65 MB": ("curves.json", "64 MB", lambda: b" " * 65 * 2**20),
    "Curves nested a million deep": ("curves.json", "nested", lambda: "[" * 10**6),
    "Segments: 50,001": ("segments.json", "50,000", lambda: segments(50_001)),
    "Weights in 2 MB": ("weights.json", "1 MB", lambda: b" " * 2**21),
    "Display profile in 2 MB": ("display.json", "1 MB", lambda: b" " * 2**21),
    "Table of 100,001 rows": ("table.csv", "rows", lambda: table(100_001)),
    "Table of 60 million empty lines": ("table.csv", "lines", lambda: table(1) + "\n" * 60_000_000),
    "Table of 60 million empty cells": ("table.csv", "cells", lambda: table(1) + "," * 60_000_000),
    "SVG of 200,001 elements": ("drawing.svg", "elements", lambda: svg(LINE * 200_000)),
    "SVG whose <use> gives 10⁹ elements": ("drawing.svg", "elements", lambda: svg(copies(9))),
    "SVG whose entities give 2 GB": ("drawing.svg", "entity", lambda: entities(9)),
    "SVG nested 100,000 deep": ("drawing.svg", "deep", lambda: svg("<g>" * 10**5 + "</g>" * 10**5)),
    "SVG with 21 MB of paths": ("drawing.svg", "20 MB", lambda: svg(f'<path d="M0 0{"l1 1" * 21 * 2**18}"/>')),
    "SVG whose curves give 6 million points": (
        "drawing.svg",
        "points",
        lambda: svg(f'<path d="M0 0{"c9e4 0 0 9e4 0 1" * 3000}"/>'),
    ),
    "SVG with 20 million dashes": ("drawing.svg", "dashes", lambda: svg(f'<g stroke-dasharray="1e-6">{LINE}</g>')),
    "SVG of 10,000 MP": ("drawing.svg", "megapixels", lambda: svg(LINE, side=100_000)),
    ".mat that unpacks to 300 MB": ("drawing.mat", "256 MB", lambda: mat_zeros(300 * 2**20)),
    ".mat that claims 2 x 10⁹ cells": ("drawing.mat", "cells", lambda: MAT_HEADER + mat_cells(2 * 10**9)),
    ".mat nested 500 deep": ("drawing.mat", "nested", lambda: MAT_HEADER + mat_nest(500)),
}

# What is counted; the file's name; a large but real count; and the content.
GROWING: dict[str, tuple[str, int, Callable[[int], str | bytes]]] = {
    "megapixels of a project": ("project.scf", 6, photo_project),
    "keypoints": ("scene.yml", 2000, scene),
    "curves": ("curves.json", 2000, curves),
    "segments": ("segments.json", 5000, segments),
    "rows": ("table.csv", 9999, table),
    "SVG elements": ("drawing.svg", 19_000, lambda count: svg(LINE * count)),
    "curves in one SVG path": (
        "drawing.svg",
        30_000,
        lambda count: svg(f'<path d="M9 9{"c1 2 3 2 4 0s-3-2-4 0" * (count // 2)}"/>'),
    ),
    "contours in a .mat": ("drawing.mat", 19_000, vecld),
}


def apart(work: Callable, *arguments: object):
    """In another process, because a command starts with the peak memory of the one that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def write(path: Path, content: str | bytes) -> None:
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def write_over(folder: Path, what: str) -> None:
    write(folder / OVER[what][0], OVER[what][2]())


def refusals(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    """From the start of the process to its end; the best of three."""
    write(folder / "photo.png", png(64))
    write(folder / "lines.json", segments(5))
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (int(options.cap * 2**30),) * 2)
    for what, (name, words, _) in OVER.items():
        apart(write_over, folder, what)
        command = [sys.executable, "-m", "scf_editor", *COMMANDS[Path(name).stem].replace("FILE", name).split()]
        times = []
        for _ in range(3):
            start = time.perf_counter()
            with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, preexec_fn=cap) as process:
                message, (_, status, usage) = process.stderr.read(), os.wait4(process.pid, 0)
            times.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(status) == 1 and message.count("\n") == 1 and name in message and words in message:
            yield Row(what, min(times), 1, "s", f"{megabytes(usage):.0f} MB")
        else:
            yield Row(what, float("inf"), 1, "s", f"not refused as it should be: {message[-200:]!r}")


def write_growing(folder: Path, what: str, factor: int) -> None:
    name, count, make = GROWING[what]
    write(folder / f"small-{name}", make(2))
    write(folder / name, make(count * factor))


def cost(folder: Path, name: str) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of the process."""
    from scf_editor.files import conditions, curves, drawings, projects, scenes, segments

    read = {
        "project": projects.read_project,
        "scene": scenes.read_scene,
        "curves": curves.read_curves,
        "segments": segments.read_segments,
        "table": conditions.read_conditions,
        "drawing": drawings.read_drawing,
    }[Path(name).stem]
    read(folder / f"small-{name}")
    start = time.process_time()
    read(folder / name)
    return time.process_time() - start, megabytes()


def growth(_: argparse.Namespace, folder: Path) -> Iterator[Row]:
    """Ten times the size should take about ten times as long."""
    for what, (name, count, _) in GROWING.items():
        costs = []
        for factor in (1, 10):
            apart(write_growing, folder, what, factor)
            costs.append(apart(cost, folder, name))
        note = "{:.3g} s and {:.0f} MB, then {:.3g} s and {:.0f} MB".format(*costs[0], *costs[1])
        yield Row(f"Reading {count:,}, then {10 * count:,} {what}", costs[1][0] / costs[0][0], 20, "x", note)


def main() -> int:
    parts = {part.__name__: part for part in (refusals, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--cap", type=float, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return int(not print_rows(row for name in options.only for row in parts[name](options, Path(folder))))


if __name__ == "__main__":
    sys.exit(main())

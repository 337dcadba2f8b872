"""MATLAB's files of versions 5 to 7: cells, structures, text and real numbers. Anything else reads as empty.

SciPy's reader trusts the sizes and types in a file, so a damaged one can crash it or exhaust the memory. It also
builds every field of every structure, where a drawing needs three.
"""

import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from scf_editor.errors import InputError

MAX_MAT_BYTES = 256 * 2**20
_MAX_PARTS, _MAX_CELLS = 1_000_000, 200_000
_DEEPEST = 100
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCTURE, _TEXT = 1, 2, 4
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16", 16: "utf-8", 17: "utf-16", 18: "utf-32"}
_DAMAGED = "this is not a MATLAB file, or it is damaged"


class MatFile:
    """A file's `variables`, each an array. Those of cells and structures hold objects."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(b"MATLAB 7.3"):
            raise InputError("MATLAB's version 7.3 files cannot be read; save it with the option -v7")
        if data[126:128] not in (b"IM", b"MI"):
            raise InputError(f"{_DAMAGED}; in Octave, save it with the option -v7" if data[:1] == b"#" else _DAMAGED)
        self._order, self._room, self._count = "<" if data[126:128] == b"IM" else ">", MAX_MAT_BYTES, 0
        parts = [
            self._unpacked(part) if part[0] == _COMPRESSED else part for part in self._parts(memoryview(data)[128:])
        ]
        self.variables = [self.array(content, 0) for kind, content in parts if kind == _MATRIX]

    def array(self, content: memoryview, depth: int) -> np.ndarray:
        if depth > _DEEPEST:
            raise InputError(f"its cells are nested more than the limit of {_DEEPEST} deep")
        try:
            return self._array(content, depth) if content else np.empty((0, 0))
        except InputError:
            raise
        except (ValueError, KeyError, IndexError, StopIteration, ArithmeticError):
            raise InputError(_DAMAGED) from None

    def _array(self, content: memoryview, depth: int) -> np.ndarray:
        parts = self._parts(content)
        flags = int(self._numbers(*next(parts))[0])
        if (kind := flags & 0x8FF) not in (_CELL, _STRUCTURE, _TEXT, *range(6, 16)):  # 0x800 marks complex numbers
            return np.empty((0, 0))
        shape, _name = self._numbers(*next(parts))[:32].astype(int).tolist(), next(parts)
        items: list[Any]
        if kind == _TEXT:
            form, text = next(parts)
            order = "" if form in (1, 2, 16) else "-le" if self._order == "<" else "-be"
            return np.array([str(text, _ENCODINGS[form] + order, "replace")])
        if kind == _CELL:
            if (count := math.prod(shape)) > _MAX_CELLS:
                raise InputError(f"a cell array is larger than the limit of {_MAX_CELLS:,} cells")
            self._spend(0, count)
            items = [self.array(item, depth + 1) for _, item in islice(parts, count + 1)]
        elif kind == _STRUCTURE:
            length, letters = int(self._numbers(*next(parts))[0]), next(parts)[1]
            self._spend(0, (math.prod(shape) + 1) * (len(letters) // length))
            names = [bytes(letters[i : i + length]).partition(b"\0")[0] for i in range(0, len(letters), length)]
            if not names:
                return np.empty((0, 0))
            fields = zip(*[(field for _, field in parts)] * len(names), strict=True)
            items = [
                Structure(self, dict(zip(names, values, strict=True)), depth + 1)
                for values in islice(fields, math.prod(shape) + 1)
            ]
        else:
            return self._numbers(*next(parts)).reshape(shape, order="F")
        return np.fromiter(items, object, len(items)).reshape(shape, order="F")

    def _numbers(self, kind: int, content: memoryview) -> np.ndarray:
        return np.frombuffer(content, self._order + _NUMBERS[kind])

    def _parts(self, content: memoryview) -> Iterator[tuple[int, memoryview]]:
        """The type and the bytes of each. One of up to four bytes shares a word with its size."""
        place = count = 0
        while place + 8 <= len(content):
            kind, size = struct.unpack_from(f"{self._order}II", content, place)
            if kind >> 16:
                kind, size, start, place = kind & 0xFFFF, min(kind >> 16, 4), place + 4, place + 8
            else:
                start, place = place + 8, place + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
            if not kind or start + size > len(content) or (count := count + 1) > _MAX_PARTS:
                raise InputError(_DAMAGED)
            yield kind, content[start : start + size]

    def _unpacked(self, part: tuple[int, memoryview]) -> tuple[int, memoryview]:
        """Its first word and the next state its type and its size."""
        try:
            kind, size = struct.unpack(f"{self._order}II", zlib.decompressobj().decompress(part[1][:4096], 8))
            self._spend(size, 1)
            content = (unpacker := zlib.decompressobj()).decompress(part[1], size + 16)
        except (zlib.error, struct.error):
            raise InputError(_DAMAGED) from None
        if not unpacker.eof:
            raise InputError(_DAMAGED)
        return kind, memoryview(content)[8:]

    def _spend(self, size: int, count: int) -> None:
        self._room, self._count = self._room - size, self._count + abs(count)
        if self._room < 0:
            raise InputError(f"the file unpacks to more than the limit of {MAX_MAT_BYTES // 2**20} MB")
        if self._count > _MAX_PARTS:
            raise InputError(f"the file holds more than the limit of {_MAX_PARTS:,} cells and fields")


class Structure:
    """Its fields are attributes, read when first asked for."""

    def __init__(self, file: MatFile, fields: Mapping[bytes, memoryview], depth: int) -> None:
        self._file, self._fields, self._depth = file, fields, depth

    def __contains__(self, name: str) -> bool:
        return name.encode() in self._fields

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in self:
            raise AttributeError(name)
        setattr(self, name, value := self._file.array(self._fields[name.encode()], self._depth))
        return value

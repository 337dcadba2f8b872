"""What Qt needs from a Linux system. Without it Qt aborts, with a message that names no package."""

import ctypes
import os
import sys

from scf_editor.errors import InputError

_QT = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def check_system() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    needed = _QT | (_X11 if platform == "xcb" else {})
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        raise InputError(
            f"the window needs system libraries; on Debian or Ubuntu: sudo apt install {' '.join(missing)}"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError("there is no display for the window; scf-editor --help lists the commands that need none")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True

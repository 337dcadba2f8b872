"""The cache of compiled kernels, across processes."""

import os
import subprocess
import sys

import pytest

HEAD = "from scf_editor.kernels import kernel\n"
SCRIPT = (
    "from scf_editor_outer import outer; from scf_editor.progress import COMPILING; print(outer(), COMPILING.is_set())"
)


@pytest.fixture
def call(tmp_path):
    """Runs a kernel that calls one in another file, and tells its result and whether it had to be compiled."""
    (tmp_path / "scf_editor_outer.py").write_text(
        f"{HEAD}from scf_editor_inner import inner\n@kernel\ndef outer(): return inner()"
    )

    def call(value, **environment):
        (tmp_path / "scf_editor_inner.py").write_text(f"{HEAD}@kernel\ndef inner(): return {value}")
        command = [sys.executable, "-Bc", SCRIPT]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment, text=True).strip()

    return call


def test_a_kernel_is_loaded_until_one_that_it_calls_changes(call):
    assert [call(1), call(1), call(22)] == ["1 True", "1 False", "22 True"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep the user's cache elsewhere")
def test_kernels_run_where_no_folder_can_be_written(call, tmp_path):
    (blocked := tmp_path / "__pycache__").touch()
    assert call(1, XDG_CACHE_HOME=str(blocked), HOME=str(blocked), NUMBA_CACHE_DIR="").startswith("1 ")
    assert not list(tmp_path.rglob("*.nbi"))

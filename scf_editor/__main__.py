import sys

from scf_editor.cli import program

sys.exit(program())

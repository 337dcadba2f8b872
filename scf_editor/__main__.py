import sys

from scf_editor.cli import main

sys.exit(main())

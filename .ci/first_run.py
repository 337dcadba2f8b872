"""A new user's first minute, for `install`: open each example, paint over the photo, fill, save."""

from importlib.util import find_spec
from pathlib import Path

from user import User

from scf_editor.files.images import read_picture, write_mask, write_picture
from scf_editor.gui.application import start
from scf_editor.gui.examples import EXAMPLES

assert not find_spec("torch")
application, window = start([])
user, failures = User(window), []
window.editor.failed.connect(failures.append)
user.focus()
assert not application.windowIcon().pixmap(32).isNull()
assert all(example.make().image.size for example in EXAMPLES)
user.push(EXAMPLES[0].title)
user.until(lambda: window.working and not window.warm_up.compiling and user.editor.idle, 600)
user.drag((100, 200), (160, 220))
photo, hole = user.document.original, user.document.masks["hole"]
write_picture(Path("photo.png"), photo)
write_mask(Path("photo.mask.png"), hole)
user.push("Fill")
user.wait()
user.answering(lambda: user.keys("Ctrl+E"), Path("by-window.png").absolute())
changed = (read_picture(Path("by-window.png")).pixels != photo.pixels).any(axis=2)
assert changed[hole].mean() > 0.9 and not changed[~hole].any() and not failures
user.quit()

import os

import platformdirs
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def own_journals(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_: tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture
def launch(qapp, tmp_path):
    """Opens windows that share a data folder, and returns a user at each."""
    from user import User

    from scf_editor.gui.window import Window

    users = []

    def launch():
        window = Window(tmp_path / "data")
        users.append(user := User(window))
        user.failures = []
        window.editor.failed.connect(user.failures.append)
        window.resize(1200, 800)
        window.show()
        user.focus()
        return user

    yield launch
    for user in users:
        user.quit()
        assert not [message for message in user.failures if "went wrong" in message]


@pytest.fixture
def user(launch):
    return launch()

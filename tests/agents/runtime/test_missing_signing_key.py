"""Without its key Keepword waits, as it does without its daemon."""

import pytest

from agents import tasks
from agents.runtime.turn import MAX_ATTEMPTS
from console.home import Home
from tests.servers.models import Say


@pytest.mark.parametrize(
    "spoil",
    [lambda path: None, lambda path: path.write_text("no key"), lambda path: path.mkdir()],
    ids=["missing", "garbled", "unreadable"],
)
def test_a_message_waits_until_the_key_is_restored(model, send, settings, tmp_path, spoil):
    model.script, turn, home = [Say("Hello.")], send("Hi"), settings.HOME
    settings.HOME = Home(tmp_path)
    (tmp_path / "keys").mkdir()
    spoil(settings.HOME.signing_key_file)

    for _ in range(MAX_ATTEMPTS + 1):
        tasks.answer(turn.conversation_id)
    settings.HOME = home
    tasks.answer(turn.conversation_id)

    assert turn.reply.text == "Hello."

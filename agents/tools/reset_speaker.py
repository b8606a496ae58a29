"""Resets a speaker. It has a name of its own, so that policy can treat speakers apart."""

from agents.base.messages import phrase
from agents.tools.reset_device import ResetDevice


class ResetSpeaker(ResetDevice):
    name = "reset_speaker"
    label = "Reset speakers"
    description = "Reset (restart) a customer's speaker remotely when they ask to."
    noun = phrase("speaker")
    may_wipe = False


TOOL = ResetSpeaker()

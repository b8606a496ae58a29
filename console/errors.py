"""The one kind of error that is meant for a person to read."""


class Refusal(Exception):
    """Something cannot be done as asked. The message names the cause and the next step."""

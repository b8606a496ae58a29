"""The errors that are meant for a person to read."""


class Refusal(Exception):
    """Something cannot be done as asked. The message names the cause and the next step."""


class Outage(Refusal):
    """A part of Keepword is down. Nothing was done, and the same request will work once it is back."""

"""Decides what an agent may do, as pure functions of its rules. No Django.

`rules.py` has the data, and `decisions.py` is where the gate asks. That draws on `visibility.py` for which
tools are offered, and on `commands/` for shell commands.
"""

"""What a visitor of the web chat meets. `agents/channels/web.py` is the operator's side of it."""

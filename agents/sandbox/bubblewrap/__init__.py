"""The embedded back end: bubblewrap sandboxes, which a small keeper process owns."""

"""The embedded back end: bubblewrap sandboxes, owned by a small supervisor process."""

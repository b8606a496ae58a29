"""An agent's Scenarios tab: the suite, the editor, and the runs with their results."""

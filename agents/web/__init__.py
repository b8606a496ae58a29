"""The web, for agents: searching it, downloading from it, and reading its pages."""

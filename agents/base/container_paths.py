"""Where the workspace and the skills lie inside an agent's container."""

WORKSPACE = "/workspace"
SKILLS_MOUNT = "/keepword"
"""Mounted read-only. Its one folder is replaced from outside, while the container runs."""
SKILLS = f"{SKILLS_MOUNT}/skills"

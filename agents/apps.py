"""Registers what this app ends when a member loses access."""

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.offboarding import end_access
        from console.members import OFFBOARDING

        OFFBOARDING.append(end_access)

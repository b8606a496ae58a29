"""Registers what this app does when a member loses access, and when a source changes."""

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.ops.offboarding import end_access
        from agents.store.stock import follow_version
        from console.members import OFFBOARDING
        from knowledge.pipeline.publishing import PUBLISH_HOOKS

        OFFBOARDING.append(end_access)
        PUBLISH_HOOKS.append(follow_version)

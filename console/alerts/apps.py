"""Registers the ways in which events are sent, and has new problems raise them."""

from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "console.alerts"

    def ready(self) -> None:
        from console.alerts.events import record_problem
        from console.alerts.outbox import WAYS
        from console.alerts.ways import all_ways
        from console.alerts.webhooks import end_access
        from console.members import OFFBOARDING
        from console.problems import NEW_PROBLEM_HOOKS

        NEW_PROBLEM_HOOKS.append(record_problem)
        OFFBOARDING.append(end_access)
        WAYS.update(all_ways())

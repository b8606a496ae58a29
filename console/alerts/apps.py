"""Registers the ways in which events are sent."""

from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "console.alerts"

    def ready(self) -> None:
        from console.alerts.outbox import WAYS
        from console.alerts.ways import all_ways

        WAYS.update(all_ways())

"""Connects configuration changes to their receipts."""

from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from audit.ledger import record_change
        from console.changes import changed

        changed.connect(record_change)

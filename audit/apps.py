"""Registers audit with the console: it records configuration changes, and checks the signing key."""

from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from audit.ledger import record_change
        from audit.signer.keyring import agree_on_signing_key
        from console.changes import changed
        from console.startup import SIGNING_KEY_CHECKS

        changed.connect(record_change)
        SIGNING_KEY_CHECKS.append(agree_on_signing_key)

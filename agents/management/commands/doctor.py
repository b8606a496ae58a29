import os
import sys
import threading
from typing import Any

from agents.ops import doctor
from console.commands import PlainCommand

MARKS = {"good": "ok", "warn": "warn", "bad": "FAIL"}
INDENT = " " * 29


class Command(PlainCommand):
    help = "Try the database, broker, sandbox, model, embedder and signer. Exits 1 if one fails."

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for found in doctor.run_checks():
            facts = "; ".join(f"{name}: {value}" for name, value in found.facts.items())
            lines = [f"{MARKS.get(found.tone, '?'):<6}{found.name:<23}{found.state}"]
            lines += [INDENT + each for each in (facts, found.advice) if each]
            self.say(doctor.redact_secrets("\n".join(lines)))
            failed += [found.name] if found.tone == "bad" else []
        self.say(f"\nTo mend: {', '.join(failed)}." if failed else "\nNothing failed.")
        if failed and threading.active_count() > 1:  # A normal exit would wait for a check that hangs.
            os._exit(1)
        sys.exit(1 if failed else 0)

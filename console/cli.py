"""The `keepword` command."""

import os
import signal
import sys

from console.errors import Refusal


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    try:
        if sys.argv[1:3] == ["receipts", "verify"]:  # It needs no settings, and no home.
            from audit.protocol import command

            command.main(sys.argv[3:])
        else:
            from django.core.management import execute_from_command_line

            execute_from_command_line(["keepword", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Refusal as refusal:  # From the settings, before any command can run.
        sys.exit(str(refusal))
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)

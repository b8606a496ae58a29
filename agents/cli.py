"""The `keepword` command.

It lives in the top app because it knows every app's commands. Help, the version and `receipts verify` are
answered without loading Django, which is why the commands are listed by hand.
"""

import sys

from console.cli import exit_cleanly, run_command, version

GROUPS = {
    "Run it": {
        "up": "Run all of Keepword on this machine",
        "doctor": "Check each part, and say how to mend what fails",
        "backup": "Write the database, keys and workspaces to one file",
        "restore": "Fill an empty home from such a file",
    },
    "Work with shops": {
        "knowledge": "Preview, import and search a shop's catalogue or FAQ",
        "skills": "Install, import and list agents' skills",
        "policy": "Check tools and commands against a policy",
        "scenarios": "Rehearse conversations on a throwaway copy of a shop",
        "guard": "Check replies against the calls that were really made",
        "receipts": "Export, seal and verify receipt chains, and manage their key",
        "customers": "Erase a customer, leaving every chain valid",
        "apikey": "Create an API key",
        "password": "Help someone who has lost their password",
    },
    "Run one part, as `up` does for you": {
        "migrate": "Create or update the tables",
        "firstrun": "Create the demo shop, and print its sign-ins",
        "web": "The web server",
        "worker": "A worker for one queue",
        "scheduler": "The scheduler",
        "channels": "The connections to chat channels",
    },
    "On servers of your own": {
        "setup": "Ready your PostgreSQL: its tables, rights and first admin",
        "signer": "The daemon that keeps the signing key from the workers",
    },
}
FOOTER = """\
`keepword COMMAND --help` explains one, and `keepword help --all` lists Django's too.
Settings are KEEPWORD_* variables. KEEPWORD_HOME is the folder that holds the data."""


@exit_cleanly()
def main() -> None:
    match sys.argv[1:]:
        case [] | ["help"] | ["--help" | "-h", *_] | ["help", "--help" | "-h"]:
            print(usage(), flush=True)
        case ["--version" | "version", *_]:
            print(f"keepword {version()}")
        case ["receipts", "verify", *rest]:  # It needs no settings, and no home.
            from audit.protocol import command

            command.main(rest)
        case arguments:
            run_command(arguments)


def usage() -> str:
    groups = (
        "\n".join([f"{title}:", *(f"  {name:<11}{line}" for name, line in group.items())])
        for title, group in GROUPS.items()
    )
    return "\n\n".join(["Usage: keepword COMMAND [OPTIONS]", *groups, FOOTER])

"""What `keepword --help` prints. It is a table, since finding the commands would mean loading every app."""

from importlib import metadata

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
COMMANDS = [name for group in GROUPS.values() for name in group]
MORE = """\
`keepword COMMAND --help` explains one, and `keepword help --all` lists Django's too.
Settings are KEEPWORD_* variables. KEEPWORD_HOME is the folder that holds the data."""


def usage() -> str:
    groups = (
        "\n".join([f"{title}:", *(f"  {name:<11}{line}" for name, line in group.items())])
        for title, group in GROUPS.items()
    )
    return "\n\n".join(["Usage: keepword COMMAND [OPTIONS]", *groups, MORE])


def version() -> str:
    try:
        return metadata.version("keepword")
    except metadata.PackageNotFoundError:  # manage.py, in a checkout that was never installed.
        return "unknown"

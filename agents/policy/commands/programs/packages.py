"""Package managers. Reading, and running the project's own scripts, are allowed; the rest asks first."""

from agents.policy.commands.effects import CHANGES, INSTALLS, REMOTE, Analyser
from agents.policy.commands.usage import PLAIN, TEXT, Usage

_INSTALLS = Usage(risk=INSTALLS)
_FETCH_AND_RUN = Usage(
    text="-p --package --from --with",
    run="-c --call",
    flags="-y -q --yes --quiet --no --no-install",
    risk=INSTALLS,
    unless="-v",
    operands="package",
)
_SETTINGS = Usage(subcommands={"get list ls debug dir info": TEXT, "*": Usage(risk=CHANGES)})
_NODE_COMMANDS: dict[str, Analyser] = {
    "ls list ll la view v info show search find outdated explain why fund help root prefix bin whoami ping "
    "query diff doctor": PLAIN,
    "run run-script test t tst start": Usage(run="--script-shell", code="--node-options"),
    "audit": Usage(
        text="--audit-level --omit", flags="--json", subcommands={"signatures": PLAIN, "*": _INSTALLS}
    ),
    "version": Usage(subcommands={"*": Usage(risk=CHANGES)}),
    "config c pkg cache": _SETTINGS,
    "get": TEXT,
    "exec x dlx": _FETCH_AND_RUN,
    "publish unpublish deprecate owner access dist-tag token login adduser logout": Usage(risk=REMOTE),
    "*": _INSTALLS,
}
_NODE_FLAGS = "-g -s -q -v -h --global --silent --quiet --json --no-*"
PIP = Usage(
    flags="-q -v -V -h --quiet --verbose --isolated --no-* --disable-pip-version-check",
    subcommands={
        "list show freeze check search index inspect help debug hash": Usage(write="--log"),
        "config cache": _SETTINGS,
        "*": _INSTALLS,
    },
)

PROGRAMS: dict[str, Analyser] = {
    "npm pnpm": Usage(
        text="-w --workspace --loglevel --registry",
        read="-C --prefix",
        flags=_NODE_FLAGS,
        subcommands=_NODE_COMMANDS,
    ),
    "yarn": Usage(flags=_NODE_FLAGS, risk=INSTALLS, unless="-v", subcommands=_NODE_COMMANDS),
    "npx pnpx bunx uvx": _FETCH_AND_RUN,
    "pip pip3": PIP,
    "uv pipx poetry pipenv conda mamba micromamba bundle": Usage(
        subcommands={"pip": PIP, "run": _FETCH_AND_RUN, "list show info search tree": PLAIN, "*": _INSTALLS}
    ),
    "apt apt-get apt-cache aptitude dnf yum apk zypper brew snap flatpak gem composer": Usage(
        flags="-y -q",
        subcommands={"list show search info policy depends outdated": TEXT, "*": _INSTALLS},
    ),
    "cargo go": Usage(
        subcommands={"build check test run vet list tree version doc search": PLAIN, "*": _INSTALLS}
    ),
    "dpkg": Usage(risk=INSTALLS, unless="-l -L -s -S --list --listfiles --status --search"),
    "rpm pacman": Usage(risk=INSTALLS, unless="-Q --query"),
    "cpan easy_install corepack": _INSTALLS,
}

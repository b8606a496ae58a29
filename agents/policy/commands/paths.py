"""Where a path leads, judged from its text alone."""

import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from agents.base.container_paths import SKILLS, WORKSPACE

BIN_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
STREAM = re.compile(r"/dev/(null|stdin|stdout|stderr|fd/[012])")

_SYSTEM_FOLDERS = (
    *BIN_FOLDERS,
    *("/", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/root", "/run"),
    *("/srv", "/sys", "/usr", "/usr/lib", "/usr/local", "/usr/share", "/var", "/var/lib"),
)
_SYSTEM_NAMES = [folder.rstrip("/").split("/") for folder in _SYSTEM_FOLDERS]
_LONGEST_PATTERN = 400  # Longer than any live wildcard; fnmatch is slow on long text.
_DEVICE = re.compile(
    r"/dev/(?!(null|zero|full|u?random|tty|std(in|out|err)|(fd|pts|shm)/.*)\Z).+|/proc/sysrq-trigger",
    re.DOTALL,
)
_HOME = re.compile(r"~([\w+-]*)(?=/|\Z)")
_OWN_ROOT = re.compile(r"\A/proc/[^/]+/root(?=/|\Z)")
_FILE_URL = re.compile(r"(?:git\+)?file:(?://[^/]*)?(.*)", re.IGNORECASE | re.DOTALL)


def named_in(argument: str) -> set[str]:
    """The paths that a program might find in an argument: `x`, `key=x`, `@x` or `file://x`."""
    value = re.sub(r"\A([\w.-]+=)?@?", "", argument)
    url = _FILE_URL.match(value)
    return {argument, unquote(url[1]) if url else value}


def expand_home(path: str) -> str:
    if home := _HOME.match(path):
        return ("/root" if home[1] == "root" else f"/home/{home[1] or 'agent'}") + path[home.end() :]
    return path


def resolve(path: str, folder: str) -> str:
    # normpath keeps two leading slashes.
    absolute = "/" + posixpath.normpath(posixpath.join(folder, expand_home(path))).lstrip("/")
    return _OWN_ROOT.sub("", absolute) or "/"


def is_in_workspace(absolute: str) -> bool:
    return f"{absolute}/".startswith(f"{WORKSPACE}/") or bool(STREAM.fullmatch(absolute))


def is_in_skills(absolute: str) -> bool:
    return f"{absolute}/".startswith(f"{SKILLS}/")


def is_device(absolute: str) -> bool:
    return bool(_DEVICE.fullmatch(absolute))


def is_system_folder(absolute: str) -> bool:
    """Also true of a wildcard that matches one, or everything in one."""
    names = absolute.rstrip("/").split("/")
    while len(names) > 1 and re.fullmatch(r"[*?]+|\.\[!\.\]\*", names[-1]):
        names.pop()
    return len(absolute) <= _LONGEST_PATTERN and any(
        len(system) == len(names) and all(map(fnmatchcase, system, names)) for system in _SYSTEM_NAMES
    )

"""Works out where a path leads from its text alone, without looking at any file system."""

import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from agents.base.container_paths import SKILLS, WORKSPACE

BIN_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin")
STREAM = re.compile(r"/dev/(null|stdin|stdout|stderr|fd/[012])")
DEVICE = re.compile(
    r"/dev/(?!(null|zero|full|u?random|tty|std(in|out|err)|(fd|pts|shm)/.*)\Z).+|/proc/sysrq-trigger",
    re.DOTALL,
)

_SYSTEM_FOLDERS = (
    *BIN_FOLDERS,
    *("/", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/root", "/run"),
    *("/srv", "/sys", "/usr", "/usr/lib", "/usr/local", "/usr/share", "/var", "/var/lib"),
)
_SYSTEM_NAMES = [folder.rstrip("/").split("/") for folder in _SYSTEM_FOLDERS]
_LONGEST_PATTERN = 400  # Longer than any wildcard that `words.py` accepts; fnmatch is slow on long text.
_HOME = re.compile(r"~([\w+-]*)(?=/|\Z)")
_PROC_ROOT = re.compile(r"\A/proc/[^/]+/root(?=/|\Z)")
_FILE_URL = re.compile(r"(?:git\+)?file:(?://[^/]*)?(.*)", re.IGNORECASE | re.DOTALL)


def paths_in(argument: str) -> set[str]:
    """Return the paths that a program might read from an argument: `x`, `key=x`, `@x` or `file://x`."""
    value = re.sub(r"\A([\w.-]+=)?@?", "", argument)
    url = _FILE_URL.match(value)
    return {argument, unquote(url[1]) if url else value}


def expand_home(path: str) -> str:
    if home := _HOME.match(path):
        return ("/root" if home[1] == "root" else f"/home/{home[1] or 'agent'}") + path[home.end() :]
    return path


def resolve(path: str, folder: str) -> str:
    """Return the absolute, normalised form of a path that is used from `folder`."""
    # normpath keeps two leading slashes.
    absolute = "/" + posixpath.normpath(posixpath.join(folder, expand_home(path))).lstrip("/")
    return _PROC_ROOT.sub("", absolute) or "/"


def is_in_workspace(absolute: str) -> bool:
    """Whether a path is inside the workspace, or is a standard stream such as /dev/null."""
    return f"{absolute}/".startswith(f"{WORKSPACE}/") or bool(STREAM.fullmatch(absolute))


def is_in_skills(absolute: str) -> bool:
    return f"{absolute}/".startswith(f"{SKILLS}/")


def is_system_folder(absolute: str) -> bool:
    """Whether a path is a system folder, or a wildcard that matches one or everything in one."""
    names = absolute.rstrip("/").split("/")
    while len(names) > 1 and re.fullmatch(r"[*?]+|\.\[!\.\]\*", names[-1]):
        names.pop()
    return len(absolute) <= _LONGEST_PATTERN and any(
        len(system) == len(names) and all(map(fnmatchcase, system, names)) for system in _SYSTEM_NAMES
    )

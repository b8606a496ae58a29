"""One running bubblewrap sandbox."""

import json
import os
import re
import resource
import select
import shutil
import socket
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from agents.base.container_paths import SKILLS_MOUNT, WORKSPACE
from agents.sandbox import guest
from agents.sandbox.base import ENVIRONMENT, USER_ID, ContainerSpec, EnforcedLimits, Reading, Unavailable
from agents.sandbox.bubblewrap import mounts
from agents.sandbox.bubblewrap.backend import sandbox_socket
from agents.sandbox.bubblewrap.cgroups import Cgroups
from console.home import Home
from console.text import N_

START_SECONDS = 20
STOP_SECONDS = 5
NICENESS = 5
# Started by root, bubblewrap would otherwise keep its capabilities.
ISOLATION = (
    f"--unshare-all --unshare-user --disable-userns --cap-drop ALL --uid {USER_ID} --gid {USER_ID} "
    f"--hostname agent --as-pid-1 --new-session --die-with-parent --chdir {WORKSPACE}"
)
STOPPED_BY_APPARMOR = re.compile(r"setting up uid map: Permission denied|Failed RTM_NEW(ADDR|LINK)")
APPARMOR_ADVICE = N_(
    "On Ubuntu 24.04 and later, AppArmor denies them to a bubblewrap without a profile. Run "
    "`sudo apt install bubblewrap apparmor-profiles`, and on 24.04 also "
    "`sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`. Keepword then uses that one."
)
ADVICE = N_("It needs user namespaces: allow them, or name a Docker or Podman host in KEEPWORD_DOCKER_URL.")


class Sandbox:
    def __init__(self, home: Home, programs: Path, spec: ContainerSpec) -> None:
        self._socket = sandbox_socket(home, spec.name)
        # Try the system's bwrap first, since a security policy may allow namespaces only to that one.
        for bwrap in filter(None, [shutil.which("bwrap"), str(programs / "bin" / "bwrap")]):
            self._cgroups = Cgroups(home, spec.name, spec.limits)
            self.enforced, limits = _plan_limits(spec, self._cgroups)
            self._process = self._launch(bwrap, home, programs, spec, limits)
            assert self._process.stdout
            with self._process.stdout as output:
                line = output.readline() if select.select([output], [], [], START_SECONDS)[0] else "it hung"
            if line == "ready\n":
                return
            self.stop()
        advice = f"{ADVICE} {APPARMOR_ADVICE}" if STOPPED_BY_APPARMOR.search(line) else ADVICE
        raise Unavailable(
            f"bubblewrap cannot start a sandbox here ({line.strip().rstrip('.')[:300]}). {advice}"
        )

    def reading(self, children: Mapping[int, list[psutil.Process]]) -> Reading | None:
        """Measure the sandbox's processes, or return None if it has died. `children` is by parent pid."""
        if self._process.poll() is not None:
            return None
        inside = [*children.get(self._process.pid, ())]
        cpu, private, shared, processes = 0.0, 0, 0, 0
        for process in inside:
            inside += children.get(process.pid, ())
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])  # Its own, and that of the children it has reaped.
                memory = process.memory_info()
                private += memory.rss - memory.shared
                shared = max(shared, memory.shared)  # Mostly the same libraries, so it is counted once.
                processes += 1
        return Reading(cpu, private + shared, processes)

    def stop(self) -> None:
        """Kill the sandbox's init process, which ends all the others, and wait for bubblewrap to exit."""
        if self._process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                for first in psutil.Process(self._process.pid).children():
                    first.kill()
                self._process.wait(STOP_SECONDS)
            self._process.kill()
            self._process.wait()
        self._socket.unlink(missing_ok=True)
        self._cgroups.remove()

    def _launch(
        self, bwrap: str, home: Home, programs: Path, spec: ContainerSpec, limits: dict[str, int]
    ) -> subprocess.Popen[str]:
        workspace = home.workspaces / spec.name if spec.persistent else None
        options = [*mounts.mount_options(home, programs, workspace, spec.network)]
        if workspace:
            home.skill_copies.mkdir(mode=0o700, exist_ok=True)
            (home.skill_copies / spec.name).mkdir(exist_ok=True)
            options.append(("--ro-bind", home.skill_copies / spec.name, SKILLS_MOUNT))
            home.workspaces.mkdir(mode=0o700, exist_ok=True)
            workspace.mkdir(exist_ok=True)
            workspace.chmod(0o700)  # A command may have removed its permissions.
        self._socket.unlink(missing_ok=True)
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(str(self._socket), family=socket.AF_UNIX))
            passed = [listener.fileno()]
            for path, text in mounts.FILES.items():
                passed.append(os.memfd_create("file"))
                stack.callback(os.close, passed[-1])
                os.pwrite(passed[-1], text.encode(), 0)
                options.append(("--ro-bind-data", passed[-1], path))
            options += [("--remount-ro", "/dev"), ("--remount-ro", "/"), ("--share-net",) * spec.network]
            init_arguments = json.dumps({"listener": passed[0], "loader": guest.LOADER, "limits": limits})
            words = [str(word) for option in options for word in option]
            return subprocess.Popen(
                [bwrap, *ISOLATION.split(), *words, "--", *guest.INIT, init_arguments],
                env=ENVIRONMENT | mounts.ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                pass_fds=passed,
                preexec_fn=self._prepare_child,
            )

    def _prepare_child(self) -> None:
        os.nice(NICENESS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self._cgroups.enter()


def _plan_limits(spec: ContainerSpec, cgroups: Cgroups) -> tuple[EnforcedLimits, dict[str, int]]:
    """Return the limits that will be enforced, and the rlimits to set where no control group applies."""
    limits, groups, rlimits = spec.limits, cgroups.enforced_groups, {}
    if "memory" not in groups:
        rlimits["RLIMIT_DATA"] = limits.memory_mb * 2**20  # Node cannot start under RLIMIT_AS.
    if "pids" not in groups and os.getuid():  # RLIMIT_NPROC does not apply to root.
        rlimits["RLIMIT_NPROC"] = limits.processes
    size = f"{limits.memory_mb:,}"
    enforced = EnforcedLimits(
        cpu=f"{limits.cpus:g} CPU" if "cpu" in groups else None,
        memory=N_(f"{size} MB in all" if "memory" in groups else f"{size} MB for each process"),
        processes=f"{limits.processes:,}" if "pids" in groups or "RLIMIT_NPROC" in rlimits else None,
    )
    return enforced, rlimits

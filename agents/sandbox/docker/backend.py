"""The Docker back end. It touches only this installation's containers, since the engine may be shared."""

import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from docker.errors import APIError, NotFound
from docker.types import Mount

from agents.base.container_paths import SKILLS_MOUNT, WORKSPACE
from agents.sandbox import base, guest, requests
from agents.sandbox.base import USER_ID, ContainerSpec, EnforcedLimits, NotRunning, Reading, Unavailable
from agents.sandbox.docker import archives, engine, host_config
from agents.sandbox.docker.engine import ENGINE_SECONDS, Client, Engine
from agents.sandbox.workspace_archive import ArchiveEntry, OnSkip
from console.text import N_

OWNER_LABEL, EXPIRES = "keepword.installation", "keepword.expires"
TEMPORARY_SECONDS = 300
COPYING_SECONDS = 24 * 3600
READING_SECONDS = 5
READERS = 32
DEFAULT_PATH = "PATH=/usr/local/bin:/usr/bin:/bin"
IMAGE_ADVICE = N_("Build Keepword's own from deploy/agent, or name another in KEEPWORD_DOCKER_IMAGE.")


class Docker(base.Backend):
    label = "Docker API"
    network_reaches = N_(
        "everything that the engine's host does: the internet, your private network, any cloud metadata "
        "address, other containers on the default bridge, and programs on that host, unless they listen on "
        "loopback only"
    )

    def __init__(self, engine: Engine, image: str, installation: UUID) -> None:
        self._engine, self._image, self._owner = engine, image, installation.hex

    def start(self, spec: ContainerSpec) -> EnforcedLimits:
        self.stop(spec.name)
        with self._engine.client() as client:
            self._check_image(client)
            self._find(client, spec.name)
            self._remove_expired(client)
            if spec.persistent:
                self._prepare_volumes(client, spec.name)
            options = host_config.host_options(spec, self._volume_name(spec.name))
            created = self._create(client, options, spec.name, None if spec.persistent else TEMPORARY_SECONDS)
            try:
                return self._launch(client, created, spec)
            except BaseException:
                _remove(client, created)
                raise

    def stop(self, name: str) -> None:
        with self._engine.client() as client:
            if found := self._list(client).get(name):
                _remove(client, found["Id"])

    def discard(self, name: str) -> None:
        self.stop(name)
        with self._engine.client() as client:
            for mount in host_config.mounts(self._volume_name(name)):
                with suppress(NotFound):
                    client.remove_volume(mount["Source"])

    def read_workspace(self, name: str, on_skip: OnSkip) -> Iterator[ArchiveEntry]:
        mount = host_config.workspace_mount(self._volume_name(name))
        with self._engine.client() as client:
            try:
                client.inspect_volume(mount["Source"])
            except NotFound:
                return
            self._check_image(client)
            with self._volume_container(client, mount, COPYING_SECONDS) as container:
                yield from archives.read_workspace(client.get_archive(container, WORKSPACE)[0], on_skip)

    def write_workspace(self, name: str, entries: Iterable[ArchiveEntry]) -> None:
        mount = host_config.workspace_mount(self._volume_name(name))
        with self._engine.client() as client:
            self._check_image(client)
            self._prepare_volumes(client, name)
            with self._volume_container(client, mount, COPYING_SECONDS) as container:
                client.put_archive(container, WORKSPACE, archives.workspace_tar(entries))

    def write_skills(self, name: str, files: Iterable[base.File]) -> None:
        mount = host_config.skills_mount(self._volume_name(name), read_only=False)
        archive = archives.skills_tar(files)
        with self._engine.client() as client:
            self._unpack(client, mount, SKILLS_MOUNT, archive)

    def readings(self, names: Iterable[str]) -> dict[str, Reading]:
        with self._engine.client(READING_SECONDS) as client:
            ours = self._list(client)
        running = {name: ours[name]["Id"] for name in names if ours.get(name, {}).get("State") == "running"}
        with ThreadPoolExecutor(READERS) as readers:  # Older Docker takes up to a second for each.
            found = zip(running, readers.map(self._reading, running.values()), strict=True)
            return {name: reading for name, reading in found if reading}

    def exchange(self, name: str, request: bytes, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        with self._engine.client(min(math.ceil(timeout), ENGINE_SECONDS)) as client:
            try:
                attached = self._attach(client, name)
            except APIError:
                self._require_running(client, name)  # Raises NotRunning if it died meanwhile.
                raise
            return engine.exchange(attached, request, deadline)

    def _attach(self, client: Client, name: str) -> object:
        """Start the loader in a container. Of the image's environment, it keeps only PATH."""
        found = self._require_running(client, name)
        path = next((each for each in found["Config"]["Env"] or () if each.startswith("PATH=")), DEFAULT_PATH)
        command = ["env", "-i", path, *map("=".join, base.ENVIRONMENT.items()), *guest.LOADER]
        process = client.exec_create(found["Id"], command, stdin=True, workdir=WORKSPACE)
        return client.exec_start(process["Id"], socket=True)

    def _require_running(self, client: Client, name: str) -> dict[str, Any]:
        found = self._find(client, name)
        if not found or found["State"]["Status"] != "running":
            raise NotRunning("The container is not running.")
        return found

    def _find(self, client: Client, name: str) -> dict[str, Any] | None:
        """Inspect a container, or return None if there is none. Refuses another installation's.

        Callers go on by its id, since the name could pass to another container.
        """
        try:
            found: dict[str, Any] = client.inspect_container(name)
        except NotFound:
            return None
        if (found["Config"]["Labels"] or {}).get(OWNER_LABEL) != self._owner:
            raise Unavailable(
                f"The engine has a container named {name} that is not this installation's, so it is left "
                "alone. Rename or remove it, or give this installation an engine of its own."
            )
        return found

    def _list(self, client: Client) -> dict[str, dict[str, Any]]:
        listed = client.containers(all=True, filters={"label": f"{OWNER_LABEL}={self._owner}"})
        return {name.removeprefix("/"): each for each in listed for name in each["Names"] or ()}

    def _reading(self, container: str) -> Reading | None:
        with self._engine.client(READING_SECONDS) as client:
            try:
                stats: Any = client.stats(container, stream=False, one_shot=True)
            except (APIError, ValueError):  # Podman sends an empty answer for one that has just died.
                with suppress(NotFound):
                    if client.inspect_container(container)["State"]["Running"]:
                        raise Unavailable("The container engine cannot measure its containers.") from None
                return None
        memory = stats.get("memory_stats", {})
        kinds = memory.get("stats", {})
        cached = kinds.get("total_inactive_file", kinds.get("inactive_file", 0))
        return Reading(
            cpu_seconds=stats["cpu_stats"]["cpu_usage"]["total_usage"] / 1e9,
            memory=max(0, memory.get("usage", 0) - cached),
            processes=stats.get("pids_stats", {}).get("current", 1),
        )

    def _check_image(self, client: Client) -> None:
        try:
            client.inspect_image(self._image)  # type: ignore[no-untyped-call]
        except NotFound:
            raise Unavailable(
                f"The container engine has no image named {self._image}. {IMAGE_ADVICE}"
            ) from None

    def _remove_expired(self, client: Client) -> None:
        """Remove the temporary containers that a crashed process left behind."""
        for each in self._list(client).values():
            if float(each["Labels"].get(EXPIRES, "inf")) < time.time():
                with suppress(APIError):  # Another process is removing it.
                    _remove(client, each["Id"])

    def _volume_name(self, name: str) -> str:
        return f"keepword-{self._owner}-{name}"

    def _prepare_volumes(self, client: Client, name: str) -> None:
        """Create a container's volumes, and give the workspace, which root owns at first, to the agent."""
        workspace, skills = host_config.mounts(self._volume_name(name))
        for mount in (workspace, skills):
            client.create_volume(mount["Source"], labels={OWNER_LABEL: self._owner})
        self._unpack(client, workspace, "/", archives.empty_workspace_tar())

    def _unpack(self, client: Client, mount: Mount, folder: str, archive: bytes) -> None:
        with self._volume_container(client, mount, TEMPORARY_SECONDS) as container:
            client.put_archive(container, folder, archive)

    @contextmanager
    def _volume_container(self, client: Client, mount: Mount, seconds: int) -> Iterator[str]:
        """Create a temporary container that never runs, to copy files to or from a volume."""
        container = self._create(client, {"mounts": [mount], "network_mode": "none"}, None, seconds)
        try:
            yield container
        finally:
            _remove(client, container)

    def _create(self, client: Client, options: dict[str, Any], name: str | None, seconds: int | None) -> str:
        expiry = {EXPIRES: str(int(time.time() + seconds))} if seconds else {}
        created = client.create_container(
            self._image,
            name=name,
            entrypoint=guest.INIT[:1],
            command=guest.INIT[1:],
            user=f"{USER_ID}:{USER_ID}",
            hostname="agent",
            working_dir="/",
            labels={OWNER_LABEL: self._owner, **expiry},
            stop_signal="SIGKILL",
            host_config=client.create_host_config(**options),
        )
        return str(created["Id"])

    def _launch(self, client: Client, container: str, spec: ContainerSpec) -> EnforcedLimits:
        """Start a new container, send it its first request, and return the limits that are enforced on it."""
        try:
            client.start(container)
            return requests.send(self, spec.name, host_config.Prepare()).enforced(spec.limits)
        except requests.RequestFailed as error:
            raise Unavailable(
                f"User {USER_ID} cannot take over {WORKSPACE} ({str(error).rstrip('.')}). Remove that folder "
                f"from the image, or make that user the owner of the volume {self._volume_name(spec.name)}."
            ) from None
        except (APIError, NotRunning, base.NoAnswer) as error:
            if isinstance(error, APIError) and "python3" not in str(error.explanation):
                raise
            raise Unavailable(
                f"The image {self._image} does not run Keepword's tools, which need python3 (3.9 or later) "
                f"and env on its PATH. {IMAGE_ADVICE}"
            ) from error


def _remove(client: Client, container: str) -> None:
    with suppress(NotFound):
        client.remove_container(container, force=True, v=True)  # A named volume stays.

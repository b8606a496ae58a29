"""A container engine for the tests alone, and an image made from this machine's programs."""

import hashlib
import os
import re
import select
import shutil
import socket
import ssl
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Thread
from uuid import uuid4

import pytest

from agents.sandbox import backends
from agents.sandbox.base import Unavailable
from agents.sandbox.docker.engine import Engine
from console.home import cache_folder
from console.models import Installation
from tests.stack import eventually

IMAGE = "keepword-test"
INSTALLATION = uuid4()
SYSTEM_PATH = "/usr/bin"
UNUSED = (
    r"/(test|config-.*|\w+-packages|lib2to3|idlelib|pydoc_data|ensurepip|distutils|unittest|asyncio|email|xml)/"
    r"|\.opt-|/(_ssl|_hashlib|_dbm|_sqlite3|nis|_test\w+|_codecs_\w+)\."
)
PROGRAMS = ["python3", "sh", "env", "cat", "date", "echo", "sleep", "tmux"]
# Its bridge and mounts stay in namespaces of its own, and whatever it starts ends with it.
PRIVATELY = "setpriv --pdeathsig KILL unshare --net --pid --mount-proc --kill-child"
DOCKERD = (
    "dockerd --host unix://{0}/socket --config-file {0}/daemon.json --data-root {0}/data --exec-root {0}/run "
    "--pidfile {0}/pid --iptables=false --ip6tables=false --exec-opt native.cgroupdriver=cgroupfs"
)
PODMAN = (
    "podman --root {0}/data --runroot {0}/run --tmpdir {0}/tmp --network-config-dir {0}/networks "
    "--runtime runc --cgroup-manager cgroupfs --events-backend none system service --time 0 unix://{0}/socket"
)
# Neither engine's files under /run, /var/lib and /etc can all be moved by an option.
SCRIPT = """
for folder in /run /var/lib /etc/docker; do [ ! -d $folder ] || mount -t tmpfs tmpfs $folder; done
{} &
wait
"""


@contextmanager
def running_engine():
    """Runs a private container engine: Docker where it is installed, and otherwise Podman."""
    command = DOCKERD if shutil.which("dockerd") else PODMAN
    if os.geteuid() or not shutil.which(command.split()[0]):
        pytest.skip("A container engine needs root, and Docker or Podman.")
    with tempfile.TemporaryDirectory(prefix="keepword-engine-") as folder:
        Path(folder, "daemon.json").write_text("{}")
        # Podman's default limits are more than some machines allow.
        Path(folder, "podman.conf").write_text(
            '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]'
        )
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "CONTAINERS_CONF": f"{folder}/podman.conf"}
        log, engine = Path(folder, "log"), Engine(f"unix://{folder}/socket")
        with log.open("w") as output:
            words = [*PRIVATELY.split(), "sh", "-c", SCRIPT.format(command.format(folder))]
            process = subprocess.Popen(words, cwd=log.parent, env=environment, stdout=output, stderr=output)
        try:
            eventually(lambda: process.poll() is not None or answers(engine))
            if process.poll() is not None:
                pytest.skip(f"No container engine can start here: {log.read_text()[-300:]}")
            yield engine
        finally:
            process.kill()
            process.wait()


def answers(engine):
    with suppress(Unavailable), engine.client():
        return True


@contextmanager
def behind_tls(engine, folder):
    """A loopback address for the engine that asks for a client's certificate, which it puts in `folder`."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=engine -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-out", certificate, "-keyout", key], capture_output=True, check=True)
    shutil.copy(certificate, folder / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    context.load_cert_chain(certificate, key)
    context.verify_mode = ssl.CERT_REQUIRED

    def relay(client, *_):
        with context.wrap_socket(client, server_side=True) as outer, socket.socket(socket.AF_UNIX) as inner:
            inner.connect(engine.url.removeprefix("unix://"))
            with suppress(OSError):
                while chunk := (ready := select.select([outer, inner], [], [])[0][0]).recv(2**16):
                    (inner if ready is outer else outer).sendall(chunk)

    with ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"tcp://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def add_image(engine, name, programs, changes=()):
    with engine.client() as client:
        client.import_image_from_file(str(packed(programs)), name, "latest", changes=[*changes])


def packed(programs):
    """Returns a tar file of the programs and all that they load. It is cached until one of them changes."""
    found = [shutil.which(program, path=SYSTEM_PATH) for program in programs]
    if not all(found):
        pytest.skip(f"The test image is made of {', '.join(programs)}, from {SYSTEM_PATH}.")
    versions = repr([(path, Path(path).stat().st_mtime) for path in [*found, __file__]])
    archive = cache_folder() / "images" / f"{hashlib.sha256(versions.encode()).hexdigest()[:16]}.tar"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        draft = archive.with_suffix(f".{os.getpid()}")
        with tarfile.open(draft, "w", dereference=True) as tar:
            for path in sorted(needed_by(found)):
                tar.add(path)
            link = tarfile.TarInfo("bin")
            link.type, link.linkname = tarfile.SYMTYPE, "usr/bin"
            tar.addfile(link)
        draft.replace(archive)
    return archive


def needed_by(programs):
    files = [*map(Path, programs), *Path("/usr/lib/locale/C.utf8").glob("LC_CTYPE")]
    for python in (each for each in programs if each.endswith("python3")):
        library = Path(output_of(python, "-I", "-c", "import os; print(os.__file__)").strip()).parent
        unused = re.compile(UNUSED)
        files += [each for each in library.rglob("*") if each.is_file() and not unused.search(str(each))]
    linked = output_of("ldd", *programs, *(each for each in files if each.suffix == ".so"))
    terminals = [*Path("/lib/terminfo").glob("[dst]/*")]
    return {*files, *terminals, *map(Path, re.findall(r"(/\S+) \(0x", linked))}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def engine():
    with running_engine() as running:
        add_image(running, IMAGE, PROGRAMS, ["ENV FROM_IMAGE=1", 'CMD ["ignored"]'])
        yield running


@pytest.fixture
def docker(engine, settings, db):
    """The Docker back end. Tests share names, so each leaves no container or workspace."""
    settings.DOCKER_URL, settings.DOCKER_IMAGE = engine.url, IMAGE
    Installation.objects.update_or_create(pk=1, defaults={"uuid": INSTALLATION})
    yield backends.get_backend()
    with engine.client() as client:
        for container in client.containers(all=True):
            client.remove_container(container["Id"], force=True)
        for volume in client.volumes()["Volumes"] or ():
            client.remove_volume(volume["Name"])

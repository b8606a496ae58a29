"""Launches Chromium for the tests. `python -m tests.browser` installs one if none launches."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import playwright
from playwright.sync_api import Error, sync_playwright

from console.home import cache_folder

UNPACKED = cache_folder() / "chromium"
LOG = cache_folder() / "chromium.log"
PACKAGES = ["--yes", "--no-install-recommends", "fonts-dejavu-core", "libatomic1"]
SHELL = "chromium-headless-shell"  # It takes far less processor time than the whole browser.
FLAGS = ["--disable-quic", "--disable-gpu", "--force-prefers-reduced-motion"]
NO_BROWSER = "The tests need a browser: install Chromium, so that `chromium` is on PATH."


@contextmanager
def chromium():
    """Launches the first Chromium that works: on PATH, unpacked here, or Playwright's. None if none does."""
    if (UNPACKED / "node").exists():
        os.environ["PLAYWRIGHT_NODEJS_PATH"] = str(UNPACKED / "node")
    found = filter(None, map(shutil.which, [SHELL, "chromium", "chromium-browser", UNPACKED / "chromium"]))
    with sync_playwright() as driver:
        for executable in [*found, None]:
            try:
                browser = driver.chromium.launch(executable_path=executable, args=FLAGS)
            except Error:
                continue
            yield browser
            return
        yield None


def launches():
    """Whether Chromium starts. Tried in a child, since on a bare machine even Playwright's driver crashes."""
    script = "from tests.browser import chromium\nwith chromium() as browser: assert browser"
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def run(*command, timeout=600):
    with LOG.open("a") as log:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=timeout, check=True)


def download_playwrights():
    run(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium", timeout=180)


def install_debians():
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    run(*apt, "update")
    run(*apt, "install", SHELL, *PACKAGES)


def unpack_debians():
    """Unpacks Debian's Chromium and its missing libraries into the cache folder, without root."""
    shutil.rmtree(UNPACKED, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        for folder in ("lists", "archives"):
            Path(scratch, folder, "partial").mkdir(parents=True)
        options = [f"Dir::State::Lists={scratch}/lists", f"Dir::Cache={scratch}", "Debug::NoLocking=1"]
        apt = ["apt-get", *(f"--option={option}" for option in options)]
        run(*apt, "update")
        run(*apt, "install", "--download-only", "chromium", *PACKAGES)
        for package in Path(scratch, "archives").glob("*.deb"):
            run("dpkg-deb", "--extract", package, UNPACKED)
    write_launchers()


def write_launchers():
    libraries = [*UNPACKED.glob("**/lib/*-linux-gnu"), *UNPACKED.glob("usr/lib/*-linux-gnu/pulseaudio")]
    fonts = UNPACKED / "fonts.conf"
    fonts.write_text(
        f"<fontconfig><dir>/usr/share/fonts</dir><dir>{escape(str(UNPACKED))}/usr/share/fonts</dir>"
        '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'
    )
    variables = [f"LD_LIBRARY_PATH={':'.join(map(str, libraries))}", f"FONTCONFIG_FILE={fonts}"]
    # Playwright's driver lacks libraries too. A copy, since this .venv may be gone before the cache is.
    shutil.copy(Path(playwright.__path__[0], "driver/node"), UNPACKED / "usr/node")
    for program in (UNPACKED / "usr/lib/chromium/chromium", UNPACKED / "usr/node"):
        launcher = UNPACKED / program.name
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(["env", *variables, str(program)])} "$@"\n')
        launcher.chmod(0o755)


def main():
    if launches():
        return
    print("Installing Chromium for the browser tests", flush=True)
    cache_folder().mkdir(parents=True, exist_ok=True)
    for install in (download_playwrights, install_debians, unpack_debians):
        try:
            install()
        except (OSError, subprocess.SubprocessError):
            continue
        if launches():
            return
    sys.exit(f"{NO_BROWSER} Installing it from here failed: see {LOG}")


if __name__ == "__main__":
    main()

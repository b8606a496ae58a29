"""A script that installs conda packages into a folder, whole or not at all.

Usage: `download.py FOLDER CHANNEL SPEC...`. It runs in a process of its own, because py-rattler can crash the
interpreter at shutdown.
"""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def download(folder: Path, channel: str, specs: list[str]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            return
        # Packages outlast a failed attempt, so that the next one fetches only the rest.
        packages, staging = folder.with_suffix(".packages"), folder.with_suffix(".draft")
        shutil.rmtree(staging, ignore_errors=True)
        gateway = Gateway(cache_dir=packages / "index")
        records = await solve([channel], specs, gateway, virtual_packages=VirtualPackage.detect())
        await install(records, staging, packages, show_progress=False, alternative_target_prefix=folder)
        staging.rename(folder)
        shutil.rmtree(packages, ignore_errors=True)


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
    except Exception as error:
        print(" ".join(str(error).split()), flush=True)
        os._exit(1)
    os._exit(0)

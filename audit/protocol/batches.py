"""Reads a chain's receipts in batches, on several cores if asked, and gives them back in order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice

from nacl.signing import VerifyKey

from audit.protocol.checks import Reading, announced_key, read_all

BATCH_BYTES = 2**18
MIN_BATCHES = 3  # Fewer are done before processes would have started.

Keys = Sequence[VerifyKey]
Job = Callable[[], list[Reading | None]]


def readings(lines: Iterable[bytes], keys: Keys, processes: int) -> Iterator[Reading | None]:
    """Which key signs a batch depends on those before it, so it is guessed. A wrong guess is read again."""
    batches = _batches(lines)
    first = [*islice(batches, MIN_BATCHES)]
    running: deque[tuple[list[bytes], Keys, Job]] = deque()
    announced: list[VerifyKey] = []

    def finish() -> list[Reading | None]:
        nonlocal keys
        batch, guess, job = running.popleft()
        done = job()
        if guess != keys and not (done[0] and done[0].key in keys):
            done = read_all(batch, keys)
        keys = next(([each.successor or each.key] for each in reversed(done) if each and each.key), keys)
        return done

    with ExitStack() as stack:
        start = _elsewhere(stack, processes) if processes > 1 and len(first) == MIN_BATCHES else _here
        for batch in chain(first, batches):
            guess = [*dict.fromkeys([*announced, *keys])]
            running.append((batch, guess, start(batch, guess)))
            named = [key for line in batch if b"keyRotation" in line and (key := announced_key(line))]
            announced = named[-1:] or announced
            if len(running) > 3 * processes:
                yield from finish()
        while running:
            yield from finish()


def _batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        if (size := size + len(line)) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _here(batch: list[bytes], keys: Keys) -> Job:
    return partial(read_all, batch, keys)


def _elsewhere(stack: ExitStack, processes: int) -> Callable[[list[bytes], Keys], Job]:
    """If a sandbox allows no processes, or a worker is killed, the work is done here."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    def result(future: Future[list[Reading | None]], otherwise: Job) -> list[Reading | None]:
        try:
            return future.result()
        except BrokenExecutor:
            return otherwise()

    def start(batch: list[bytes], keys: Keys) -> Job:
        try:
            return partial(result, pool.submit(read_all, batch, keys), _here(batch, keys))
        except BrokenExecutor:
            return _here(batch, keys)

    try:
        pool = stack.enter_context(ProcessPoolExecutor(processes, initializer=_follow_parent))
    except (OSError, NotImplementedError):
        return _here
    return start


def _follow_parent() -> None:
    """It alone answers Ctrl-C, and a worker ends when it does, even if it was killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()

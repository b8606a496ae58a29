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

from audit.protocol.reading import Reading, announced_key, read_all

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
        start = _starter(stack, processes if len(first) == MIN_BATCHES else 1)
        for batch in chain(first, batches):
            guess = [*dict.fromkeys([*announced, *keys])]
            running.append((batch, guess, start(batch, guess)))
            named = [key for line in batch if b'"new_public_key"' in line and (key := announced_key(line))]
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


def _starter(stack: ExitStack, processes: int) -> Callable[[list[bytes], Keys], Job]:
    if processes > 1:
        from concurrent.futures import ProcessPoolExecutor

        try:
            pool = stack.enter_context(ProcessPoolExecutor(processes, initializer=_follow_parent))
        except (OSError, NotImplementedError):
            pass  # Some sandboxes have no semaphores.
        else:
            return lambda batch, keys: pool.submit(read_all, batch, keys).result
    return lambda batch, keys: partial(read_all, batch, keys)


def _follow_parent() -> None:
    """It alone answers Ctrl-C, and a worker ends when it does, even if it was killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()

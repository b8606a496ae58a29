"""Checks a chain's receipts in batches, on several cores if asked, and gives the results in order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice

from nacl.signing import VerifyKey

from audit.protocol.checks import CheckedReceipt, announced_key, check_receipts

BATCH_BYTES = 2**18
MIN_BATCHES = 3  # Fewer are done before processes would have started.

Keys = Sequence[VerifyKey]
Job = Callable[[], list[CheckedReceipt | None]]


def check_in_batches(lines: Iterable[bytes], keys: Keys, processes: int) -> Iterator[CheckedReceipt | None]:
    """Yield each receipt's check, or None for what is not a receipt.

    Which key signs a batch depends on the batches before it, so it is guessed. After a wrong guess, the batch
    is checked again.
    """
    batches = _batches(lines)
    first = [*islice(batches, MIN_BATCHES)]
    running: deque[tuple[list[bytes], Keys, Job]] = deque()
    announced: list[VerifyKey] = []

    def finish() -> list[CheckedReceipt | None]:
        nonlocal keys
        batch, guess, job = running.popleft()
        done = job()
        if guess != keys and not (done[0] and done[0].key in keys):
            done = check_receipts(batch, keys)
        keys = next(([each.successor or each.key] for each in reversed(done) if each and each.key), keys)
        return done

    with ExitStack() as stack:
        start = _start_pool(stack, processes) if processes > 1 and len(first) == MIN_BATCHES else _run_locally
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


def _run_locally(batch: list[bytes], keys: Keys) -> Job:
    return partial(check_receipts, batch, keys)


def _start_pool(stack: ExitStack, processes: int) -> Callable[[list[bytes], Keys], Job]:
    """Return a function that starts a batch in a pool of processes.

    If a sandbox allows no processes, or a worker is killed, the work is done in this one.
    """
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    def result(future: Future[list[CheckedReceipt | None]], otherwise: Job) -> list[CheckedReceipt | None]:
        try:
            return future.result()
        except BrokenExecutor:
            return otherwise()

    def start(batch: list[bytes], keys: Keys) -> Job:
        try:
            return partial(result, pool.submit(check_receipts, batch, keys), _run_locally(batch, keys))
        except BrokenExecutor:
            return _run_locally(batch, keys)

    try:
        pool = stack.enter_context(ProcessPoolExecutor(processes, initializer=_exit_with_parent))
    except (OSError, NotImplementedError):
        return _run_locally
    return start


def _exit_with_parent() -> None:
    """Make a pool's worker ignore Ctrl-C, and exit when its parent does, even if that was killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()

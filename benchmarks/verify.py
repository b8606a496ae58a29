"""Measures `keepword receipts verify` beside the reference SDK and bare PyNaCl, in one run.

python -m benchmarks.verify [RECEIPTS]

It uses two cores, so it needs Linux. The SDK's process takes most of its time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from nacl.signing import SigningKey

from audit.protocol.canonical import sha256
from audit.protocol.keys import public_pem
from audit.protocol.receipts import ChainPosition, Risk, Statement, Status, issue

KEY = SigningKey.generate()
ROUNDS = 3
REFERENCE = """
import json, sys, obsigna
receipts = [obsigna.AgentReceipt.model_validate_json(line) for line in open(sys.argv[1], "rb")]
result = obsigna.verify_chain(receipts, open(sys.argv[2]).read())
print(json.dumps({"valid": result.valid, "length": result.length}))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    """Of the process and its workers."""
    megabytes: float
    """At the peak, of the largest of them."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("receipts", nargs="?", type=int, default=50_000)
    if (count := parser.parse_args().receipts) < 10_000:
        parser.error("use at least 10000 receipts")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory(prefix="keepword-benchmark-") as folder:
        _write(Path(folder), count)
        _report(Path(folder), count)


def _report(folder: Path, count: int) -> None:
    def ours(name: str, length: int) -> Run:
        program = Path(sys.executable).with_name("keepword")
        return _run([program, "receipts", "verify", folder / name, "--key", key, "--json"], length)

    key, size = folder / "key.pem", (folder / "all.jsonl").stat().st_size
    cores = len(os.sched_getaffinity(0))
    print(f"{count:,} receipts, {size / 1e6:.0f} MB, {cores} cores, load {os.getloadavg()[0]:.1f}")
    rounds = [(ours("one.jsonl", 1), ours("all.jsonl", count), _bare_rate(folder)) for _ in range(ROUNDS)]
    start, whole, _ = sorted(rounds, key=lambda each: each[1].seconds)[ROUNDS // 2]
    array, tenth = ours("all.json", count), ours("tenth.jsonl", count // 10)
    theirs = _run([sys.executable, "-c", REFERENCE, folder / "all.jsonl", key], count)
    runs = {"obsigna": theirs, "JSON Lines": whole, "array": array, "a tenth": tenth, "one receipt": start}
    for name, run in runs.items():
        print(f"{name:12} {run.seconds:6.2f} s {run.cpu_seconds:6.2f} s of CPU {run.megabytes:5.0f} MB")
    print(f"Whole process: {theirs.seconds / whole.seconds:.1f} times as fast as obsigna")
    shares = []
    for one, run, bare in rounds:
        by_cpu = count / (run.cpu_seconds - one.cpu_seconds)
        by_clock = count / (run.seconds - one.seconds) / cores
        shares.append((by_cpu / bare, by_clock / bare))
        print(
            f"A second per core: {by_cpu:,.0f} by CPU time, {by_clock:,.0f} by the clock; PyNaCl {bare:,.0f}"
        )
    by_cpu, by_clock = map(median, zip(*shares, strict=True))
    print(f"Median share of PyNaCl's rate: {by_cpu:.0%} by CPU time, {by_clock:.0%} by the clock")
    print(f"Memory: {(whole.megabytes - tenth.megabytes) * 1e6 / (count * 0.9):.0f} bytes for each receipt")


def _write(folder: Path, count: int) -> None:
    """Line by line, because a child's peak memory is never reported below its parent's."""
    (folder / "key.pem").write_text(public_pem(KEY.verify_key))
    with (
        (folder / "all.jsonl").open("wb") as lines,
        (folder / "tenth.jsonl").open("wb") as tenth,
        (folder / "all.json").open("wb") as array,
    ):
        for position, line in enumerate(_chain(count)):
            lines.write(line + b"\n")
            array.write((b"," if position else b"[") + line)
            if position < count // 10:
                tenth.write(line + b"\n")
            if position == 0:
                (folder / "one.jsonl").write_bytes(line)
        array.write(b"]")


def _chain(count: int) -> Iterator[bytes]:
    previous = None
    for position in range(count):
        statement = Statement(
            principal="did:keepword:customer:17",
            action="data.api.write",
            risk=Risk.MEDIUM,
            status=Status.SUCCESS if position % 2 else Status.PENDING,
            target="create_order",
            subjects=(f"order:{position // 2}",),
            parameters_hash=sha256(b"arguments %d" % position),
            response_hash=sha256(b"result %d" % position),
            correlation_id=f"call-{position // 2}",
            runtime={"call_status": "allowed", "policy": "3 7"},
        )
        place = ChainPosition("chain_benchmark", "did:keepword:benchmark", position + 1, previous)
        signed = issue(statement, place, KEY, datetime.now(UTC))
        previous = signed.hash
        yield signed.line


def _bare_rate(folder: Path, count: int = 10_000) -> float:
    """Signatures alone, over messages as long as a receipt's, in each second of CPU time."""
    receipt = json.loads((folder / "one.jsonl").read_bytes())
    del receipt["proof"]
    message = json.dumps(receipt, separators=(",", ":")).encode()
    signed = [bytes(KEY.sign(message + b"%d" % each)) for each in range(500)]
    verify, start = KEY.verify_key.verify, time.process_time()
    for each in signed * (count // len(signed)):
        verify(each)
    return count / (time.process_time() - start)


def _run(command: list[str | Path], length: int) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    if (result["valid"], result["length"]) != (True, length):
        sys.exit(f"{command[0]} did not accept the chain: {result}")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


if __name__ == "__main__":
    main()

"""An example device. It needs only paho-mqtt 2. The protocol is in docs/developers/services.md.

DEVICE_PASSWORD=... python device.py SPK-1042 --host mqtt.example.com -- systemctl restart player
"""

import argparse
import json
import os
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

REMEMBERED = 200
RESET_SECONDS = 120


class Memory:
    """What became of the latest commands. It is on disk, since a reset may take the power with it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._results: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}

    def recall(self, command_id: str) -> str:
        return self._results.get(command_id, "unseen")

    def note(self, command_id: str, result: str) -> None:
        with self._lock:
            self._results = dict([*(self._results | {command_id: result}).items()][-REMEMBERED:])
            draft = self._path.with_suffix(".draft")
            with draft.open("w") as file:
                json.dump(self._results, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path)


class Device:
    """`reset` does the work, and returns whether it succeeded."""

    def __init__(self, name: str, prefix: str, kind: str, memory: Memory, reset: Callable[[], bool]) -> None:
        self.name, self.topic, self.memory, self.reset = name, f"{prefix}/{name}", memory, reset
        self.commands = ("reset_device", f"reset_{kind}")
        # It keeps no session, so the broker can tell Keepword at once that it is offline.
        self.client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5)
        self.client.on_connect = self._connected
        self.client.on_subscribe = lambda *_: print(f"Listening on {self.topic}/commands", flush=True)
        self.client.on_message = self._heard

    def _connected(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            print(f"The broker refused the sign-in: {reason}", flush=True)
        else:
            client.subscribe(f"{self.topic}/commands", qos=1)

    def _heard(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            asked = json.loads(message.payload)
            command_id, command, device = str(asked["id"])[:64], asked["command"], asked["device"]
        except (ValueError, KeyError, TypeError, RecursionError):
            return
        if message.retain or device != self.name:
            return
        known = self.memory.recall(command_id)
        if command == "status" or known != "unseen":  # QoS 1 may deliver a command twice.
            self.answer(message, command_id, known)
        elif command in self.commands:
            self.memory.note(command_id, "accepted")
            self.answer(message, command_id, "accepted")
            threading.Thread(target=self._work, args=[message, command_id]).start()
        else:
            self.memory.note(command_id, "failed")
            self.answer(message, command_id, "failed", "This device does not know that command.")

    def _work(self, message: MQTTMessage, command_id: str) -> None:
        result = "done" if self.reset() else "failed"
        self.memory.note(command_id, result)
        self.answer(message, command_id, result)

    def answer(self, asked: MQTTMessage, command_id: str, result: str, message: str = "") -> None:
        topic = getattr(asked.properties, "ResponseTopic", "")
        if topic.startswith(f"{self.topic}/replies/") and not {"+", "#"} & set(topic):
            properties = Properties(PacketTypes.PUBLISH)
            properties.CorrelationData = getattr(asked.properties, "CorrelationData", b"")
            said = {"id": command_id, "device": self.name, "result": result, "message": message}
            self.client.publish(topic, json.dumps(said), qos=1, properties=properties)


def run(program: list[str]) -> bool:
    try:
        return subprocess.run(program, timeout=RESET_SECONDS, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired) as error:
        print(error, flush=True)
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description="An example device. Its password is in DEVICE_PASSWORD.")
    parser.add_argument("id", help="its id, which is also its username")
    parser.add_argument("program", nargs="+", help="what resets it; exit status 0 means done")
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, default=8883)
    parser.add_argument("--no-tls", action="store_true")
    parser.add_argument(
        "--authority", help="a PEM file, if no public authority signed the broker's certificate"
    )
    parser.add_argument("--prefix", default="keepword/devices")
    parser.add_argument("--kind", choices=["speaker", "device"], default="speaker")
    parser.add_argument("--memory", type=Path, default=Path("commands.json"))
    given = parser.parse_args()
    device = Device(given.id, given.prefix, given.kind, Memory(given.memory), lambda: run(given.program))
    device.client.username_pw_set(given.id, os.environ.get("DEVICE_PASSWORD"))
    if not given.no_tls:
        device.client.tls_set(given.authority)
    try:
        device.client.connect(given.host, given.port)
        device.client.loop_forever()
    except OSError as error:
        parser.exit(1, f"Could not reach the broker ({error}). Check --host, --port and TLS.\n")
    except KeyboardInterrupt:
        device.client.disconnect()


if __name__ == "__main__":
    main()

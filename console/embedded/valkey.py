"""The embedded Valkey. It saves nothing, since the broker only wakes workers."""

from console.embedded.process import Program
from console.embedded.programs import binary
from console.embedded.supervisor import Supervisor
from console.home import Home, is_listening


def start(supervisor: Supervisor, home: Home) -> None:
    options = {"port": "0", "unixsocket": str(home.broker_socket), "dir": str(home.sockets), "save": ""}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    supervisor.start(Program("broker", [binary("valkey-server"), *flags], {}, server=True))
    supervisor.wait_until(lambda: is_listening(home.broker_socket), "The broker")

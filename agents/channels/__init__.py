"""The chat channels through which people reach an agent.

Each is one module or subpackage here, which names its instance in `CHANNEL`.
"""

import pkgutil
from functools import cache
from importlib import import_module

from agents.channels.base import ChatChannel


@cache
def all_channels() -> dict[str, ChatChannel]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.CHANNEL.kind: module.CHANNEL for module in modules if hasattr(module, "CHANNEL")}

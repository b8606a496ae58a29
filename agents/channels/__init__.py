"""Every chat channel. Each is one module in this package, which names it in `CHANNEL`."""

import pkgutil
from functools import cache
from importlib import import_module

from agents.channels.base import ChatChannel


@cache
def all_channels() -> dict[str, ChatChannel]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.CHANNEL.kind: module.CHANNEL for module in modules if hasattr(module, "CHANNEL")}

"""Every tool. Each is one module in this package, which names it in `TOOL`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from agents.policy.vocabulary import canonical
from agents.tools.base import Tool


@cache
def all_tools() -> dict[str, Tool[Any]]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.TOOL.name: module.TOOL for module in modules if hasattr(module, "TOOL")}


def find_tool(name: str) -> Tool[Any] | None:
    return all_tools().get(canonical(name))

"""Every kind of source. Each is one module, which names it in `KIND`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from knowledge.sources.base import SourceKind

# Other apps contribute modules by name, since imports run towards this one.
ELSEWHERE = ["agents.connectors.commerce.source"]


@cache
def all_kinds() -> dict[str, SourceKind[Any]]:
    own = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    modules = map(import_module, [*own, *ELSEWHERE])
    return {module.KIND.name: module.KIND for module in modules if hasattr(module, "KIND")}


def fetched_kinds() -> dict[str, SourceKind[Any]]:
    return {name: kind for name, kind in all_kinds().items() if kind.fetch}

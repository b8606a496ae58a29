"""The ways in which events are sent, one file each."""

from importlib import import_module
from pkgutil import iter_modules

from console.alerts.way import Way


def all_ways() -> dict[str, Way]:
    ways = [import_module(f"{__name__}.{module.name}").WAY for module in iter_modules(__path__)]
    return {way.name: way for way in ways}

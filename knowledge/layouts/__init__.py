"""Turns tables into entries: guesses what each column means, and builds what an agent may see. No Django."""

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import BuildResult, build
from knowledge.layouts.entries import Entry, Kind, Variant, agent_view
from knowledge.layouts.findings import LeftOut, Problem
from knowledge.layouts.mapping import Basis, Column, DecimalMark, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS

__all__ = [
    "LAYOUTS",
    "Basis",
    "BuildResult",
    "Column",
    "DecimalMark",
    "Entry",
    "Kind",
    "LeftOut",
    "Mapping",
    "Problem",
    "Role",
    "TabMapping",
    "Variant",
    "agent_view",
    "build",
    "guess",
]

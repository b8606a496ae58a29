"""Rows to entries: guesses what each column means, and builds what an agent may see. No Django."""

from knowledge.layouts.building import Reading, build
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.layouts.findings import LeftOut, Problem
from knowledge.layouts.guessing import guess
from knowledge.layouts.mapping import Basis, Column, DecimalMark, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.layouts.showing import shown

__all__ = [
    "LAYOUTS",
    "Basis",
    "Column",
    "DecimalMark",
    "Entry",
    "Kind",
    "LeftOut",
    "Mapping",
    "Problem",
    "Reading",
    "Role",
    "TabMapping",
    "Variant",
    "build",
    "guess",
    "shown",
]

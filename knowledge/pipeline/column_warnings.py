"""Warns the merchant of published columns that may be private, or may give the wrong price."""

from itertools import zip_longest

from django.db import transaction

from console import problems
from console.text import N_
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Basis, Mapping, Role, TabMapping
from knowledge.models import Source, Version, VersionState
from knowledge.pipeline import hidden_columns
from knowledge.report import TabReport
from knowledge.tables import Row, Table

MAX_WARNINGS = 10
CHECKED_AT_ONCE = 50
NEXT_STEP = N_("Open the source and press Columns to decide.")


def check_unchecked() -> None:
    """Check some of the versions that an earlier release published without this check."""
    unchecked = Version.objects.filter(state=VersionState.PUBLISHED).exclude(report_json__has_key="warnings")
    for source in Source.objects.filter(pk__in=unchecked.values("source")[:CHECKED_AT_ONCE]):
        with transaction.atomic():
            check(source.locked())


def check(source: Source) -> None:
    """Put the published version's warnings in its report and on the Overview. The caller locks the source."""
    key, version = f"knowledge-columns:{source.pk}", source.versions.current()
    found = _warnings(version)[:MAX_WARNINGS] if version else []
    if version:
        source.versions.filter(pk=version.pk).update(report_json=version.report_json | {"warnings": found})
    if found:
        title = N_(f"Check the columns of {source.name}")
        problems.report(source.shop, key, title, " ".join([*found, NEXT_STEP]), source.get_absolute_url())
    else:
        problems.resolve(source.shop, key)


def _warnings(version: Version) -> list[str]:
    found = [question.message for question in version.report.column_questions if question.affects_orders]
    tabs = version.mapping.tabs
    if any(column.basis is Basis.UNRECORDED for tab in tabs for column in tab.columns):
        tables = [_sample_table(tab, report) for tab, report in zip(tabs, version.report.tabs, strict=True)]
        found += _differences(version.mapping, guess(tables, hidden_columns.updated_mapping(version)))
    return found


def _sample_table(tab: TabMapping, report: TabReport) -> Table:
    """Build a table from the sample values that the review showed, since the file may be gone."""
    headers = tuple(column.name for column in tab.columns)
    lines = zip_longest(*report.samples, fillvalue="")
    rows = tuple(Row(number, cells) for number, cells in enumerate(lines, 2))
    return Table(tab.name, tab.name, headers, rows, headers)


def _differences(published: Mapping, today: Mapping) -> list[str]:
    """Describe each column that today's guess would treat more carefully than the published mapping."""
    found: list[str] = []
    for old, new in zip(published.tabs, today.tabs, strict=True):
        for was, now in zip(old.columns if old.included else (), new.columns, strict=False):
            name = quoted(was.name)
            if was.role is Role.PRICE and now.role is not Role.PRICE:
                found.insert(0, N_(f"Customers are charged what is under {name}, which may be your cost."))
            elif was.is_shown and now.role is Role.HIDDEN:
                found.append(N_(f"Customers can be told what is under {name}, which may be private."))
            elif was.role is not Role.STOCK and now.role is Role.STOCK:
                found.append(N_(f"{name} looks like your stock, but does not limit orders."))
    return found

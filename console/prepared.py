"""Queries that every turn makes. Django compiles each only once, and PostgreSQL plans it once a connection.

Compiling and planning otherwise cost several times what running them does. Use plain querysets elsewhere.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from inspect import signature
from typing import Any, Generic, TypeVar, TypeVarTuple

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, Expression, Field, Func, Model, QuerySet
from django.db.models.query import get_related_populators

Row = TypeVar("Row", bound=Model)
Values = TypeVarTuple("Values")


class Prepared(Generic[Row, *Values]):
    """The decorated function runs once, with placeholders. So it may only compare with its arguments."""

    def __init__(self, build: Callable[[*Values], QuerySet[Row]]) -> None:
        self._build = build
        self._types = [each.annotation for each in signature(build).parameters.values()]

    def __call__(self, *values: *Values) -> list[Row]:
        given: tuple[object, ...] = values
        typed = zip(self._types, given, strict=True)  # A queryset would take a number for text too.
        return self._compiled.run([str(value) if kind is str else value for kind, value in typed])

    def first(self, *values: *Values) -> Row | None:
        return next(iter(self(*values)), None)

    def get(self, *values: *Values) -> Row:
        if row := self.first(*values):
            return row
        raise self._compiled.model.DoesNotExist

    @cached_property
    def _compiled(self) -> "_Compiled":
        placeholders: Any = map(_Placeholder, range(len(self._types)))
        return _Compiled(self._build(*placeholders))


def execute(sql: str, *values: object) -> int:
    """Returns the number of rows that it changed or found."""
    with _cursor() as cursor:
        cursor.execute(sql, values)
        return int(cursor.rowcount)


def rows(sql: str, *values: object) -> list[tuple[Any, ...]]:
    with _cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def insert(row: Row) -> Row:
    """As `save` does for a new instance, but without signals."""
    fields, sql = _insertion(type(row))
    [(row.pk,)] = rows(sql, *_stored(row, fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model, *names: str) -> None:
    """As `save(update_fields=names)`."""
    fields, sql = _updating(type(row), names)
    execute(sql, *_stored(row, fields), row.pk)


def attach(owner: Model, name: str, related: list[Any]) -> None:
    """Makes these what the owner's related manager of that name holds, as `prefetch_related` would."""
    manager = getattr(owner, name)
    held = manager.all()
    held._result_cache, held._prefetch_done = related, True
    vars(owner).setdefault("_prefetched_objects_cache", {})[name] = held
    for row in related:
        manager.field.set_cached_value(row, owner)


class Among(Func):
    """`Among("turn", ids)` is `turn__in=ids`, with the same SQL however many there are."""

    template, arg_joiner, output_field = "%(expressions)s)", " = ANY(", BooleanField()


class _Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Compiled:
    """Makes instances as `django.db.models.query.ModelIterable` does."""

    def __init__(self, queryset: QuerySet[Any]) -> None:
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._compiler, self.model = compiler, queryset.model
        self._sql, self._parameters = compiler.as_sql()
        own = compiler.klass_info["select_fields"]
        self._own = slice(own[0], own[-1] + 1)
        self._names = [column.target.attname for column, *_ in compiler.select[self._own]]
        self._converters = compiler.get_converters([column for column, *_ in compiler.select])
        self._related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def run(self, values: Sequence[object]) -> list[Any]:
        given = [
            values[each.position] if isinstance(each, _Placeholder) else each for each in self._parameters
        ]
        found = rows(self._sql, *given)
        return [self._instance(row) for row in self._compiler.apply_converters(found, self._converters)]

    def _instance(self, row: Sequence[object]) -> Any:
        instance = self.model.from_db(DEFAULT_DB_ALIAS, self._names, row[self._own])
        for related in self._related:
            related.populate(row, instance)
        return instance


@cache
def _insertion(model: type[Model]) -> tuple[list[Any], str]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return fields, f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({values}) RETURNING id"


@cache
def _updating(model: type[Model], names: tuple[str, ...]) -> tuple[list[Any], str]:
    fields: list[Any] = [*map(model._meta.get_field, names)]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return fields, f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s"


def _stored(row: Model, fields: list[Any]) -> list[object]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(row, row._state.adding), database) for field in fields]


@contextmanager
def _cursor() -> Iterator[Any]:
    """Django's own cursors write the values into the SQL, so nothing of theirs can be prepared."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    with (
        database.wrap_database_errors,
        database._prepare_cursor(psycopg.Cursor(database.connection)) as cursor,
    ):
        yield cursor

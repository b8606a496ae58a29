"""Prepared statements for the queries that every turn makes. Use plain querysets everywhere else.

Django compiles each query only once, and PostgreSQL plans it once per connection. That halves the CPU time of
a turn, which is worth relying on parts of Django's private API.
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
    """Decorates a function that returns a queryset, so that calling it returns the rows.

    The function runs only once, with placeholders as its arguments. So it may filter by them, but not look at
    their values.
    """

    def __init__(self, build: Callable[[*Values], QuerySet[Row]]) -> None:
        self._build = build
        self._types = [each.annotation for each in signature(build).parameters.values()]

    def __call__(self, *values: *Values) -> list[Row]:
        arguments: tuple[object, ...] = values
        typed = zip(self._types, arguments, strict=True)  # A queryset would take a number for text too.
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
    """Run a prepared statement, and return the number of rows that it changed or found."""
    with _cursor() as cursor:
        cursor.execute(sql, values)
        return int(cursor.rowcount)


def rows(sql: str, *values: object) -> list[tuple[Any, ...]]:
    """Run a prepared statement, and return its rows."""
    with _cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def insert(row: Row) -> Row:
    """Insert a new instance, as `save()` does, but without signals."""
    fields, sql = _insert_sql(type(row))
    [(row.pk,)] = rows(sql, *_database_values(row, fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model, *names: str) -> None:
    """Write these fields, as `save(update_fields=names)` does, but without signals."""
    fields, sql = _update_sql(type(row), names)
    execute(sql, *_database_values(row, fields), row.pk)


def attach(owner: Model, name: str, related: list[Any]) -> None:
    """Fill the owner's related manager of this name with these rows, as `prefetch_related` would."""
    manager = getattr(owner, name)
    queryset = manager.all()
    queryset._result_cache, queryset._prefetch_done = related, True
    vars(owner).setdefault("_prefetched_objects_cache", {})[name] = queryset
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
    """A compiled queryset. It builds instances as `django.db.models.query.ModelIterable` does."""

    def __init__(self, queryset: QuerySet[Any]) -> None:
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._compiler, self.model = compiler, queryset.model
        self._sql, self._parameters = compiler.as_sql()
        columns = compiler.klass_info["select_fields"]
        self._columns = slice(columns[0], columns[-1] + 1)
        self._names = [column.target.attname for column, *_ in compiler.select[self._columns]]
        self._converters = compiler.get_converters([column for column, *_ in compiler.select])
        self._related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def run(self, values: Sequence[object]) -> list[Any]:
        arguments = [
            values[each.position] if isinstance(each, _Placeholder) else each for each in self._parameters
        ]
        found = rows(self._sql, *arguments)
        return [self._instance(row) for row in self._compiler.apply_converters(found, self._converters)]

    def _instance(self, row: Sequence[object]) -> Any:
        instance = self.model.from_db(DEFAULT_DB_ALIAS, self._names, row[self._columns])
        for related in self._related:
            related.populate(row, instance)
        return instance


@cache
def _insert_sql(model: type[Model]) -> tuple[list[Any], str]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return fields, f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({values}) RETURNING id"


@cache
def _update_sql(model: type[Model], names: tuple[str, ...]) -> tuple[list[Any], str]:
    fields: list[Any] = [*map(model._meta.get_field, names)]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return fields, f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s"


def _database_values(row: Model, fields: list[Any]) -> list[object]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(row, row._state.adding), database) for field in fields]


@contextmanager
def _cursor() -> Iterator[Any]:
    """Yield a cursor that binds values on the server. Django's own write them into the SQL."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    with (
        database.wrap_database_errors,
        database._prepare_cursor(psycopg.Cursor(database.connection)) as cursor,
    ):
        yield cursor

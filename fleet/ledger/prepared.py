"""The statements that every item runs, which go to SQLite without SQLAlchemy's layers.

Those layers cost several times what SQLite takes to run them. On PostgreSQL the round trip
outweighs both, so there they are run like any other.
"""

import functools
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from sqlalchemy import Connection, Delete, Dialect, Insert, Select, Update, exc

from fleet.domain.document import Json

Statement = Delete | Insert | Update | Select[*tuple[Any, ...]]
"""A constant, with no `IN` list and no column left to its default."""
Convert = Callable[[Any], Any]


class _Plan(NamedTuple):
    sql: str
    parameters: Sequence[tuple[str, Any, Convert | None]]
    """Each one's name, the value that the statement gives it, and its type's conversion."""
    results: list[tuple[int, Convert]]
    """The place and conversion of each column that needs one."""


def run(db: Connection, statement: Statement, values: Json) -> Sequence[Sequence[Any]]:
    """The rows that `statement` gives, as `db.execute` would convert them."""
    if db.dialect.name != "sqlite":
        result = db.execute(statement, values)
        return result.all() if statement.exported_columns else []
    plan = _plan(db.dialect, statement, tuple(values))
    given = [
        convert(values.get(name, own)) if convert else values.get(name, own)
        for name, own, convert in plan.parameters
    ]
    if not db.in_transaction():
        db.begin()
    driver = cast(sqlite3.Connection, db.connection.driver_connection)
    try:
        rows = [list(row) for row in driver.execute(plan.sql, given)]
    except sqlite3.Error as error:
        raise exc.DBAPIError.instance(plan.sql, None, error, sqlite3.Error) from error
    for row in rows:
        for place, convert in plan.results:
            row[place] = convert(row[place])
    return rows


@functools.lru_cache(256)
def _plan(dialect: Dialect, statement: Statement, names: tuple[str, ...]) -> _Plan:
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    needed = {name for name, bind in compiled.binds.items() if bind.required}
    if wrong := (needed - set(names)) | (set(names) - set(compiled.binds)):
        raise TypeError(f"The statement and its values disagree on `{min(wrong)}`")
    parameters = []
    for name in compiled.positiontup or ():
        bind = compiled.binds[name]
        parameters.append(
            (name, bind.value, bind.type.dialect_impl(dialect).bind_processor(dialect))
        )
    readers = [
        column.type.dialect_impl(dialect).result_processor(dialect, None)
        for column in statement.exported_columns
    ]
    return _Plan(str(compiled), parameters, [(n, read) for n, read in enumerate(readers) if read])

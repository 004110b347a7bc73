"""The database's clock, which is the only one that machines share."""

from typing import Any

from sqlalchemy import Connection, Double, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(_Now, "postgresql")
def _on_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


NOW = _Now()


def now(db: Connection) -> float:
    return db.execute(select(NOW)).scalar_one()

"""Brings a database to this release's schema. Alembic is loaded only when there is work."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from fleet.domain.failure import BadInput

HEAD = "0006"


def is_current(db: Connection) -> bool:
    if not inspect(db).has_table("alembic_version"):
        return False
    version = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or ""
    if version > HEAD:
        raise BadInput(f"The ledger has schema {version}, from a newer Fleet. Upgrade this one.")
    return version == HEAD


def upgrade(db: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if db.dialect.name == "sqlite":
        # SQLite changes a constraint by copying the table, which its foreign keys would refuse.
        db.detach()
        db.exec_driver_sql("PRAGMA foreign_keys = OFF")
    exclusive = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(1)"}
    db.exec_driver_sql(exclusive[db.dialect.name])
    if db.dialect.name == "postgresql":
        db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    config = Config(attributes={"connection": db})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, HEAD)

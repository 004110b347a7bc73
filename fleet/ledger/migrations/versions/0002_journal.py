"""Items' journals, the Celery task that holds an item, and an index for paging."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "journal",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("item_id", sa.Integer(), sa.ForeignKey("items.id"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("attempt", sa.BigInteger()),
        sa.Column("body", sa.JSON(), nullable=False),
    )
    op.create_index("ix_journal_item_id", "journal", ["item_id"])
    op.create_index("ix_journal_kind", "journal", ["kind", "at"])
    op.add_column("items", sa.Column("task_id", sa.Text()))
    op.create_index("ix_items_changed", "items", ["state", "changed_at"])

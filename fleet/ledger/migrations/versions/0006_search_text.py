"""The words by which the board finds an item."""

import sqlalchemy as sa
from alembic import op

from fleet.ledger.search_text import search_text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("items", sa.Column("search_text", sa.Text(), nullable=False, server_default=""))
    db = op.get_bind()
    stored = db.execute(sa.text("SELECT id, key, title, origin, repo FROM items"))
    rows = [
        {"id": number, "text": search_text(key, title, origin or repo)}
        for number, key, title, origin, repo in stored
    ]
    if rows:
        db.execute(sa.text("UPDATE items SET search_text = :text WHERE id = :id"), rows)

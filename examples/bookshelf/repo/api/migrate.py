"""Applies every file in migrations/. Each can safely be applied again."""

import os
from pathlib import Path

import psycopg

with psycopg.connect(os.environ["DATABASE_URL"]) as database:
    for script in sorted(Path(__file__).with_name("migrations").glob("*.sql")):
        database.execute(script.read_bytes())

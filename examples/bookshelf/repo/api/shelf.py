"""The bookshelf's API."""

import os

import psycopg
from fastapi import FastAPI
from psycopg.rows import dict_row
from pydantic import BaseModel, Field

app = FastAPI()


class NewBook(BaseModel):
    title: str = Field(pattern=r"\S")


def query(sql, *values):
    with psycopg.connect(os.environ["DATABASE_URL"], row_factory=dict_row) as database:
        return database.execute(sql, values).fetchall()


@app.get("/books")
def list_books():
    return query("SELECT * FROM books ORDER BY id")


@app.post("/books", status_code=201)
def add_book(book: NewBook):
    return query("INSERT INTO books (title) VALUES (%s) RETURNING *", book.title)[0]

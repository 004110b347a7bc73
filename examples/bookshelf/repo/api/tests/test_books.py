from fastapi.testclient import TestClient
from shelf import app

client = TestClient(app)


def test_an_added_book_is_listed():
    added = client.post("/books", json={"title": "Emma"}).json()
    assert added["title"] == "Emma"
    assert added in client.get("/books").json()


def test_a_blank_title_is_refused():
    assert client.post("/books", json={"title": " "}).status_code == 422

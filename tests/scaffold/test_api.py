"""The generated services, as their clients meet them."""

from tests.scaffold.building import DOCUMENTS, EXAMPLE

JSON = {"Content-Type": "application/json"}
PROJECTS = "/api/v1/projects"


def test_data_survives_a_kill_and_ids_never_come_back(start, tmp_path):
    api = start(EXAMPLE)
    kept = api.post("/tasks", json={"title": " as typed \x00"}).json()
    gone = api.post("/tasks", json={"title": "gone"}).json()
    api.delete(f"/tasks/{gone['id']}")
    api = start(EXAMPLE)
    assert (tmp_path / "data.sqlite3").is_file()
    assert api.get("/tasks").json() == [kept]
    assert kept["title"] == " as typed \x00"
    assert api.post("/tasks", json={"title": "new"}).json()["id"] > gone["id"]


def test_bad_requests_are_refused_and_store_nothing(start):
    api = start(EXAMPLE)
    bodies = [
        b"",
        b"null",
        b'{"title": "\\u001c\\u2003"}',
        b'{"title": "\\ud800"}',
        b'{"title": "a", "notes": null}',
        b'{"title": "a", "other": NaN}',
        b'{"title": "a", "other": ' + b"9" * 5000 + b"}",
        b'{"title": "a", "other": ' + b"[" * 300 + b"]" * 300 + b"}",
        b"[" * 100_000,
    ]
    statuses = [api.post("/tasks", content=body, headers=JSON).status_code for body in bodies]
    assert statuses == [422] * len(bodies)
    assert api.post("/tasks", json={"title": "a", "other": "x" * 1_000_000}).status_code == 413
    assert api.get(f"/tasks/{10**40}").status_code == 404
    assert api.options("/tasks/1").headers["Allow"] == "DELETE, GET, PATCH"
    assert api.get("/tasks").json() == []


def test_nested_collections(start):
    api = start(DOCUMENTS / "tracker.yaml")
    sent = {"name": "One", "code": "AB-12", "budget": 10**30 + 1, "homepage": "https://a.example"}
    created = api.post(PROJECTS, json=sent)
    one, url = created.json(), created.headers["Location"]
    other = api.post(PROJECTS, json=sent).headers["Location"]
    assert api.get(url).json().items() >= (sent | {"archived": False}).items()

    replaced = api.put(url, json={"name": "Two", "code": "AB-12"}).json()
    assert "homepage" not in replaced
    assert (replaced["id"], replaced["created_at"]) == (one["id"], one["created_at"])
    page = api.get(PROJECTS, params={"limit": 1, "offset": 1}).json()
    assert (page["total"], [project["name"] for project in page["items"]]) == (2, ["One"])
    for query in ({"limit": "true"}, {"limit": "1_0"}, {"limit": 51}, {"archived": "yes"}):
        assert api.get(PROJECTS, params=query).json()["error"]["code"] == "invalid_request"

    issue = api.post(f"{url}/issues", json={"title": "A", "priority": 1, "labels": ["x"]}).json()
    assert (issue["projectId"], issue["closed"]) == (one["id"], False)
    issue_url = f"{url}/issues/{issue['id']}"
    assert api.patch(issue_url, json={"due": None}).json() == issue | {"due": None}
    assert api.patch(issue_url).status_code == 200
    assert api.patch(issue_url, content=b"null", headers=JSON).status_code == 422
    assert api.patch(issue_url, json={"priority": True}).status_code == 422
    assert [len(api.get(f"{url}/issues?labels={q}").json()) for q in ("y,x", "y")] == [1, 0]
    assert api.post(f"{issue_url}/comments", json={"body": "b"}).json()["issueId"] == issue["id"]
    assert api.get(f"{other}/issues/{issue['id']}").json()["error"]["code"] == "not_found"

    api.delete(url)
    assert api.get(f"{issue_url}/comments").status_code == 404
    assert api.get("/api/v1/health").json() == {"status": "UP", "version": "2.1.0"}


def test_chosen_keys_pages_and_hidden_fields(start, tmp_path):
    api = start(DOCUMENTS / "shop.yaml")
    for sku in ("aaa", "bbb", "ccc"):
        api.post("/products/", json={"sku": sku, "name": sku.upper(), "price": 1.5})
    again = api.post("/products/", json={"sku": "aaa", "name": "Other", "price": 1})
    assert (again.status_code, again.headers["Content-Type"]) == (409, "application/problem+json")
    page = api.get("/products/", params={"page": 2, "per_page": 2})
    assert page.headers["X-Total-Count"] == "3"
    assert page.json() == {
        "data": [{"sku": "ccc", "name": "CCC"}],
        "meta": {"page": 2, "totalPages": 2, "hasMore": False},
    }
    assert api.patch("/products/aaa", json={}).status_code == 422
    assert api.delete("/products/aaa").json() == {"deleted": True}

    customer = api.post("/customers", json={"email": "a@example.com", "password": "open sesame"})
    assert customer.json() == {"id": 1, "email": "a@example.com"}
    assert b"sesame" not in (tmp_path / "data.sqlite3").read_bytes()

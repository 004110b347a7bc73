"""Plain FastAPI under /v1: nested, paged, enveloped, seeded, trimming and normalising."""

import dbm.dumb
import os
import shelve
from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID, uuid4

from fastapi import APIRouter, FastAPI, Header, HTTPException, Query
from pydantic import BaseModel, Field, StringConstraints

FAULT = os.environ.get("FAULT")
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class NewProject(BaseModel):
    name: Name
    code: str = Field(pattern=r"^[A-Z]{3}-[0-9]{2}$")
    secret: str | None = None


class NewTicket(BaseModel):
    title: Name
    points: int = Field(1, ge=1, le=8)
    state: Literal["open", "closed"] = "open"
    due: datetime | None = None
    labels: list[str] = []


store = shelve.Shelf(dbm.dumb.open("data"))  # noqa: SIM115
projects = store.get("projects") or {
    key: {"id": key, "name": f"Seed {n}", "code": "AAA-00"}
    for n, key in enumerate(uuid4() for _ in range(12))
}
tickets = store.get("tickets", {})
router = APIRouter(prefix="/v1")


def saved(record=None):
    store.update(projects=projects, tickets=tickets)
    store.sync()
    return record


def found(record):
    if record is None:
        raise HTTPException(404, "Not here")
    return record


def ticket_of(project_id, ticket_id):
    ticket = found(tickets.get(ticket_id))
    return found(ticket if ticket["project_id"] == project_id else None)


def fields_of(ticket):
    due = ticket.due and ticket.due.replace(tzinfo=ticket.due.tzinfo or UTC).isoformat()
    return ticket.model_dump() | {"due": due}


@router.get("/projects/")
async def list_projects(offset: int = Query(0, ge=0), limit: int = Query(5, ge=1, le=50)):
    return {"items": list(projects.values())[offset : offset + limit], "total": len(projects)}


@router.post("/projects/", status_code=201)
async def create_project(project: NewProject):
    if any(other["name"] == project.name for other in projects.values()):
        raise HTTPException(409, "That name is taken")
    key = uuid4()
    projects[key] = project.model_dump(exclude={"secret"}) | {"id": key}
    return saved(projects[key])


@router.get("/projects/{project_id}")
async def read_project(project_id: UUID):
    return found(projects.get(project_id))


@router.get("/projects/{project_id}/tickets")
async def list_tickets(project_id: UUID):
    found(projects.get(project_id))
    return [t for t in tickets.values() if t["project_id"] == project_id or FAULT == "unscoped"]


@router.post("/projects/{project_id}/tickets", status_code=201)
async def create_ticket(project_id: UUID, ticket: NewTicket):
    found(projects.get(project_id))
    key = max(tickets, default=0) + 1
    tickets[key] = fields_of(ticket) | {"id": key, "project_id": project_id}
    return saved(tickets[key])


@router.get("/projects/{project_id}/tickets/{ticket_id}")
async def read_ticket(project_id: UUID, ticket_id: int):
    return ticket_of(project_id, ticket_id)


@router.put("/projects/{project_id}/tickets/{ticket_id}")
async def replace_ticket(project_id: UUID, ticket_id: int, ticket: NewTicket):
    replaced = ticket_of(project_id, ticket_id) | fields_of(ticket)
    if FAULT != "put_not_stored":
        tickets[ticket_id] = replaced
    return saved(replaced)


@router.delete("/projects/{project_id}/tickets/{ticket_id}", status_code=204)
async def delete_ticket(project_id: UUID, ticket_id: int):
    del tickets[ticket_of(project_id, ticket_id)["id"]]
    saved()


@router.get("/audit")
async def audit(authorization: str = Header("")):
    raise HTTPException(401, "Sign in")


app = FastAPI()
app.include_router(router)
app.get("/health")(lambda: {"status": "ok"})

"""A correct task service that the scaffold did not write, its brief, and faults to seed in it.

The service's own tests pass with every fault, so only the fleet's lanes can tell. Files that pytest
or ruff would take for this project's own are kept with `.txt` after their names.
"""

from pathlib import Path
from typing import NamedTuple

BRIEF = Path(__file__).with_name("brief")
_SERVICE = Path(__file__).with_name("service")


class Fault(NamedTuple):
    """`old` becomes `new` in `file`. The start of the `signature` of a finding that it causes."""

    signature: str
    old: str
    new: str
    file: str = "app.py"


FAULTS = {
    "dead_button": Fault(
        "browser:text_missing:", '<button type="submit">', '<button type="button">', "index.html"
    ),
    "dead_delete_button": Fault(
        "browser:text_present:", "remove.onclick =", "remove.onclock =", "index.html"
    ),
    "patch_not_persisted": Fault(
        "api:update_not_stored:PATCH /tasks/{taskId} title",
        "set fields = ? where id = ?",
        "set fields = ? where id = -?",
    ),
    "patch_changes_every_task": Fault(
        "api:other_record_changed:PATCH /tasks/{taskId}",
        "set fields = ? where id = ?",
        "set fields = ? where ?",
    ),
    "whitespace_title": Fault(
        "api:blank_accepted:POST /tasks title", "and value.strip() and", "and value and"
    ),
    "delete_does_nothing": Fault(
        "api:not_deleted:DELETE /tasks/{taskId}", "set deleted = 1", "set deleted = 0"
    ),
    "wrong_status": Fault("api:wrong_status:POST /tasks", "return 201,", "return 200,"),
    "unknown_id_500": Fault(
        "api:server_error:GET /tasks/{taskId}", '404, "no such task"', '500, "no such task"'
    ),
    "dropped_field": Fault(
        "api:field_not_stored:POST /tasks notes",
        "DEFAULTS | fields",
        'DEFAULTS | fields | {"notes": ""}',
    ),
    "lost_on_restart": Fault("api:lost_on_restart:POST /tasks", '"tasks.db"', '":memory:"'),
    "list_shows_deleted": Fault(
        "api:deleted_still_listed:GET /tasks", "where not deleted order", "order"
    ),
    "list_shows_one": Fault("api:created_not_listed:GET /tasks", "order by id", "limit 1"),
    "wrong_type": Fault("api:wrong_body:POST /tasks id", '{"id": task_id}', '{"id": str(task_id)}'),
    "any_priority": Fault(
        "api:invalid_accepted:POST /tasks priority", "value in PRIORITIES", "isinstance(value, str)"
    ),
    "crash_on_generated_input": Fault(
        "api:no_response:POST /tasks",
        '"notes": lambda value: isinstance(value, str)',
        '"notes": lambda value: value.encode() is not None',
    ),
}


def reference_files(fault=None):
    """The repository's files by path, with one of FAULTS seeded if it is named."""
    files = {
        path.relative_to(_SERVICE).as_posix().removesuffix(".txt"): path.read_text()
        for path in sorted(_SERVICE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    files["openapi.yaml"] = (BRIEF / "openapi.yaml").read_text()
    if fault:
        _, old, new, name = FAULTS[fault]
        assert files[name].count(old) == 1, f"{fault} no longer applies"
        files[name] = files[name].replace(old, new)
    return files

"""Works out what a collection stores, and where the value of each field comes from."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from fleet.scaffold.bodies import listed, request_shape, response_shape
from fleet.scaffold.layout import Collection
from fleet.scaffold.names import attributes, plain, singular, words
from fleet.scaffold.refusal import CannotBuild, concerning
from fleet.scaffold.shapes import ABSENT, Field, Reader, Shape, is_always_set

WRITES = ("create", "replace", "update")

_TEXT_IDS = {
    "str(uuid.uuid4())": "3f2b8c1e-7a4d-4e9b-8c5f-d1a6e0b7c9f2",
    "secrets.token_hex(16)": "3f2b8c1e7a4d4e9b8c5fd1a6e0b7c9f2",
    "secrets.token_hex(12)": "3f2b8c1e7a4d4e9b8c5fd1a6",
    "secrets.token_hex(8)": "3f2b8c1e7a4d4e9b",
}
_CREATED = re.compile(
    r"timestamp|(date)?(creat(e|ed|ion)|inserted|added|placed|posted|submitted|registered|joined"
    r"|recorded|received|opened|uploaded)(at|on|date|time|timestamp)?"
)
_UPDATED = re.compile(r"(date|last)?(updated?|modified|changed)(at|on|date|time)?")


@dataclass
class Record:
    """`inputs` and `outputs` are by action. `new_key` is None where the client gives the key."""

    collection: Collection
    ancestors: tuple["Record", ...]
    inputs: dict[str, Shape]
    outputs: dict[str, Shape | None]
    shape: Shape
    key: Field | None = None
    id_names: set[str] = field(default_factory=set)
    new_key: str | None = None
    links: dict[str, "Record"] = field(default_factory=dict)
    created: dict[str, str] = field(default_factory=dict)
    updated: dict[str, str] = field(default_factory=dict)

    @property
    def plural(self) -> str:
        return words(self.collection.segments[-1])

    @property
    def noun(self) -> str:
        return singular(self.plural)

    def attribute(self, name: str) -> str:
        return attributes(member.name for member in self.shape.fields)[name]

    def is_written(self, name: str, action: str) -> bool:
        """Whether the value that a client sends is the one that is stored."""
        if self.key and name == self.key.name:
            return action == "create" and self.new_key is None
        return name not in self.links and self.shape.get(name) is not None


def describe_record(
    reader: Reader, collection: Collection, parent: Record | None, non_blank: set[str]
) -> Record:
    """`non_blank` names the fields, beside a required name or title, that must not be blank."""
    inputs, outputs, shown = {}, {}, {}
    for action, operation in collection.operations.items():
        with concerning(operation.name):
            if action in WRITES:
                inputs[action] = request_shape(reader, operation)
            output = outputs[action] = response_shape(reader, operation)
            if output and action != "delete":
                shown[action] = listed(output)[0] if action == "list" else output
                if shown[action].kind not in ("object", "any"):
                    raise CannotBuild("its response is not a record")
    inputs = _with_blank_rule(inputs, non_blank)
    stored = _union([shown[action] for action in sorted(shown, key="get".__ne__)])
    ancestors = (*parent.ancestors, parent) if parent else ()
    record = Record(collection, ancestors, inputs, outputs, stored or inputs["create"])
    with concerning(collection.subject):
        _find_key(reader, record)
        _find_links(record)
        _check_inputs(record)
        fields = tuple(_as_stored(record, member) for member in record.shape.fields)
    record.shape = Shape("object", fields=fields, name=record.shape.name)
    return record


def _with_blank_rule(inputs: dict[str, Shape], others: set[str]) -> dict[str, Shape]:
    required = {f.name for shape in inputs.values() for f in shape.fields if f.required}
    names = others | {name for name in required if plain(name) in ("name", "title")}

    def marked(member: Field, action: str) -> Field:
        is_text = member.shape.kind == "string" and "enum" not in member.shape.rules
        default = ABSENT if action == "update" or member.required else member.default
        return replace(member, non_blank=is_text and member.name in names, default=default)

    return {
        action: replace(shape, fields=tuple(marked(member, action) for member in shape.fields))
        for action, shape in inputs.items()
    }


def _union(shapes: list[Shape]) -> Shape | None:
    fields: dict[str, Field] = {}
    for member in (member for shape in shapes for member in shape.fields):
        first = fields.get(member.name, member)
        fields[member.name] = replace(
            first,
            shape=replace(first.shape, nullable=first.shape.nullable and member.shape.nullable),
            required=first.required or member.required,
        )
    return Shape("object", fields=tuple(fields.values()), name=shapes[0].name) if fields else None


def _find_key(reader: Reader, record: Record) -> None:
    in_paths = []
    for operation in record.collection.operations.values():
        for name in re.findall(r"\{([^{}/]*)\}/?$", operation.path):
            record.id_names.add(plain(name))
            named = [p for p in operation.parameters if (p["in"], p["name"]) == ("path", name)]
            in_paths += [reader.request(parameter.get("schema", {})) for parameter in named]
    noun = plain(record.noun)
    wanted = sorted(record.id_names) + sorted(name.removeprefix(noun) for name in record.id_names)
    by_name = {plain(member.name): member for member in record.shape.fields}
    key = next((by_name[name] for name in [*wanted, "id", f"{noun}id"] if name in by_name), None)
    if key is None:
        if record.id_names:
            raise CannotBuild("no field of the record is the id in its path")
        return
    record.key = key
    given = record.inputs["create"].get(key.name)
    if key.shape.kind not in ("string", "integer"):
        raise CannotBuild(f"its id `{key.name}` is neither a string nor an integer")
    if not (given and given.required):
        record.new_key = _new_key(key, in_paths)


def _new_key(key: Field, in_paths: list[Shape]) -> str:
    """The expression for a fresh id that both the record's and the paths' schemas allow."""
    makers: dict[str, Any] = {"{table}.next_number(db)": 1}
    if key.shape.kind == "string":
        makers = _TEXT_IDS | {"str({table}.next_number(db))": "1"}
    for maker, value in makers.items():
        number = int(value) if str(value) == "1" else None
        if key.shape.accepts(value) and all(
            shape.accepts(str(value)) or (number and shape.accepts(number)) for shape in in_paths
        ):
            return maker
    raise CannotBuild(f"the scaffold cannot make values that fit its id `{key.name}`")


def _find_links(record: Record) -> None:
    for ancestor in record.ancestors:
        if ancestor.key is None:
            raise CannotBuild(f"the {ancestor.plural} that it is nested in have no id")
        noun, key = plain(ancestor.noun), plain(ancestor.key.name)
        names = (ancestor.id_names - {key}) | {noun + key, f"{noun}id"}
        for member in record.shape.fields:
            if plain(member.name) in names and member is not record.key:
                if member.shape.kind not in ("string", ancestor.key.shape.kind):
                    raise CannotBuild(f"`{member.name}` cannot hold the id of its {ancestor.noun}")
                record.links[member.name] = ancestor


def _check_inputs(record: Record) -> None:
    for action, shape in record.inputs.items():
        for given in shape.fields:
            stored = record.shape.get(given.name)
            if stored and record.is_written(given.name, action):
                if not stored.shape.holds(given.shape):
                    raise CannotBuild(f"requests and responses disagree about `{given.name}`")
            elif not (stored or given.write_only or "password" in plain(given.name)):
                raise CannotBuild(f"no response shows `{given.name}`, so its purpose is not known")


def _as_stored(record: Record, member: Field) -> Field:
    """The field with its starting value, if a record can be created without one."""
    stored = Field(member.name, member.shape.loosened(), member.required, member.default)
    if member is record.key or member.name in record.links:
        return replace(stored, required=True, default=ABSENT)
    given = record.inputs["create"].get(member.name)
    is_writable = any(shape.get(member.name) for shape in record.inputs.values())
    if not is_writable and _note_timestamp(record, member):
        return replace(stored, required=True, default=ABSENT)
    if given and is_always_set(given) and (member.shape.nullable or not given.shape.nullable):
        return replace(stored, required=True, default=ABSENT)
    if not member.required or member.default is not ABSENT:
        return stored
    starts: list[Any] = [None] if member.shape.kind != "any" or is_writable else []
    if not member.read_only and member.shape.kind != "any":
        starts += [False, [], *member.shape.rules.get("enum", [])]
    if is_writable:
        starts += ["", 0, {}]
    for value in starts:
        if member.shape.accepts(value):
            return replace(stored, default=value)
    raise CannotBuild(f"nothing says what `{member.name}` of a new {record.noun} is")


def _note_timestamp(record: Record, member: Field) -> bool:
    name, form = plain(member.name), member.shape.rules.get("format")
    if member.shape.kind != "string" or form not in ("date-time", "date", None):
        return False
    moment = "now()[:10]" if form == "date" else "now()"
    if _UPDATED.fullmatch(name):
        record.updated[member.name] = moment
    elif _CREATED.fullmatch(name):
        record.created[member.name] = moment
    return member.name in record.created | record.updated

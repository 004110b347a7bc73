import copy
import json
import os

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.domain.failure import BadInput
from fleet.domain.openapi import Api
from fleet.intake.brief import Brief
from fleet.intake.openapi import read_openapi
from fleet.intake.source import Source
from tests.support.repos import write_files

HEAD = "openapi: 3.0.3\ninfo: {title: Notes, version: 1.0}\n"
NOTES = (
    HEAD
    + """paths:
  /notes:
    get:
      responses:
        200:
          description: ok
          content:
            application/json:
              schema:
                $ref: REF
"""
)
SWAGGER = """swagger: 2.0
info: {title: Old, version: "1"}
host: example.invalid
securityDefinitions: {login: {type: basic}}
parameters:
  Body: {in: body, name: note, required: true, schema: {$ref: "#/definitions/Page«Note»"}}
paths:
  /notes/{id}:
    parameters: [{in: path, name: id, required: true, type: integer}]
    put:
      parameters:
        - $ref: "#/parameters/Body"
        - {in: query, name: tags, type: array, items: {type: string}}
      responses:
        200: {description: ok, schema: {$ref: "#/definitions/Page«Note»"}}
    post:
      parameters: [{in: formData, name: photo, type: file, required: true}]
      responses:
        204: {description: ok, headers: {X-Left: {type: integer}}}
definitions:
  Page«Note»: {type: object, properties: {due: {type: string, x-nullable: true}}}
"""


def load(tmp_path, files):
    write_files(tmp_path / "brief", files)
    return Brief.load(tmp_path / "brief")


def refusal(tmp_path, files):
    with pytest.raises(BadInput) as caught:
        load(tmp_path, files)
    return f"{os.path.relpath(caught.value.file, tmp_path / 'brief')}:{caught.value.line}", str(
        caught.value.cause
    )


def answer(brief):
    api = Api(brief.openapi)
    return api.json_schema(api.operations[0].responses["200"])


def test_every_public_document_becomes_valid_self_contained_openapi_3(public):
    counts = {}
    for path in [*(public / "openapi").iterdir(), public / "catalog" / "cfactory"]:
        document = Brief.load(path).openapi
        assert Brief(openapi=json.loads(json.dumps(document))).openapi == document
        assert document["openapi"].startswith("3.")
        assert "host" not in document and "//" not in str(document.get("servers"))
        counts[path.stem] = len(Api(document).operations)
    assert counts == {
        "azure-todo": 12,
        "goswagger-todo-list": 4,
        "oai-petstore": 3,
        "oai-petstore-expanded": 4,
        "realworld-conduit": 19,
        "redocly-cafe-multifile": 12,
        "cfactory": 8,
    }


def test_a_discriminator_follows_its_files_into_components(public):
    document = Brief.load(public / "openapi" / "redocly-cafe-multifile").openapi
    mapping = document["components"]["schemas"]["MenuItem"]["discriminator"]["mapping"]
    assert mapping["beverage"] == "#/components/schemas/Beverage"


def test_scalars_are_those_of_yaml_1_2(tmp_path):
    note = "enum: [no, on, 2024-01-31, 12:30, 1e3, 007, true, .inf]"
    brief = load(tmp_path, {"api.yaml": NOTES.replace("REF", "n.yaml"), "n.yaml": note})
    assert answer(brief)["enum"] == ["no", "on", "2024-01-31", "12:30", 1000, "007", True, ".inf"]
    assert (brief.title, brief.openapi["info"]["version"]) == ("Notes", "1.0")


def test_json_with_tabs_and_escapes(tmp_path):
    title = "😀 \\ud83d\\ude00 \u2028 \x7f /"
    document = {"openapi": "3.1.0", "info": {"title": title, "version": "1"}, "paths": {}}
    for ascii_only in (True, False):
        text = "\ufeff" + json.dumps(document, indent="\t", ensure_ascii=ascii_only)
        assert load(tmp_path, {"x.json": text}).openapi == document


def test_files_are_bundled_with_their_names_and_may_recurse(tmp_path):
    files = {
        "api.yaml": NOTES.replace("REF", "a/Note.yaml") + "components: {schemas: {$ref: all.yaml}}",
        "all.yaml": "Label: {$ref: a/tag%20file.yaml}",
        "a/Note.yaml": "properties:\n  parent: {$ref: Note.yaml}\n  twin: {$ref: ../b/Note.yaml}\n"
        "  tag: {$ref: tag file.yaml}\n  same: {$ref: '../api.yaml#/components/schemas/Label'}",
        "a/tag file.yaml": "type: string",
        "b/Note.yaml": "type: integer",
    }
    brief = load(tmp_path, files)
    names = {key: node["$ref"].split("/")[-1] for key, node in answer(brief)["properties"].items()}
    assert names == {"parent": "Note", "twin": "Note2", "tag": "Label", "same": "Label"}
    assert brief.openapi["components"]["schemas"]["Label"] == {"type": "string"}


def test_addresses_are_dropped_but_properties_of_those_names_stay(tmp_path):
    away = "[{url: 'https://example.invalid'}]"
    text = NOTES.replace("REF", "n.yaml").replace(
        "    get:\n",
        f"    servers: {away}\n    get:\n      servers: {away}\n      x-keep: 1\n"
        "      x-sample: {$ref: 'https://example.invalid/x'}\n",
    )
    note = "properties: {servers: {type: string}, $ref: {type: string}, x-id: {$ref: '#/x-id'}}\n"
    brief = load(tmp_path, {"a.yaml": f"{text}servers: {away}", "n.yaml": note + "x-id: {}"})
    assert "example.invalid" not in json.dumps(brief.openapi)
    assert list(answer(brief)["properties"]) == ["servers", "$ref", "x-id"]
    assert Api(brief.openapi).operations[0].spec["x-keep"] == 1


def test_swagger_2_is_converted(tmp_path):
    document = load(tmp_path, {"old.yml": SWAGGER}).openapi
    assert Brief(openapi=document).openapi == document
    api = Api(document)
    put, post = api.operations
    assert api.json_schema(put.request_body)["properties"]["due"]["nullable"] is True
    assert [(p["name"], p["schema"]["type"], p.get("explode")) for p in put.parameters] == [
        ("id", "integer", None),
        ("tags", "array", False),
    ]
    form = post.request_body["content"]["multipart/form-data"]["schema"]
    assert form["properties"]["photo"] == {"type": "string", "format": "binary"}
    assert document["components"]["securitySchemes"]["login"] == {"type": "http", "scheme": "basic"}
    assert "host" not in document


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("../outside.yaml", "leaves the brief's folder"),
        ("%2e%2e/outside.yaml", "leaves the brief's folder"),
        ("link.txt", "leaves the brief's folder"),
        ("up/outside.yaml", "leaves the brief's folder"),
        ("{root}/outside.yaml", "absolute path"),
        ("file://{root}/outside.yaml", "nothing is fetched"),
        ("https://example.invalid/a.yaml", "nothing is fetched"),
        ("//example.invalid/a.yaml", "nothing is fetched"),
        ("gone.yaml", "does not exist"),
        ("#/components/schemas/Gone", "points at nothing"),
        ("#/paths/~1notes/get/responses/200/content/application~1json/schema", "circle"),
    ],
)
def test_a_reference_stays_in_the_folder_and_leads_somewhere(tmp_path, reference, cause):
    write_files(tmp_path, {"outside.yaml": "type: string", "brief/keep.txt": ""})
    (tmp_path / "brief" / "link.txt").symlink_to(tmp_path / "outside.yaml")
    (tmp_path / "brief" / "up").symlink_to(tmp_path)
    text = NOTES.replace("REF", json.dumps(reference.format(root=tmp_path)))
    place, said = refusal(tmp_path, {"api.yaml": text})
    assert place == "api.yaml:12"
    assert cause in said


def fan(template, levels=12):
    return "".join(
        template.replace("THIS", str(n + 1)).replace("LAST", str(n)) for n in range(levels)
    )


ALIASES = HEAD + "x-0: &a0 [x]\n" + fan("x-THIS: &aTHIS [" + "*aLAST," * 9 + "]\n")
LONG_ALIASES = HEAD + f"x-a: &a {'x' * 100_000}\nx-b: [{'*a,' * 300}]"
SCHEMAS = HEAD + "paths: {}\ncomponents:\n  schemas:\n    S0: {}\n"
REFS = SCHEMAS + fan("    STHIS: {allOf: [" + "{$ref: '#/components/schemas/SLAST'}," * 9 + "]}\n")
CHAIN = SCHEMAS + fan("    STHIS: {items: {$ref: '#/components/schemas/SLAST'}}\n", 2000)
BAD = {
    "aliases": (ALIASES, 9, "once its aliases are expanded"),
    "long aliases": (LONG_ALIASES, 4, "once its aliases are expanded"),
    "alias loop": (HEAD + "x-a: &a [*a]", 3, "holds itself"),
    "refs": (REFS, 13, "with its $refs expanded"),
    "chain": (CHAIN, 106, "with its $refs expanded"),
    "inlined loop": (HEAD + "paths: {}\ntags: [{$ref: '#/tags'}]", 4, "nested too deeply"),
    "deep": (HEAD + "x-a: " + "[" * 100_000, 3, "nested too deeply"),
    "duplicate": (HEAD + "paths: {}\npaths: {}", 4, "duplicate key `paths`, first given on line 3"),
    "tab": (HEAD + "paths:\n\t/a: {}", 4, "not tabs"),
    "tag": (HEAD + "paths: !include x.yaml", 3, "tag !include"),
    "two": (HEAD + "---\n" + HEAD, 4, "second YAML document"),
    "version": ("openapi: 4.0.0", 1, "not supported"),
    "no info": ("openapi: 3.0.0\npaths: {}", 1, '"info" is a required property'),
    "type": (NOTES.replace("$ref: REF", "type: strin"), 12, "strin"),
    "type 3.1": (NOTES.replace("$ref: REF", "type: strin").replace("3.0.3", "3.1.0"), 12, "strin"),
    "parameter": (NOTES.replace("$ref: REF", "{}").replace("/notes", "/{id}"), 5, "not declared"),
    "large": ("#" * 10_000_001, None, "too large"),
}


@pytest.mark.parametrize(("text", "line", "cause"), BAD.values(), ids=BAD)
def test_a_bad_document_is_refused_with_its_line(tmp_path, text, line, cause):
    place, said = refusal(tmp_path, {"openapi.yaml": text})
    assert cause in said
    assert place == f"openapi.yaml:{line}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"openapi": "3.0.0",\n"a": 1,}', "not valid JSON"),
        ('{"openapi": "3.0.0",\n"openapi": "3.1.0"}', "duplicate key"),
        pytest.param('{"a":\n' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_is_refused_with_its_line(tmp_path, text, cause):
    place, said = refusal(tmp_path, {"openapi.json": text})
    assert place == "openapi.json:2"
    assert cause in said


def test_a_fault_in_another_file_names_that_file(tmp_path):
    files = {"api.yaml": NOTES.replace("REF", "n.yaml"), "n.yaml": "type: object\n\nrequired: yes"}
    assert refusal(tmp_path, files)[0] == "n.yaml:3"


def test_a_document_given_in_python_may_name_no_file():
    with pytest.raises(BadInput, match="without a folder"):
        Brief(openapi=yaml.safe_load(NOTES.replace("REF", "pyproject.toml")))


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


@settings(max_examples=150)
@given(
    st.sampled_from([SWAGGER, *(NOTES.replace("3.0.3", v) for v in ("3.0.3", "3.1.0"))]),
    st.integers(0, 200),
    st.sampled_from([None, 1, "x", [], {}, [{}], True, {"$ref": "#"}, {"$ref": "#/info/title"}]),
)
def test_a_damaged_document_is_read_or_refused_but_never_crashes(text, index, junk):
    document = json.loads(json.dumps(yaml.load(text.replace("$ref: REF", "{}"), yaml.CSafeLoader)))
    found = list(slots(document))
    node, key = found[index % len(found)]
    node[key] = copy.deepcopy(junk)
    try:
        assert read_openapi(Source("doc", document), None)["openapi"].startswith("3.")
    except BadInput as refused:
        assert refused.file == "doc"


@pytest.mark.parametrize(
    ("server", "base_path"),
    [
        ({"url": "https://example.invalid/api/v1/"}, "/api/v1"),
        ({"url": "//example.invalid/{v}", "variables": {"v": {"default": "v2"}}}, "/v2"),
        ({"url": "https://example.invalid//other.invalid"}, ""),
        ({"url": "/../up"}, ""),
    ],
)
def test_of_a_server_only_its_base_path_is_kept(server, base_path):
    info = {"title": "t", "version": "1"}
    brief = Brief(openapi={"openapi": "3.0.0", "info": info, "paths": {}, "servers": [server]})
    assert Api(brief.openapi).base_path == base_path

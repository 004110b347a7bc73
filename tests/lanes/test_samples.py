import pytest
from openapi_schema_validator import OAS30WriteValidator, oas30_format_checker

from fleet.domain.openapi import Api
from fleet.tfactory.lanes.api.fields import same
from fleet.tfactory.lanes.api.samples import Samples

NODE = {"$ref": "#/components/schemas/Node"}
CHILDREN = {"type": "array", "items": NODE}
DOCUMENT = {"components": {"schemas": {"Node": {"properties": {"children": CHILDREN}}}}}


@pytest.mark.parametrize(
    "schema",
    [
        *({"type": "string", "format": name} for name in ("date", "date-time", "uuid", "email")),
        {"type": "string", "pattern": r"^[A-Z]{2}\d+$", "maxLength": 8},
        {"type": "string", "minLength": 30},
        {"type": "string", "maxLength": 2},
        {"type": "integer", "minimum": 1900, "maximum": 2100},
        {"type": "integer", "maximum": -5},
        {"type": "integer", "multipleOf": 15, "maximum": 60},
        {"type": "number", "minimum": 0, "maximum": 0.1, "exclusiveMinimum": True},
        {"type": "array", "minItems": 2, "uniqueItems": True, "items": {"enum": ["a", "b"]}},
        {"type": "object", "required": ["id"], "properties": {"id": {"readOnly": True}}},
        {"oneOf": [{"type": "integer"}, {"type": "boolean"}]},
        NODE,
    ],
    ids=str,
)
def test_samples_fit_their_schema(schema):
    samples = Samples(Api(DOCUMENT))
    validator = OAS30WriteValidator(DOCUMENT | schema, format_checker=oas30_format_checker)
    for _ in range(20):
        validator.validate(samples.value(schema))


@pytest.mark.parametrize(
    ("written", "read", "equal"),
    [
        ("2031-02-03T10:30:00Z", "2031-02-03T11:30:00.000+01:00", True),
        ("2031-02-03T10:30:00Z", "2031-02-03T10:31:00Z", False),
        (["a", "b"], ["b", "a"], True),
        (["a"], [], False),
        (2.5, "2.50", True),
        (True, False, False),
        ("Sample 1", None, False),
    ],
)
def test_a_value_reads_back_in_any_spelling_but_not_as_another(written, read, equal):
    assert same(written, read) is equal

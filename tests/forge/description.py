"""GitHub's published OpenAPI description, as a judge of requests and replies."""

import json
import re

from openapi_schema_validator import OAS30Validator

from tests.forge.peers import installed

_EVERYWHERE = (401, 403, 429, 502)
"""Authentication, rate limits and outages are documented once, and not for each operation."""
_PLAIN = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}


class Description:
    def __init__(self):
        self.document = json.loads(
            (installed("github-openapi") / "api.github.com.json").read_text()
        )

    def resolved(self, node):
        while "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            node = self.document["components"][kind][name]
        return node

    def operation(self, method, path):
        """The operation, and the values of its path's parameters."""
        for template in sorted(self.document["paths"], key=lambda name: name.count("{")):
            operation = self.document["paths"][template].get(method.lower())
            if operation and template.count("/") == path.count("/"):
                pattern = re.sub(r"\{[^}]+\}", "([^/]+)", template)
                if found := re.fullmatch(pattern, path):
                    names = re.findall(r"\{([^}]+)\}", template)
                    return operation, dict(zip(names, found.groups(), strict=True))
        raise AssertionError(f"GitHub has no {method} {path}")

    def check_request(self, operation, given, body):
        """Returns the parameters, typed. A field that GitHub would ignore is an error here."""
        declared = {p["name"]: p for p in map(self.resolved, operation.get("parameters", ()))}
        typed = {}
        for name, text in given.items():
            assert name in declared, f"{operation['operationId']} takes no parameter {name}"
            schema = self.resolved(declared[name]["schema"])
            typed[name] = int(text) if schema.get("type") == "integer" else text
            self._check(schema, typed[name])
        if body is not None or operation.get("requestBody", {}).get("required"):
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            self._check(schema | {"additionalProperties": False}, body)
        return typed

    def reply(self, operation, status, facts):
        """`facts`, with whatever else the schema requires, having been checked against it."""
        if status < 400 or (str(status) in operation["responses"] and status != 422):
            response = self.resolved(operation["responses"][str(status)])
            schema = response["content"]["application/json"]["schema"]
        else:
            assert status in (*_EVERYWHERE, 422), f"{operation['operationId']} has no {status}"
            schema = {"$ref": "#/components/schemas/basic-error"}
        body = self._filled(schema, facts)
        self._check(schema, body)
        return body

    def _check(self, schema, value):
        validator = OAS30Validator(schema | {"components": self.document["components"]})
        for error in validator.iter_errors(value):
            # GitHub marks an enum as nullable without listing null among its values.
            is_null = error.instance is None and error.schema.get("nullable")
            assert is_null, f"{error.json_path}: {error.message[:500]}"

    def _filled(self, schema, facts):
        schema = self.resolved(schema)
        if isinstance(facts, list):
            return [self._filled(schema["items"], entry) for entry in facts]
        if isinstance(facts, dict) and "allOf" in schema:
            schema = self.resolved(schema["allOf"][0])
        if isinstance(facts, dict) and "anyOf" in schema:
            kinds = map(self.resolved, schema["anyOf"])
            schema = next((k for k in kinds if set(facts) <= set(k.get("properties", ()))), schema)
        if not isinstance(facts, dict) or "properties" not in schema:
            return facts
        known = schema["properties"]
        assert set(facts) <= set(known), f"GitHub sends no {set(facts) - set(known)}"
        absent = [name for name in schema.get("required", ()) if name not in facts]
        return {name: self._least(known[name]) for name in absent} | {
            name: self._filled(known[name], value) for name, value in facts.items()
        }

    def _least(self, schema):
        schema = self.resolved(schema)
        if "enum" in schema:
            return schema["enum"][0]
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return self._least(choices[0])
        if schema.get("nullable"):
            return None
        return _PLAIN[schema["type"]] if schema.get("type") in _PLAIN else self._filled(schema, {})

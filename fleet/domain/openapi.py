"""A view of an OpenAPI 3 document whose every `$ref` points inside it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from fleet.domain.document import Json

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


def is_json(media_type: str) -> bool:
    essence = media_type.partition(";")[0].strip().lower()
    return essence in ("application/json", "*/*") or essence.endswith("+json")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    spec: Json
    parameters: tuple[Json, ...]
    request_body: Json | None
    responses: dict[str, Json]
    secured: bool

    @property
    def name(self) -> str:
        """As in `POST /pets`: how criteria and findings refer to an operation."""
        return f"{self.method} {self.path}"

    @property
    def success(self) -> str | None:
        """The lowest documented 2xx status."""
        return min((status for status in self.responses if status.startswith("2")), default=None)


class Api:
    def __init__(self, document: Json) -> None:
        self.document = document

    def resolve(self, node: Any) -> Json:
        """Follow `$ref`s at the top of `node`. Keys beside a `$ref` win over its target's."""
        seen = set()
        while isinstance(node, dict) and isinstance(ref := node.get("$ref"), str):
            if ref in seen:
                return {}
            seen.add(ref)
            target: Any = self.document
            for part in unquote(ref).split("/")[1:]:
                name = part.replace("~1", "/").replace("~0", "~")
                target = target[int(name)] if isinstance(target, list) else target[name]
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = (target if isinstance(target, dict) else {}) | beside
        return node if isinstance(node, dict) else {}

    def flatten(self, schema: Any) -> Json:
        """A schema with its `$ref` followed and its `allOf` merged, at the top level only."""
        merged: Json = {}
        pending, seen = [schema], set()
        while pending:
            node = pending.pop(0)
            if id(node) in seen:
                continue
            seen.add(id(node))
            part = self.resolve(node)
            pending[:0] = part.get("allOf", [])
            for key, value in part.items():
                if key == "properties":
                    known = merged.setdefault(key, {})
                    for name, field in value.items():
                        known[name] = {"allOf": [known[name], field]} if name in known else field
                elif key == "required" and isinstance(value, list):
                    merged[key] = list(dict.fromkeys([*merged.get(key, []), *value]))
                elif key != "allOf":
                    merged.setdefault(key, value)
        return merged

    def json_schema(self, holder: Json | None) -> Json | None:
        """The flattened JSON schema of a request body or response, if it has one."""
        for media_type, media in (holder or {}).get("content", {}).items():
            if is_json(media_type) and "schema" in media:
                return self.flatten(media["schema"])
        return None

    @property
    def base_path(self) -> str:
        """Such as `/v1`. A service may serve its paths under it, or at the root."""
        return "".join(server["url"] for server in self.document.get("servers", [])[:1])

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(
            self._operation(method, path, item)
            for path, node in self.document.get("paths", {}).items()
            if path.startswith("/")
            for item in [self.resolve(node)]
            for method in item
            if method in METHODS
        )

    def _operation(self, method: str, path: str, item: Json) -> Operation:
        spec = item[method]
        listed = map(self.resolve, [*item.get("parameters", []), *spec.get("parameters", [])])
        security = spec.get("security", self.document.get("security", []))
        return Operation(
            method=method.upper(),
            path=path,
            spec=spec,
            parameters=tuple({(p["in"], p["name"]): p for p in listed}.values()),
            request_body=self.resolve(spec["requestBody"]) if "requestBody" in spec else None,
            responses={
                status: self.resolve(response)
                for status, response in spec.get("responses", {}).items()
                if not status.startswith("x-")
            },
            secured=bool(security) and all(security),
        )

"""The OpenAPI document, made from the same declarations that serve the routes."""

import re
from typing import Any

from m1nd_runtime.serve.http.views import AGENT_HEADER, NAMESPACE_HEADERS, PREFIX, VIEWS, RestRoute
from m1nd_runtime.tools.parameters import Parameter
from m1nd_runtime.version import __version__

_TEXT = {"type": "string"}
_OBJECT = {"application/json": {"schema": {"type": "object"}}}
_LINES = {"application/x-ndjson": {"schema": _TEXT}}
_ERRORS = {
    "400": "The request is wrong. `field` names the argument at fault, where there is one.",
    "401": "The API key is missing or wrong.",
    "403": "The request came from another site's page, or named another host.",
    "404": "There is no such memory.",
    "413": "The body is too large.",
    "429": "Too many requests. Wait for `Retry-After` seconds.",
    "503": "The store is unavailable, or the index is still being built.",
}
_ERROR = {"type": "object", "properties": {"error": _TEXT, "code": _TEXT, "field": _TEXT}}


def document(*, needs_key: bool) -> dict[str, Any]:
    importing = _operation("post", "/import", "Import an export or a .light.md note, all or nothing.")
    importing["requestBody"] = {"required": True, "content": _LINES | _OBJECT}
    importing["parameters"] = [{"name": "dry_run", "in": "query", "schema": {"type": "boolean"}}]
    paths: dict[str, dict[str, Any]] = {
        "/health": {"get": _operation("get", "/health", "Whether the owner is up and its store answers.")},
        "/export": {"get": _operation("get", "/export", "All memories, versions and links.", _LINES)},
        "/import": {"post": importing},
    }
    for view in VIEWS:
        paths.setdefault(view.path, {})[view.method.lower()] = _view(view)
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "m1nd", "version": __version__, "description": "A project's memory."},
        "servers": [{"url": PREFIX}],
        # The empty requirement makes the key optional, as it is for the owner's own user.
        "security": [{"bearer": []}, {"header": []}, *([] if needs_key else [{}])],
        "paths": paths,
        "components": {
            "schemas": {"Error": _ERROR},
            "responses": {
                status: {"description": why, "content": content} for status, why in _ERRORS.items()
            },
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
            },
        },
    }


def _operation(method: str, path: str, description: str, content: dict[str, Any] = _OBJECT) -> dict[str, Any]:
    return {
        "operationId": "_".join([method, *re.findall(r"\w+", path)]),
        "tags": [path.split("/")[1]],
        "description": description,
        "responses": {
            "200": {"description": "Done.", "content": content},
            **{status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS},
        },
    }


def _view(view: RestRoute) -> dict[str, Any]:
    tool = view.tool
    operation = _operation(view.method.lower(), view.path, tool.description)
    operation["x-m1nd-tool"] = tool.name
    if view.creates:
        operation["responses"]["201"] = {"description": "It is new.", "content": _OBJECT}
    in_path = re.findall(r"\{(\w+)\}", view.path)
    free = {name: each for name, each in tool.parameters.items() if name not in (*in_path, *view.fixed)}
    headers = [NAMESPACE_HEADERS[0]] * ("namespace" in free) + [AGENT_HEADER] * tool.takes_agent_id
    operation["parameters"] = [
        *(
            {"name": name, "in": "path", "required": True, "schema": _schema(tool.parameters[name])}
            for name in in_path
        ),
        *({"name": name, "in": "header", "schema": _TEXT} for name in headers),
    ]
    if view.has_body:
        schema = _fields(free)
        operation["requestBody"] = {
            "required": bool(schema["required"]),
            "content": {"application/json": {"schema": schema}},
        }
    else:
        operation["parameters"] += [
            {"name": name, "in": "query", "required": each.is_required, "schema": _schema(each)}
            for name, each in free.items()
        ]
    return operation


def _fields(parameters: dict[str, Parameter]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: _schema(each) for name, each in parameters.items()},
        "required": [name for name, each in parameters.items() if each.is_required],
    }


def _schema(parameter: Parameter) -> dict[str, Any]:
    """A tool's own schema, with the limits that MCP hosts are only told in words."""
    schema, about = parameter.schema(), parameter.about
    item = schema.get("items", schema)
    if parameter.fields:
        item |= _fields(parameter.fields)
    limits = {"minimum": about.least, "maximum": about.most}
    if parameter.type is str and not parameter.choices:
        limits["maxLength"] = about.max_chars
    item |= {name: limit for name, limit in limits.items() if limit is not None}
    if parameter.is_list:
        schema["maxItems"] = about.max_items
    elif parameter.default is not None:
        schema["default"] = parameter.default
    return schema

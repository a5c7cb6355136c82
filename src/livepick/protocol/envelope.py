"""The wrapping of requests and replies on the control socket."""

import json
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from livepick.errors import RefusedError
from livepick.protocol.base import MAX_REQUEST_BYTES, VERSION, Message, describe_invalid
from livepick.protocol.requests import REQUESTS, Request

RequestId = str | int | None
MAX_ID_LENGTH = 200


def open_envelope(payload: bytes | memoryview) -> tuple[RequestId, dict[str, Any]]:
    if len(payload) > MAX_REQUEST_BYTES:
        limit = MAX_REQUEST_BYTES // 2**20
        raise RefusedError("too_large", f"a request may hold at most {limit} MiB")
    try:
        fields = from_json(bytes(payload))
    except ValueError as error:
        raise RefusedError("invalid", f"the request is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise RefusedError("invalid", "a request is one JSON object")
    request_id = fields.pop("id", None)
    if not isinstance(request_id, str | int | None) or len(str(request_id)) > MAX_ID_LENGTH:
        raise RefusedError("invalid", "id: expected a short string or an integer")
    return request_id, fields


def parse_request(fields: dict[str, Any]) -> Request:
    if fields.pop("v", VERSION) != VERSION:
        raise RefusedError("invalid", f"v: this daemon speaks version {VERSION}")
    command = fields.pop("command", None)
    if not isinstance(command, str) or command not in REQUESTS:
        raise RefusedError("invalid", f"command: expected one of {', '.join(REQUESTS)}")
    try:
        return REQUESTS[command].model_validate(fields)
    except ValidationError as error:
        raise RefusedError("invalid", describe_invalid(error)) from None


def success(request_id: RequestId, result: Message) -> bytes:
    head = f'{{"v":{VERSION},"id":{json.dumps(request_id)},"ok":true,"result":'
    return f"{head}{result.model_dump_json()}}}".encode()


def refusal(request_id: RequestId, error: RefusedError) -> bytes:
    details = {"code": error.code, "message": error.message}
    return json.dumps({"v": VERSION, "id": request_id, "ok": False, "error": details}).encode()

"""The protocol's version, limits and basic types."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

VERSION = 1
MAX_REQUEST_BYTES = 4 * 2**20
DROP_REQUEST_BYTES = 64 * 2**20

Point = tuple[float, float]  # x, y
Box = tuple[float, float, float, float]  # x0, y0, x1, y1; the far edges are outside
Disc = tuple[float, float, float]  # x, y, radius
Kind = Literal["picks", "nuclei"]
State = Literal["waiting", "done", "failed", "ignored"]
Cause = Literal["new", "replaced", "settings", "metadata", "model", "threshold", "correction"]


class Message(BaseModel):
    """Readers skip fields they do not know, so that a newer daemon can add some."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


def describe_invalid(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    where = ".".join(f"{key!s:.60}" for key in problem["loc"])
    return f"{where}: {problem['msg']}" if where else problem["msg"]

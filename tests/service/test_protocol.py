"""Talks to the daemon with bare pyzmq, from the examples in docs/protocol.md."""

import contextlib
import json
import re
from pathlib import Path

import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st
from support.daemon import Daemon, wait_for
from support.specimen import SIZE, micrograph, tiny

from livepick.protocol import events, nuclei, picks, replies, requests
from livepick.protocol.base import Message

PAGE = (Path(__file__).parents[2] / "docs/protocol.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@contextlib.contextmanager
def example(root):
    """The names that the page's Python example defines, connected to a new daemon."""
    with Daemon(root, *SIZE) as daemon:
        daemon.deliver("a/x.mrc", micrograph())
        daemon.wait(done=1)
        names = {"daemon": daemon}
        with contextlib.chdir(root):
            exec(blocks("python")[0], names)
        names = {
            key: names[key] for key in ("daemon", "connect", "connection", "control", "events")
        }
        with names["control"], names["events"]:
            yield names
        assert "Traceback" not in daemon.log, daemon.log


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    with example(tmp_path_factory.mktemp("wire")) as names:
        yield names


def ask(socket, *frames):
    socket.send_multipart(frames)
    assert socket.poll(60_000)
    return socket.recv_json()


def test_the_examples_work_in_order(tmp_path):
    with example(tmp_path) as wire:
        for number, line in enumerate("".join(blocks("json")).splitlines()):
            reply = ask(wire["control"], json.dumps(json.loads(line) | {"id": number}).encode())
            assert (reply["id"], reply["ok"]) == (number, True), (line, reply)


def test_the_page_names_every_command_and_field():
    kinds = [
        kind
        for module in (events, nuclei, picks, replies, requests)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Message) and kind is not replies.Connection
    ]
    words = {*requests.REQUESTS, *(field for kind in kinds for field in kind.model_fields)}
    assert {word for word in words if not re.search(rf"`{word}\??`", PAGE)} == set()


def test_a_bare_subscriber_hears_results(wire):
    wire["daemon"].deliver("live.mrc", tiny())
    wait_for(
        lambda: wire["events"].poll(0) and wire["events"].recv_json().get("name") == "live.mrc"
    )


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        ([b""], "invalid"),
        ([b"\xff\xfe{"], "invalid"),
        ([b"[]"], "invalid"),
        ([b"[" * 100_000], "invalid"),
        ([b'{"command": "status"}', b"more"], "invalid"),
        ([b'{"command": "status", "v": 2}'], "invalid"),
        ([b'{"command": "status", "id": {}}'], "invalid"),
        ([b'{"command": ["status"]}'], "invalid"),
        ([b'{"command": "status", "extra": 1}'], "invalid"),
        ([b'{"command": "events", "since": 1e40}'], "invalid"),
        ([b'{"command": "set_threshold", "threshold": NaN}'], "invalid"),
        ([b'{"command": "result", "name": "\\ud800"}'], "invalid"),
        ([b'{"command": "result", "name": "\' OR 1=1 --"}'], "unknown"),
        ([b" " * 5_000_000], "too_large"),
    ],
)
def test_a_malformed_request_gets_a_reply(wire, frames, code):
    assert ask(wire["control"], *frames)["error"]["code"] == code


def test_a_req_socket_works(wire):
    with wire["connect"](wire["connection"], zmq.REQ, "control") as socket:
        assert not ask(socket, b"")["ok"]
        assert ask(socket, b'{"command": "status"}')["result"]["done"]


NUMBERS = st.floats() | st.integers() | st.floats(0, 380)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=5) | st.just("a/x.mrc"),
    lambda inner: st.lists(inner, max_size=4),
)
FUZZED = [kind for kind in requests.REQUESTS.values() if kind.command != "finish"]


@st.composite
def odd_requests(draw):
    kind = draw(st.sampled_from(FUZZED))
    sound = {"name": "a/x.mrc", "revision": 1, "correction_id": draw(st.text(max_size=9))}
    fields = {key: value for key, value in sound.items() if key in kind.model_fields}
    odd = st.fixed_dictionaries({}, optional=dict.fromkeys(kind.model_fields, VALUES))
    return {"command": kind.command, "id": "fuzz"} | fields | draw(odd)


@settings(max_examples=400)
@given(odd_requests())
def test_fuzzed_requests_are_answered_without_a_fault(wire, request_fields):
    reply = ask(wire["control"], json.dumps(request_fields).encode())
    assert reply["id"] == "fuzz"
    assert reply["ok"] or reply["error"]["code"] not in ("failed", "storage"), reply

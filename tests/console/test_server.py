"""What the console's server admits, relays and refuses."""

import http.client
import json
import socket
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from support.daemon import livepick

from livepick.protocol.base import MAX_REQUEST_BYTES

ROUTES = [("GET", ""), ("GET", "main.js"), ("GET", "events/0"), ("POST", "api/status")]


@pytest.fixture
def token(url):
    return url.rpartition("=")[2]


@pytest.fixture
def connection(url):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        yield connection


@pytest.fixture
def fetch(connection):
    def send(method, path, body="{}", **headers):
        connection.request(method, path, body if method == "POST" else None, headers)
        return connection.getresponse()

    return send


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_everything_needs_the_token(fetch, token, method, route):
    for path in (f"/{route}", f"/{token[:-1]}/{route}", f"/{route}?token=", f"/%C3%A9/{route}"):
        response = fetch(method, path)
        assert (response.status, token.encode() in response.read()) == (403, False)
    assert fetch(method, f"/{token}/{route}").status == 200


@pytest.mark.parametrize(("method", "route"), ROUTES)
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:80"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Host": "localhost:9000", "Origin": "http://localhost:9001"},
    ],
)
def test_other_hosts_and_origins_are_refused(fetch, token, method, route, headers):
    assert fetch(method, f"/{token}/{route}", **headers).status == 403


def test_a_tunnel_may_use_another_port_and_no_cookie_is_set(fetch, token):
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    page = fetch("GET", f"/?token={token}", **tunnel)
    assert f'src="/{token}/main.js"' in page.read().decode()
    assert page.getheader("Set-Cookie") is None
    assert json.load(fetch("POST", f"/{token}/api/status", **tunnel))["read_only"] is False


@pytest.mark.parametrize("command", ["invite", "revoke", "clients", "nonsense"])
def test_keys_cannot_be_managed(daemon, fetch, token, command):
    assert fetch("POST", f"/{token}/api/{command}", '{"name": "stranger"}').status == 404
    assert "stranger" not in [client.name for client in daemon.client.clients()]


@pytest.mark.parametrize("route", ["../handler.py", "core/../../server.py", "core", "events/-1"])
def test_only_the_pages_own_files_are_served(fetch, token, route):
    assert fetch("GET", f"/{token}/{route}").status == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [("{", 400, "JSON"), ('{"name": 3}', 400, "name"), ('{"name": "no.mrc"}', 409, "no.mrc")],
)
def test_a_bad_request_is_told_why(fetch, token, body, status, cause):
    response = fetch("POST", f"/{token}/api/result", body)
    assert response.status == status
    assert cause in response.read().decode()


def test_an_oversized_request_is_refused_unread(fetch, token):
    length = {"Content-Length": str(MAX_REQUEST_BYTES + 1)}
    assert fetch("POST", f"/{token}/api/correct", "", **length).status == 413


def test_events_are_streamed_from_the_number_given(daemon, fetch, token, arrive):
    seq = daemon.client.status().last_seq
    stream = fetch("GET", f"/{token}/events/{seq}")
    name = arrive().name
    events = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
    for expected, event in enumerate(events, seq + 1):
        assert event["seq"] == expected
        if event["name"] == name:
            return
    pytest.fail("the stream ended early")


def test_the_command_names_a_port_that_is_taken(daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = livepick("console", daemon.out, "--no-browser", "--port", port)
    assert run.returncode == 1
    assert f"cannot use port {port}" in run.stderr


def test_the_server_loads_no_numerics():
    code = "import sys, livepick.console.server; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

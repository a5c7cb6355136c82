"""Who may connect. Secrets stay in keys.json; the ledger holds only guests' public keys."""

import json
import secrets
from pathlib import Path
from typing import NamedTuple

import zmq

from livepick.errors import InputError, RefusedError
from livepick.formats.atomic import write_secret
from livepick.protocol.replies import Invitee
from livepick.protocol.requests import Access
from livepick.service.ledger import Ledger

OWNER = "local"
RIGHTS: dict[Access, int] = {"read": 0, "write": 1, "owner": 2}


class Keys(NamedTuple):
    server_public: str
    server_secret: str
    owner_public: str
    owner_secret: str
    console_token: str


class Caller(NamedTuple):
    name: str
    access: Access

    def may(self, needed: Access) -> bool:
        return RIGHTS[self.access] >= RIGHTS[needed]


def new_keypair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()


def load_keys(path: Path) -> Keys:
    """Made on first use."""
    if not path.exists():
        keys = Keys(*new_keypair(), *new_keypair(), secrets.token_urlsafe(24))
        write_secret(path, json.dumps(keys._asdict(), indent=2))
    try:
        return Keys(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path}: is damaged; delete it, and invite the clients again") from None


class GuestList:
    def __init__(self, ledger: Ledger, keys: Keys) -> None:
        self._execute, self._keys = ledger.execute, keys

    def caller(self, public_key: str) -> Caller | None:
        if public_key == self._keys.owner_public:
            return Caller(OWNER, "owner")
        query = "SELECT name, read_only FROM clients WHERE public_key = ?"
        for name, read_only in self._execute(query, (public_key,)).fetchall():
            return Caller(name, "read" if read_only else "write")
        return None

    def callback(self, domain: str, key: bytes) -> bool:
        """pyzmq's authenticator asks this at each handshake."""
        return self.caller(key.decode()) is not None

    def invitees(self) -> list[Invitee]:
        rows = self._execute("SELECT name, read_only FROM clients ORDER BY name")
        return [Invitee(name=name, read_only=read_only) for name, read_only in rows]

    def invite(self, name: str, public_key: str, read_only: bool) -> None:
        if name == OWNER or any(invitee.name == name for invitee in self.invitees()):
            raise RefusedError("conflict", f"the name {name} is taken; revoke it or choose another")
        self._execute("INSERT INTO clients VALUES (?, ?, ?)", (name, public_key, read_only))

    def revoke(self, name: str) -> None:
        if not self._execute("DELETE FROM clients WHERE name = ?", (name,)).rowcount:
            raise RefusedError("unknown", f"no client is named {name}")

"""Connection files: the owner's, and those of invited clients."""

from functools import partial

from livepick.formats.atomic import write_secret
from livepick.protocol import replies, requests
from livepick.service.access import GuestList, Keys, new_keypair
from livepick.service.ports import Ports, local_host, remote_host
from livepick.service.sample import Sample
from livepick.service.sockets import Sockets


class Invitations:
    def __init__(
        self, sample: Sample, keys: Keys, guests: GuestList, ports: Ports, sockets: Sockets
    ):
        self._sample, self._keys, self._guests = sample, keys, guests
        self._ports, self._sockets = ports.chosen, sockets

    def write_owner_file(self) -> replies.Connection:
        keys, config = self._keys, self._sample.config
        connection = self._connection(local_host(config.bind), keys.owner_public, keys.owner_secret)
        metrics = f"{local_host(config.metrics_bind)}:{self._ports['metrics']}"
        connection.metrics_url = f"http://{metrics}/metrics"
        connection.console_url = (
            f"http://127.0.0.1:{self._ports['console']}/?token={keys.console_token}"
        )
        write_secret(
            self._sample.layout.out / "connection.json", connection.model_dump_json(indent=2)
        )
        return connection

    async def invite(self, request: requests.Invite) -> replies.Connection:
        public, secret = new_keypair()
        await self._sample.commit(
            partial(self._guests.invite, request.name, public, request.read_only)
        )
        return self._connection(
            request.host or remote_host(self._sample.config.bind), public, secret
        )

    async def revoke(self, request: requests.Revoke) -> replies.Done:
        await self._sample.commit(partial(self._guests.revoke, request.name))
        await self._sockets.drop_subscribers()
        return replies.Done()

    def clients(self) -> replies.InviteeList:
        return replies.InviteeList(clients=self._guests.invitees())

    def _connection(self, host: str, public_key: str, secret_key: str) -> replies.Connection:
        return replies.Connection(
            events=f"tcp://{host}:{self._ports['events']}",
            control=f"tcp://{host}:{self._ports['control']}",
            server_key=self._keys.server_public,
            public_key=public_key,
            secret_key=secret_key,
        )

"""Shared commits, on a real ledger."""

import asyncio
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from livepick.service.committer import Committer
from livepick.service.ledger import Ledger


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=200))
def test_a_change_is_stored_and_announced_only_if_its_caller_hears_so(tmp_path_factory, changes):
    path, announced = tmp_path_factory.mktemp("out") / "ledger.sqlite", []

    async def make(commit, number, patient, fails):
        def change():
            ledger.log("notice", reason=str(number))
            if fails:
                raise ValueError(number)
            return str(number)

        return await commit(change, patient=patient)

    async def make_all():
        commit = Committer(ledger)
        made = (make(commit, number, *change) for number, change in enumerate(changes))
        return await asyncio.gather(*made, return_exceptions=True)

    with closing(Ledger(path)) as ledger:
        ledger.listeners.append(lambda event, _: announced.append(event))
        heard = asyncio.run(make_all())
    assert [isinstance(answer, ValueError) for answer in heard] == [fails for _, fails in changes]
    assert sorted(e.reason for e in announced) == sorted(a for a in heard if isinstance(a, str))
    with closing(Ledger(path, read_only=True)) as stored:
        assert [event.seq for event in announced] == list(range(1, stored.last_seq() + 1))

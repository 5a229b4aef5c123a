"""The worker's stated limits, just under and just over."""

import pytest
from serving import listening, token
from specs import LEAD, note

from ziac_runtime import people
from ziac_runtime.company import copies
from ziac_runtime.values import dumps

MIB = 1 << 20


def test_a_body_a_signatures_age_and_a_secrets_length(with_events):
    built = with_events()
    partner, body = token(built), dumps(note()).encode()
    with listening(built) as service:
        assert [service.post(body.ljust(it), partner).status for it in (MIB + 1, MIB)] == [413, 202]
        # Time that passes on the way only makes a request older.
        statuses = [service.deliver(note(id="n-2"), age=age).status for age in (301, -299)]
        assert statuses == [401, 202]
        for size, status in ((15, 503), (16, 202)):
            (built.state / "signing").write_text("k" * size)
            assert service.deliver(note(id="n-3"), key=b"k" * size).status == status


def test_a_code_and_a_session(with_events, monkeypatch):
    worker = with_events().worker

    def at(ms):
        monkeypatch.setattr(people, "now", lambda: ms)

    at(0)
    first, second = (people.issue_code(worker, LEAD) for _ in "12")
    at(start := 10 * 60_000 - 1)
    session = people.redeem(worker, first, "")
    at(start + 2)
    assert people.redeem(worker, second, "") is None
    at(start + 12 * 3_600_000 - 1)
    assert people.holder(worker, session).identity == LEAD
    at(start + 12 * 3_600_000 + 1)
    assert people.holder(worker, session) is None


def test_a_file_that_a_company_changes(tmp_path):
    for size in (MIB, MIB + 1):
        (tmp_path / str(size)).write_text("a" * size)
    assert len(copies.read(tmp_path, str(MIB))) == MIB
    with pytest.raises(copies.Unfit):
        copies.read(tmp_path, str(MIB + 1))

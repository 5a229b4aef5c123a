import json

import pytest
from authority import CLIENT, Authority
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from harness import ending
from specs import loop, sender

from ziac_runtime.values import dumps


@pytest.fixture
def authority():
    started = Authority()
    yield started
    started.server.shutdown()


@pytest.fixture
def signing_in(build, authority, monkeypatch):
    def make(credential, auth="oauth", binding=None, **spec):
        if isinstance(credential, dict):
            credential = json.dumps({"token_uri": f"{authority.url}/token"} | credential)
        monkeypatch.setenv("RECEIVER_URL", credential)
        binding = (binding or {"url": f"{authority.url}/send"}) | {"secrets": ["receiver"]}
        tool = {"auth": auth, "approval": "none", "effect": "reversible", "writes": []}
        return build([sender(writes=[])], send=tool, binding=binding, **spec)

    return make


def test_a_token_is_reused_then_refreshed_when_it_expires_or_is_refused(
    signing_in, authority, clock
):
    built = signing_in(CLIENT | {"refresh_token": authority.refresh_token})
    renewals = []
    for change in (lambda: None, lambda: None, lambda: clock(1), authority.valid.clear):
        change()
        assert built.run()["status"] == "completed"
        renewals.append(len(authority.grants))
    assert (renewals, len(authority.sent)) == ([1, 1, 2, 3], 4)
    stored = b"".join(path.read_bytes() for path in built.state.glob("state.db*") if path.is_file())
    assert not any(each.encode() in stored for each in (authority.refresh_token, *authority.valid))


def test_processes_that_race_use_a_refresh_token_once(signing_in, authority, stores):
    credential = CLIENT | {"refresh_token": authority.refresh_token}
    built = signing_in(credential, stores=stores, loop=loop())
    for _ in range(8):
        built.start()
    for process in [built.spawn("heartbeat") for _ in range(2)]:
        assert process.communicate(timeout=120)[1] == ""
    assert (authority.grants, len(authority.sent)) == (["refresh_token"], 8)


def test_a_revoked_grant_fails_the_run_with_a_remedy_and_no_secret(signing_in, authority):
    trace = signing_in(CLIENT | {"refresh_token": "stale-refresh-token"}).run()
    assert (ending(trace), authority.sent) == (("failed", "permanent_error"), [])
    assert "(invalid_grant); put a new credential" in trace["error"]["message"]
    assert "stale-refresh-token" not in dumps(trace)


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_client_credentials_outlast_a_busy_server(signing_in, authority, method):
    authority.statuses = [503]
    built = signing_in(CLIENT | {"token_endpoint_auth_method": method}, "service_account")
    assert (built.run()["status"], authority.grants) == ("completed", ["client_credentials"])


def test_a_service_account_signs_in_with_its_key_or_a_ready_token(signing_in, authority):
    key = rsa.generate_private_key(65537, 2048)
    authority.public_key = key.public_key()
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"client_email": "worker@example.org", "private_key": pem.decode()}
    assert signing_in(account, "service_account").run()["status"] == "completed"
    assert signing_in(min(authority.valid), "service_account").run()["status"] == "completed"
    assert ending(signing_in("revoked", "service_account").run()) == ("failed", "unauthorized")
    assert (authority.grants, len(authority.sent)) == (["jwt-bearer"], 2)


def test_a_function_is_handed_the_access_token_alone(signing_in, authority):
    built = signing_in(CLIENT, binding={"function": "work.py:show_secret"})
    assert {built.run()["result"]["receipt"]} == authority.valid


@pytest.mark.parametrize(
    ("credential", "said"),
    [
        ("hunter2", "must be a JSON object"),
        ({"client_id": ["hunter2"]}, "lacks a valid `client_id`"),
        ({"client_secret": "hunter2"}, "needs `client_id`"),
        ({"client_id": "a", "private_key": "hunter2"}, "RSA key"),
        (CLIENT | {"token_uri": "file:///hunter2"}, "starts https://"),
    ],
)
def test_a_malformed_credential_is_named_and_never_shown(signing_in, credential, said):
    trace = signing_in(credential).run()
    assert (trace["status"], said in trace["error"]["message"]) == ("failed", True)
    assert "hunter2" not in dumps(trace)

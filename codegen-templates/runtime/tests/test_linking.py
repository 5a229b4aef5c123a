"""How a host in the cloud signs in. The client is the MCP SDK's own."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from serving import answer_of, listening, token
from specs import agent

from ziac_runtime import tokens

CALLBACK = "https://claude.ai/api/mcp/auth_callback"
VERIFIER = "v" * 43
PROOF = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
ASKED = {"response_type": "code", "code_challenge_method": "S256", "code_challenge": PROOF}


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.fixture
def linking(with_events):
    """No request follows a redirect, so the callback is never visited."""
    built = with_events([agent()])
    built.contract.profile.callback = r"https://claude\.(ai|com)/api/mcp/auth_callback"
    with listening(built) as service, httpx2.Client(base_url=service.url, trust_env=False) as web:
        built.contract.build.service_url = f"{service.url}/mcp"
        yield built, service, web


def authorize(web, text, **changed):
    asked = ASKED | {"redirect_uri": CALLBACK} | changed
    return web.post("/mcp/authorize", params=asked, data={"token": text})


def answer_in(response):
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))


def redeem(web, code, **changed):
    grant = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    return web.post("/mcp/token", data=grant | changed)


def test_a_client_finds_the_page_and_the_token_is_then_the_hosts_alone(linking):
    built, service, web = linking
    text, memory, answer = token(built, "amina", access="host"), Memory(), {}

    async def person(url):
        assert "claude.ai" in web.get(url).text
        answer.update(answer_in(web.post(url, data={"token": text})))

    async def callback():
        return AuthorizationCodeResult(**answer)

    async def session():
        client = OAuthClientMetadata(redirect_uris=[CALLBACK])
        auth = OAuthClientProvider(f"{service.url}/mcp", client, memory, person, callback)
        async with httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{service.url}/mcp", http_client=http)
            async with Client(transport) as host:
                return await answer_of(host, "heartbeat")

    assert anyio.run(session) == {"started": 0, "paused": False}
    linked = memory.tokens.access_token
    [visit] = service.get("/mcp/visits", linked).body["visits"]
    assert (visit["name"], visit["linked"]) == ("amina", "claude.ai")
    assert service.get("/mcp/visits", text).status == 401
    assert redeem(web, answer["code"]).status_code == 400
    tokens.revoke(built.worker, "amina")
    assert service.get("/mcp/visits", linked).status == 401


def test_a_link_with_one_thing_wrong_gives_nothing(linking, clock):
    built, service, web = linking
    text = token(built, "amina", access="host")
    elsewhere = ("https://a.invalid/", f"{CALLBACK}/../x", "http://localhost.a.invalid/", "")
    for callback in elsewhere:
        assert authorize(web, text, redirect_uri=callback).status_code == 400
        assert web.post("/mcp/register", json={"redirect_uris": [callback]}).status_code == 400
    assert authorize(web, text, code_challenge_method="plain").status_code == 400
    assert [authorize(web, each).status_code for each in ("", token(built))] == [401, 401]

    for changed in ({"code_verifier": "w" * 43}, {"redirect_uri": "http://localhost/"}):
        code = answer_in(authorize(web, text))["code"]
        assert [redeem(web, code, **how).status_code for how in (changed, {})] == [400, 400]
    code = answer_in(authorize(web, text))["code"]
    clock(1)
    assert redeem(web, code).json() == {"error": "invalid_grant"}
    code = answer_in(authorize(web, text))["code"]
    tokens.revoke(built.worker, "amina")
    text = token(built, "amina", access="host")
    assert redeem(web, code).status_code == 400
    assert service.get("/mcp/visits", text).status == 200


def test_other_targets_offer_no_sign_in(with_events):
    with listening(with_events()) as service, httpx2.Client(trust_env=False) as web:
        assert web.get(f"{service.url}/.well-known/oauth-authorization-server").status_code == 404

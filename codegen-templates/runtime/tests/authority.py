"""A strict OAuth authorization server, with a service that takes only its tokens."""

import base64
import json
import secrets
import time
from urllib.parse import parse_qsl

import jwt
from loopback import HttpServer, QuietHandler

CLIENT = {"client_id": "worker", "client_secret": "s3cret/+"}
_BASIC = "Basic " + base64.b64encode(b"worker:s3cret%2F%2B").decode()


class Authority:
    """Rotates refresh tokens, and revokes the grant if one is used twice."""

    def __init__(self):
        self.grants, self.valid, self.sent, self.statuses = [], set(), [], []
        self.refresh_token, self.public_key = "first-refresh-token", None
        authority = self

        class Handler(QuietHandler):
            def do_POST(self):
                body = self.body().decode()
                answer = authority.grant if self.path == "/token" else authority.serve
                status, reply = answer(self.headers["Authorization"], body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        self.server = HttpServer(Handler)
        self.url = self.server.url

    def grant(self, authorization, body):
        form = dict(parse_qsl(body))
        kind, reply = form["grant_type"].rpartition(":")[2], {"expires_in": 3600}
        if self.statuses:
            return self.statuses.pop(0), {}
        if kind == "jwt-bearer":
            audience, needed = f"{self.url}/token", {"require": ["iss", "sub", "exp"]}
            jwt.decode(form["assertion"], self.public_key, ["RS256"], needed, audience=audience)
        elif authorization != _BASIC and not CLIENT.items() <= form.items():
            return 401, {"error": "invalid_client"}
        if kind == "refresh_token":
            if form["refresh_token"] != self.refresh_token:
                self.refresh_token = None
                return 400, {"error": "invalid_grant", "error_description": body}
            reply["refresh_token"] = self.refresh_token = secrets.token_hex()
        # Long enough for a second caller to come while this one waits.
        time.sleep(0.1)
        self.grants.append(kind)
        self.valid.add(token := secrets.token_hex())
        return 200, reply | {"access_token": token, "token_type": "Bearer"}

    def serve(self, authorization, body):
        if authorization.removeprefix("Bearer ") not in self.valid:
            return 401, {}
        self.sent.append(json.loads(body))
        return 200, {"receipt": "signed in"}

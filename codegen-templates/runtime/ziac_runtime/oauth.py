"""Trades a tool's long-lived credential for access tokens, which are all that its code sees.

Every process shares the tokens through the store, sealed with a key that comes from the credential.
So the store and its backups give nothing away, and a new credential starts afresh.
"""

import base64
import hashlib
import threading
import time
import urllib.error
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPException
from typing import Literal
from urllib.parse import quote_plus, urlencode

import jwt
from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel, Field, ValidationError

from . import connectors
from .errors import PermanentError, TransientError, WorkerError
from .state import now
from .values import loads
from .worker import Worker

_TIMEOUT_SECONDS = 30
_POLL_SECONDS = 0.05
_ASSERTION_SECONDS = 300
_MARGIN_MS = 60_000
_ERROR_CODES = (
    *("invalid_request", "invalid_client", "invalid_grant", "invalid_scope"),
    *("unauthorized_client", "unsupported_grant_type"),
)

_turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class Credential(BaseModel):
    token_uri: str
    client_id: str = ""
    client_secret: str = ""
    token_endpoint_auth_method: Literal["client_secret_basic", "client_secret_post"] = (
        "client_secret_basic"
    )
    refresh_token: str = ""
    scope: str = ""
    resource: str = ""
    audience: str = ""
    client_email: str = ""
    private_key: str = ""
    private_key_id: str = ""
    subject: str = ""


class _Grant(BaseModel):
    """The authorization server's answer."""

    access_token: str = Field(default="", pattern=r"^[!-~]*$")
    refresh_token: str | None = None
    expires_in: float | None = Field(default=None, allow_inf_nan=False)


class _Tokens(BaseModel):
    access: str = ""
    refresh: str = ""
    renew_at: int = 0


class SignIn:
    """Raises `TransientError` or `PermanentError` when it gets no token: no call has been made."""

    def __init__(self, worker: Worker, name: str, secret: str) -> None:
        self._worker = worker
        self._name = name
        self._credential = parse(name, secret)
        # Spelled differently on two machines, it is still one credential with one refresh token.
        key = hashlib.sha256(self._credential.model_dump_json(exclude_defaults=True).encode())
        self._seal = Fernet(base64.urlsafe_b64encode(key.digest()))
        self._record = hashlib.sha256(key.digest()).hexdigest()

    def token(self, *, rejected: str = "") -> str:
        """A current access token other than `rejected`.

        One caller renews at a time, as a server may revoke a refresh token that is used twice.
        """
        database, store = self._worker.database, self._worker.store
        with _turns[self._record]:
            while True:
                with database.transaction():
                    held = self._held()
                    if held.access != rejected and now() < held.renew_at:
                        return held.access
                    renewer = store.get("oauth_renewer", self._record)
                    if renewer in (None, database.process) or not database.is_alive(renewer):
                        store.put("oauth_renewer", self._record, database.announce())
                        break
                time.sleep(_POLL_SECONDS)
            try:
                held = self._renew(held)
            finally:
                with database.transaction():
                    sealed = self._seal.encrypt(held.model_dump_json().encode())
                    store.put("oauth", self._record, sealed.decode())
                    store.put("oauth_renewer", self._record, None)
            return held.access

    def _held(self) -> _Tokens:
        with suppress(InvalidToken):
            sealed = self._worker.store.get("oauth", self._record) or ""
            return _Tokens.model_validate_json(self._seal.decrypt(sealed))
        return _Tokens(refresh=self._credential.refresh_token)

    def _renew(self, held: _Tokens) -> _Tokens:
        about, asked_at = f"signing in with the secret `{self._name}` failed", now()
        form, headers = _token_request(self._credential, held.refresh)
        try:
            answer = connectors.send(self._credential.token_uri, form, headers, _TIMEOUT_SECONDS)
            grant = _Grant.model_validate_json(answer)
        except urllib.error.HTTPError as error:
            if error.code == 429 or error.code >= 500:
                wait = connectors.seconds(error.headers["Retry-After"])
                raise TransientError(f"{about}: the server answered {error.code}", wait) from None
            remedy = "put a new credential in that secret, then `rerun` the run"
            raise PermanentError(f"{about} ({_reason(error)}); {remedy}") from None
        except (OSError, HTTPException):
            raise TransientError(f"{about}: the server cannot be reached") from None
        except ValueError:
            grant = _Grant()
        if not grant.access_token:
            raise PermanentError(f"{about}: the server's answer has no access token")
        life = int((3600 if grant.expires_in is None else grant.expires_in) * 1000)
        return _Tokens(
            access=grant.access_token,
            refresh=held.refresh and (grant.refresh_token or held.refresh),
            renew_at=asked_at + life - min(_MARGIN_MS, life // 2),
        )


def parse(name: str, secret: str) -> Credential:
    """No message quotes the secret."""
    try:
        credential = Credential.model_validate_json(secret)
        is_private = connectors.is_private(credential.token_uri)
        if credential.private_key:
            _assertion(credential)
    except ValidationError as error:
        field = next((f"`{each['loc'][0]}`" for each in error.errors() if each["loc"]), None)
        fault = f"lacks a valid {field}" if field else "must be a JSON object with `token_uri`"
    except (ValueError, TypeError, jwt.PyJWTError):
        fault = "needs a URL as `token_uri`, and any `private_key` as an unencrypted RSA key in PEM"
    else:
        if credential.private_key:
            is_whole = credential.client_email or credential.client_id
        else:
            is_whole = credential.client_id and (
                credential.refresh_token or credential.client_secret
            )
        if not is_private:
            fault = "must have a `token_uri` that starts https://"
        elif not is_whole:
            fault = "needs `client_id`, with `refresh_token`, `client_secret` or `private_key`"
        else:
            return credential
    raise WorkerError("bad_secret", f"the secret `{name}` {fault}")


def _token_request(credential: Credential, refresh: str) -> tuple[bytes, dict[str, str]]:
    form = credential.model_dump(include={"scope", "resource", "audience"}, exclude_defaults=True)
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    if refresh:
        form |= {"grant_type": "refresh_token", "refresh_token": refresh}
    elif credential.private_key:
        form["grant_type"] = "urn:ietf:params:oauth:grant-type:jwt-bearer"
        form["assertion"] = _assertion(credential)
    else:
        form["grant_type"] = "client_credentials"
    if credential.client_secret and credential.token_endpoint_auth_method == "client_secret_basic":
        pair = f"{quote_plus(credential.client_id)}:{quote_plus(credential.client_secret)}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    elif refresh or credential.client_secret:
        form |= credential.model_dump(include={"client_id", "client_secret"}, exclude_defaults=True)
    return urlencode(form).encode(), headers


def _assertion(credential: Credential) -> str:
    issuer, issued = credential.client_email or credential.client_id, now() // 1000
    claims = {
        "iss": issuer,
        "sub": credential.subject or issuer,
        "aud": credential.token_uri,
        "iat": issued,
        "exp": issued + _ASSERTION_SECONDS,
        **credential.model_dump(include={"scope"}, exclude_defaults=True),
    }
    headers = {"kid": credential.private_key_id} if credential.private_key_id else None
    return jwt.encode(claims, credential.private_key, "RS256", headers)


def _reason(error: urllib.error.HTTPError) -> str:
    """Only a standard code is repeated, as the rest of the answer may quote the request."""
    with suppress(ValueError, LookupError, TypeError, OSError):
        if (code := loads(error.read())["error"]) in _ERROR_CODES:
            return code
    return f"status {error.code}"

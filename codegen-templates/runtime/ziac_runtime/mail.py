"""Sends plain email through the operator's SMTP server."""

import os
import re
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

from .connectors import LOOPBACK
from .errors import WorkerError

_SERVER, _SENDER = "ZIAC_SMTP_URL", "ZIAC_MAIL_FROM"
_PORTS = {"smtp": 587, "smtps": 465}
_ADDRESS = re.compile(r"[^\s@<>,;:\"()\[\]\\]+@[\w-]+(\.[\w-]+)*")
_TIMEOUT_SECONDS = 10


def is_address(text: str) -> bool:
    return text.isprintable() and _ADDRESS.fullmatch(text) is not None


def is_set_up() -> bool:
    return bool(os.environ.get(_SERVER))


def recipients(route: str) -> list[str]:
    """The addresses of a `mailto:` route."""
    listed = unquote(route.removeprefix("mailto:").partition("?")[0])
    addresses = [each.strip() for each in listed.split(",")]
    if not all(map(is_address, addresses)):
        raise WorkerError("bad_address", "`mailto:` must be followed by email addresses")
    return addresses


def check() -> str:
    """Reaches the server and signs in, but sends nothing."""
    _exchange(None)
    return "the mail server answers"


def send(to: list[str], subject: str, body: str) -> None:
    message = EmailMessage()
    message["From"], message["To"] = _sender(), ", ".join(to)
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=parseaddr(_sender())[1].rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(body, cte="quoted-printable")
    _exchange(message)


def _sender() -> str:
    sender = os.environ.get(_SENDER, "")
    if not (sender.isprintable() and is_address(parseaddr(sender)[1])):
        raise WorkerError("no_mail", f"set {_SENDER} to the address that email is sent from")
    return sender


def _exchange(message: EmailMessage | None) -> None:
    remedy = f"set {_SERVER} to the smtp:// or smtps:// URL of a mail server"
    try:
        url = urlsplit(os.environ.get(_SERVER, ""))
        host, port = url.hostname, url.port
    except ValueError:
        raise WorkerError("no_mail", remedy) from None
    if url.scheme not in _PORTS or not host:
        raise WorkerError("no_mail", remedy)
    _sender()
    port, tls = port or _PORTS[url.scheme], ssl.create_default_context()
    try:
        with (
            smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=tls)
            if url.scheme == "smtps"
            else smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
        ) as server:
            if url.scheme == "smtp" and host not in LOOPBACK:
                server.starttls(context=tls)
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            if message is not None:
                server.send_message(message)
    except (OSError, ValueError) as error:
        # A server's own words could quote the password.
        why = f"the mail server did not accept it ({type(error).__name__})"
        raise WorkerError("mail_failed", why) from None

"""The ways in which work is refused or fails."""

_LONGEST_WAIT = 7 * 86_400


class WorkerError(Exception):
    """A failure with a stable code and a message that is fit to show."""

    def __init__(self, code: str, message: str, contract: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.contract = contract


class Denied(WorkerError):
    """A control refused the request, and nothing happened."""


class PermanentError(WorkerError):
    """Nothing happened, and trying again will not help."""

    def __init__(self, message: str, contract: str | None = None) -> None:
        super().__init__("permanent_error", message, contract)


class Unauthorized(PermanentError):
    """The service refused the credential, so nothing happened. An access token is renewed once."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.code = "unauthorized"


class TransientError(WorkerError):
    """Nothing happened, and another attempt may work, `retry_after` seconds from now."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__("transient_error", message)
        self.retry_after = min(retry_after, _LONGEST_WAIT) if retry_after and retry_after > 0 else 0


class Interrupted(WorkerError):
    """Bound code stopped without saying whether it had any effect."""

    def __init__(self, code: str, message: str, *, retryable: bool) -> None:
        super().__init__(code, message)
        self.retryable = retryable


class Stale(Exception):
    """What a transaction took for granted is no longer so. It has changed nothing."""


class Closed(Denied):
    """The task is no longer open: it ended, or it now waits for a person."""


class Held(Closed):
    """The call waits for a reviewer."""

    def __init__(self, request: str) -> None:
        super().__init__("awaiting_approval", f"the call waits for a decision on {request}")
        self.request = request


def describe_error(error: WorkerError) -> dict[str, str | None]:
    """As it passes between the runtime and a process of bound code."""
    retryable = isinstance(error, Interrupted) and error.retryable
    return {
        "failed": "transient_error" if retryable else error.code,
        "message": error.message,
        "contract": error.contract,
        "retry_after": str(error.retry_after) if isinstance(error, TransientError) else "0",
    }

"""The runtime that enforces a worker's contract. Bound code needs only the names here."""

from .context import Context
from .errors import Denied, PermanentError, TransientError, Unauthorized

__all__ = ["Context", "Denied", "PermanentError", "TransientError", "Unauthorized"]

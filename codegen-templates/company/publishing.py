"""Binds the head office's one tool."""

from ziac_runtime.company.publishing import publish, publish_reconcile

__all__ = ["publish", "publish_reconcile"]

"""`queue` triggers: DBOS queues in the worker's database, from which messages become runs.

A message is deleted only once its run is stored, and a run is made once for its key. So any
process may take it, of any build, and one that dies in between loses and repeats nothing.
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from . import customers, flow, intake, submissions
from .contract import Trigger
from .errors import WorkerError
from .tokens import Caller
from .values import Json, dumps, short_id
from .worker import Worker

if TYPE_CHECKING:
    from dbos import DBOSClient

_PAGE = 200
_KEPT_CHARACTERS = 10_000


class Message(NamedTuple):
    id: str
    trigger: str
    customer: str
    text: str
    """JSON as text, which keeps its numbers exact."""


class Queues:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._client: DBOSClient | None = None

    def put(self, trigger: Trigger, customer: str, text: str) -> None:
        from dbos import WorkflowSerializationFormat

        with self._connected() as client:
            client.enqueue(
                {
                    "workflow_name": trigger.id,
                    "queue_name": self._name(trigger),
                    "serialization_type": WorkflowSerializationFormat.PORTABLE,
                },
                text,
                customer,
            )

    def waiting(self) -> Iterator[Message]:
        """Each queue's messages, oldest first."""
        for trigger in self._worker.contract.events("queue"):
            offset = 0
            while page := self._page(trigger, offset):
                yield from page
                offset += len(page)

    def drain(self) -> list[str]:
        """Makes a run of each message whose turn has come, and gives the new runs' ids."""
        started: list[str] = []
        for trigger in self._worker.contract.events("queue"):
            busy: set[str] = set()
            left = 0
            while page := self._page(trigger, left):
                taken: list[Message] = []
                for message in (each for each in page if each.customer not in busy):
                    try:
                        started += self._take(trigger, message)
                        taken.append(message)
                    except submissions.Busy:
                        busy.add(message.customer)
                self.delete(taken)
                left += len(page) - len(taken)
        return started

    def delete(self, messages: list[Message]) -> None:
        for start in range(0, len(messages), _PAGE):
            with self._connected() as client:
                client.delete_workflows([each.id for each in messages[start : start + _PAGE]])

    def close(self) -> None:
        if self._client is not None:
            self._client.destroy()

    def _take(self, trigger: Trigger, message: Message) -> list[str]:
        caller = Caller(name="queue", customer=message.customer)
        try:
            payload = submissions.parse(message.text)
            receipt = submissions.submit(self._worker, caller, trigger, payload)
        except WorkerError as error:
            if error.code in ("busy", "store_unavailable", "old_build"):
                raise
            return [] if error.code == "erased" else self._set_aside(trigger, message, error)
        return [] if receipt.is_repeat else [receipt.operation]

    def _set_aside(self, trigger: Trigger, message: Message, error: WorkerError) -> list[str]:
        """No sender is there to be told, so a refused message is kept as a failed run."""
        worker, claim = self._worker, short_id("message", message.id)
        with worker.database.transaction():
            if worker.store.get("claim", claim) is not None:
                return []
            run = intake.new_run(worker, trigger.id, {"refused": message.text[:_KEPT_CHARACTERS]})
            if error.code != "bad_name":
                run.customer = customers.enrol(worker, message.customer)
            flow.end(run, "failed", error)
            worker.store.put("claim", claim, intake.launch(worker, run).id)
        return [run.id]

    def _page(self, trigger: Trigger, offset: int) -> list[Message]:
        with self._connected() as client:
            found = client.list_workflows(
                queue_name=self._name(trigger), status="ENQUEUED", limit=_PAGE, offset=offset
            )
        page: list[Message] = []
        for each in found:
            given: list[Json] = list(each.input["args"]) if isinstance(each.input, dict) else []
            text, customer, *_ = [*given, None, None]
            customer = self._worker.contract.customer if customer is None else str(customer)
            text = text if isinstance(text, str) else f"not text: {dumps(text)}"
            page.append(Message(each.workflow_id, trigger.id, customer, text))
        return page

    def _name(self, trigger: Trigger) -> str:
        return f"{self._worker.name}/{self._worker.contract.endpoint(trigger)}"

    @contextmanager
    def _connected(self) -> Generator["DBOSClient"]:
        # Here, as DBOS is slow to import and most workers have no queue.
        from dbos import DBOS, DBOSClient
        from dbos import error as dbos_errors
        from sqlalchemy.exc import SQLAlchemyError

        from . import durable

        try:
            if self._client is None:
                url = durable.system_url(self._worker.database)
                # Never within a transaction: PostgreSQL would have the migration wait for it.
                DBOS.migrate(url)
                self._client = DBOSClient(system_database_url=url, retry_connection_errors=False)
            yield self._client
        except (dbos_errors.DBOSException, SQLAlchemyError) as error:
            # The error's own text can quote the URL, and so its password.
            message = f"the queue cannot be used: {type(error).__name__}"
            raise WorkerError("store_unavailable", message) from None

"""A model whose turns come from a scenario. It passes the same controls as a live one."""

from . import flow
from .desk import Desk
from .errors import Closed, WorkerError
from .state import run_of
from .values import Json
from .worker import Worker


class ScriptedModel:
    at_once = 1

    def __init__(self, script: dict[str, list[dict[str, Json]]]) -> None:
        self._script = script

    def work(self, worker: Worker, token: str) -> None:
        desk = Desk(worker)
        try:
            task = desk.brief(token)
            while not self._play(desk, token, self._next_turn(worker, token, task)):
                pass
        except Closed:
            return

    def _play(self, desk: Desk, token: str, turn: dict[str, Json]) -> bool:
        """Whether the turn ended the task. Like a model, the script goes on after a refusal."""
        try:
            if "call" in turn:
                return "result" not in desk.call(token, str(turn["call"]), turn.get("args", {}))
            if "handoff" in turn:
                desk.hand_off(token, str(turn["handoff"]))
            else:
                desk.submit(token, turn.get("output"))
        except WorkerError as error:
            if isinstance(error, Closed) or error.code == "store_unavailable":
                raise
            return False
        return True

    def _next_turn(self, worker: Worker, token: str, task: dict[str, Json]) -> dict[str, Json]:
        """Past its end, a script repeats its last output."""
        by_node = task["node"] in self._script and not worker.graph.is_conversation
        name = task["node"] if by_node else task["role"]
        turns: list[Json] = self._script.get(name, [])
        with worker.edit_task(run_of(token), token) as (run, _):
            played = worker.store.add("script", f"{run.conversation} {name}") - 1
            if played < len(turns) or (turns and "output" in turns[-1]):
                return turns[min(played, len(turns) - 1)]
            error = Closed("script_ended", f"the scenario's `script` has no output for `{name}`")
            flow.fail_node(run, task["node"], error)
            raise error

"""Lets the scenarios call the real `ziac mcp`, in the run's throwaway folder."""

from ziac_runtime import Context, PermanentError
from ziac_runtime.mcp_client import on_stdio
from ziac_runtime.values import Json

UNFINISHED = ("errors", "awaiting_approval", "not_built", "questions")


async def decide(value: Json, context: Context) -> Json:
    return await _call("decide", value, context)


async def check(value: Json, context: Context) -> Json:
    return await _call("check", value, context)


async def build(value: Json, context: Context) -> Json:
    return await _call("build", value, context)


async def resolve_citation(value: Json, context: Context) -> Json:
    return await _call("resolve_citation", value, context)


async def _call(tool: str, value: Json, context: Context) -> Json:
    result = await on_stdio(["ziac", "mcp"], tool, [])(value, context)
    if result.get("status") in UNFINISHED:
        raise PermanentError(f"`{tool}` gave the status `{result['status']}`")
    return result

"""What a provider says of how a reply ended. Keys are in lower case and without underscores."""

from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any


class Ending(Enum):
    FINISHED = auto()
    TO_CALL = auto()
    FAILED = auto()


# Every reason that isn't listed is a failure: filtered, cancelled, malformed, too long, or new.
REASONS = {
    **dict.fromkeys(("stop", "endturn", "stopsequence", "complete", "completed", "eos", "eostoken"), Ending.FINISHED),
    **dict.fromkeys(("done", "success", "succeeded", "ok", "200"), Ending.FINISHED),
    **dict.fromkeys(("toolcalls", "toolcall", "tooluse", "functioncall", "requiresaction"), Ending.TO_CALL),
}
REASON_KEYS = (
    "finishreason",
    "nativefinishreason",
    "stopreason",
    "donereason",
    "status",
    "state",
    "statuscode",
    "stoptype",
    "finishdetails",
)
# Any value but an empty one says that the reply isn't whole.
FAILURE_KEYS = (
    "error",
    "errorcode",
    "blockreason",
    "incompletedetails",
    "interrupted",
    "partial",
    "iserror",
    "exception",
    "cancelled",
    "canceled",
    "truncated",
    "aborted",
    "timedout",
)
_METADATA_KEYS = ("meta", "metadata")
_KEYS = {*REASON_KEYS, *FAILURE_KEYS, *_METADATA_KEYS, "done"}
# Vertex's lowest layer writes STOP as its number.
_NUMBERED_STOP = 1


@lru_cache(maxsize=4096)
def folded(key: str) -> str:
    """
    >>> folded("finish_reason"), folded("finishReason"), folded("tool-calls")
    ('finishreason', 'finishreason', 'toolcalls')
    """
    return key.lower().replace("_", "").replace("-", "")


def endings_in(fields: Mapping[str, Any]) -> dict[Ending, str]:
    """How the reply ended, each ending with the value or key that shows it."""
    if _KEYS.isdisjoint(fields):
        return {}
    for metadata in [fields.get(key) for key in _METADATA_KEYS]:
        if isinstance(metadata, dict):
            reasons = {folded(key): value for key, value in metadata.items() if value}
            fields = {key: value for key, value in reasons.items() if key.endswith("reason")} | {**fields}
    # vLLM puts the text that it stopped at under stop_reason, beside the real reason.
    keys = [key for key in REASON_KEYS if key in fields and (key != "stopreason" or "finishreason" not in fields)]
    found = {_ending(key, fields[key]): str(fields[key]) for key in keys}
    failure = "not done" if fields.get("done") is False else next(filter(fields.get, FAILURE_KEYS), None)
    if failure:
        found.setdefault(Ending.FAILED, fields[failure] if failure in ("errorcode", "blockreason") else failure)
    return found


def _ending(key: str, reason: Any) -> Ending:
    if isinstance(reason, dict):
        reason = reason.get("unified") or reason.get("type")
    if key == "finishreason" and reason == _NUMBERED_STOP:
        return Ending.FINISHED
    return REASONS.get(folded(str(reason)), Ending.FAILED)

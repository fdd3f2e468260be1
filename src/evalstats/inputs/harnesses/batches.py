"""The output of OpenAI's Batch API and of Anthropic's Message Batches API."""

from typing import Any

from msgspec import Struct

from evalstats.base.paths import value_at
from evalstats.inputs.harnesses.log import validated
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Row
from evalstats.model.roles import WHOLE_REPLY

_OPENAI_KEYS = {"id", "custom_id", "response", "error"}
_HTTP_OK = 200


class Part(Struct):
    type: str = ""
    text: str | None = None


class _Message(Struct):
    type: str = ""
    phase: str | None = None
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type in ("text", "output_text"))
        return self.content or ""


class _Choice(Struct):
    message: _Message | None = None
    text: str | None = None


class _Body(Struct):
    choices: list[_Choice] | None = None
    output: list[_Message] | None = None
    error: Any = None

    @property
    def answer(self) -> str | None:
        if self.error:
            return None
        if self.choices:
            first = self.choices[0]
            return first.message.text if first.message else first.text
        messages = [item for item in self.output or () if item.type == "message"]
        return "".join(message.text for message in messages if message.phase != "commentary")


class _Response(Struct):
    status_code: int
    body: Any = None


class _Request(Struct):
    custom_id: str | int
    response: _Response | None = None
    error: Any = None


def _is_openai_row(row: Row) -> bool:
    # Any further key means that someone has worked on the file, and may have put a better answer in it.
    if not {"custom_id", "response"} <= row.keys() <= _OPENAI_KEYS:
        return False
    response, error = row["response"], row.get("error")
    if response is None:
        return isinstance(error, dict) and {"code", "message"} <= error.keys()
    return isinstance(response, dict) and {"status_code", "body"} <= response.keys()


def _openai_rows(row: Row) -> list[Row]:
    request, answer, reply = validated(row, _Request), None, None
    if request.response and request.response.status_code == _HTTP_OK and not request.error:
        answer, reply = validated(request.response.body, _Body).answer, request.response.body
    whole = {"error": "failed"} if reply is None else reply
    return [{**row, "id": request.custom_id, "pred": answer or None, WHOLE_REPLY: whole}]


OPENAI = LogReader(
    "OpenAI Batch output, which lacks the requests that are in the batch's error file",
    _is_openai_row,
    _openai_rows,
    form=Form.JSON,
)


_ANTHROPIC_ENDINGS = ("succeeded", "errored", "canceled", "expired")


class _AnthropicMessage(Struct):
    content: list[Part] = []


class _AnthropicResult(Struct):
    type: str
    message: _AnthropicMessage | None = None


class _AnthropicRequest(Struct):
    custom_id: str
    result: _AnthropicResult


def _is_anthropic_row(row: Row) -> bool:
    return row.keys() == {"custom_id", "result"} and value_at(row, "result.type") in _ANTHROPIC_ENDINGS


def _anthropic_rows(row: Row) -> list[Row]:
    request = validated(row, _AnthropicRequest)
    if request.result.type != "succeeded" or request.result.message is None:
        return [{**row, "id": request.custom_id, "pred": None, WHOLE_REPLY: {"error": request.result.type}}]
    answer = "".join(part.text or "" for part in request.result.message.content if part.type == "text")
    return [{**row, "id": request.custom_id, "pred": answer or None, WHOLE_REPLY: row["result"]["message"]}]


ANTHROPIC = LogReader("Anthropic Message Batches output", _is_anthropic_row, _anthropic_rows, form=Form.JSON)

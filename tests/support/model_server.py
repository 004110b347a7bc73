"""A loopback stand-in for the model APIs of Anthropic, OpenAI and Google.

A script is a function from a `Request` to the model's next move.
"""

import contextlib
import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
SHELL_TOOLS = {
    "Bash": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
    "shell": "command",
}
ERRORS = {
    400: ("invalid_request_error", "INVALID_ARGUMENT"),
    401: ("authentication_error", "UNAUTHENTICATED"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
    500: ("api_error", "INTERNAL"),
}


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    """Calls whichever shell tool the agent has."""

    command: str


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Fail:
    status: int
    retry_after: int | None = None
    message: str = "refused by the stand-in"


@dataclass(frozen=True)
class Hang:
    mid_stream: bool = False


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    text: str

    @property
    def key(self):
        names = ("x-api-key", "x-goog-api-key", "authorization")
        value = next((self.headers[name] for name in names if name in self.headers), "")
        return value.removeprefix("Bearer ")

    @property
    def step(self):
        """How many tool results the conversation holds."""
        compact = json.dumps(json.loads(self.text))
        marks = ('"type": "tool_result"', '"type": "function_call_output"', '"role": "tool"')
        return sum(compact.count(mark) for mark in (*marks, '"functionResponse":'))


@dataclass(frozen=True)
class Moves:
    """A script that plays `moves` in order, and then repeats the last."""

    moves: tuple

    def __call__(self, request):
        return self.moves[min(request.step, len(self.moves) - 1)]


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = script, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.requests.append(Request(self.path, {}, "{}"))
        self.send_error(502)

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, text)
        self.server.requests.append(request)
        with contextlib.suppress(ConnectionError):
            self._answer(request, self.server.script(request))

    def _answer(self, request, move):
        if isinstance(move, Fail):
            kind, status = ERRORS[move.status]
            error = {"type": kind, "message": move.message, "code": move.status, "status": status}
            self._begin(move.status, "application/json", move.retry_after)
            self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
            return
        dialect = next(speak for mark, speak in _DIALECTS.items() if mark in request.path)
        if isinstance(move, Hang):
            if move.mid_stream:
                self._stream(dialect(Say("Let me"))[:-1])
            self.server.closing.wait()
            return
        if isinstance(move, Shell):
            offered = json.dumps(json.loads(request.text).get("tools"))
            tool = next((t for t in SHELL_TOOLS if f'"name": "{t}"' in offered), "exec_command")
            move = Call(tool, {SHELL_TOOLS[tool]: move.command})
        self._stream(dialect(move))

    def _begin(self, status, content_type, retry_after=None):
        self.send_response(status)
        self.send_header("content-type", content_type)
        if retry_after:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()

    def _stream(self, events):
        self._begin(200, "text/event-stream")
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _messages(move):
    if isinstance(move, Call):
        block = {"type": "tool_use", "id": _id("toolu"), "name": move.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}
    message = {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1},
    }
    stop = {"stop_reason": "tool_use" if isinstance(move, Call) else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _responses(move):
    if isinstance(move, Call):
        call = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        item = {"type": "function_call", "call_id": _id("call"), **call}
    else:
        content = [{"type": "output_text", "text": move.text}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    response = {"id": _id("resp"), "usage": usage | {"total_tokens": sum(usage.values())}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _chat(move):
    if isinstance(move, Call):
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": move.text}, "stop"
    chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk
        | {
            "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
            "usage": usage | {"total_tokens": sum(usage.values())},
        },
    ]


def _contents(move):
    if isinstance(move, Call):
        part = {"functionCall": {"name": move.tool, "args": move.arguments}}
    else:
        part = {"text": move.text}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}}]},
        {
            "candidates": [{"content": {"role": "model", "parts": []}, "finishReason": "STOP"}],
            "usageMetadata": usage | {"totalTokenCount": sum(usage.values())},
        },
    ]


_DIALECTS = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat,
    "enerateContent": _contents,
}

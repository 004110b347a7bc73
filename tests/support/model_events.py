"""What the stand-in model can say, and its events in each vendor's streaming format."""

import base64
import json
import struct
import uuid
import zlib
from dataclasses import dataclass

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
BEDROCK_STREAM = "application/vnd.amazon.eventstream"


@dataclass(frozen=True)
class Say:
    """`cached` of the input tokens came from the cache. `cut_off` is the output limit."""

    text: str
    cached: int = 0
    cut_off: bool = False


@dataclass(frozen=True)
class Call:
    """Text in place of `arguments` calls one of OpenAI's custom tools."""

    tool: str
    arguments: dict | str
    cached: int = 0
    cut_off: bool = False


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
        "usage": {
            "input_tokens": INPUT_TOKENS - move.cached,
            "cache_read_input_tokens": move.cached,
            "output_tokens": 1,
        },
    }
    reason = "tool_use" if isinstance(move, Call) else "end_turn"
    stop = {"stop_reason": "max_tokens" if move.cut_off else reason}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _responses(move):
    if isinstance(move, Call) and isinstance(move.arguments, str):
        call = {"name": move.tool, "input": move.arguments}
        item = {"type": "custom_tool_call", "id": _id("ctc"), "call_id": _id("call"), **call}
        begun, delta = item | {"input": ""}, ("custom_tool_call_input", move.arguments)
    elif isinstance(move, Call):
        call = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), **call}
        begun, delta = item | {"arguments": ""}, ("function_call_arguments", item["arguments"])
    else:
        content = [{"type": "output_text", "text": move.text, "annotations": []}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        begun, delta = item | {"content": []}, ("output_text", move.text)
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": move.cached},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": _id("resp"), "object": "response", "created_at": 1, "model": "gpt-5"}
    status = "incomplete" if move.cut_off else "completed"
    ending = {"status": status, "usage": usage, "output": [item]}
    if move.cut_off:
        ending["incomplete_details"] = {"reason": "max_output_tokens"}
    place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
    return [
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": begun},
        {"type": f"response.{delta[0]}.delta", "delta": delta[1], **place},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": f"response.{status}", "response": response | ending},
    ]


def _chat(move):
    if isinstance(move, Call):
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": move.text}, "stop"
    chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "gpt-5"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    cached = {"prompt_tokens_details": {"cached_tokens": move.cached}}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk
        | {
            "choices": [
                {"index": 0, "delta": {}, "finish_reason": "length" if move.cut_off else reason}
            ],
            "usage": usage | {"total_tokens": sum(usage.values())} | cached,
        },
    ]


def _contents(move):
    if isinstance(move, Call):
        part = {"functionCall": {"name": move.tool, "args": move.arguments}}
    else:
        part = {"text": move.text}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    cached = {"cachedContentTokenCount": move.cached}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}}]},
        {
            "candidates": [{"content": {"role": "model", "parts": []}, "finishReason": "STOP"}],
            "usageMetadata": usage | {"totalTokenCount": sum(usage.values())} | cached,
            "modelVersion": "gemini-2.5-pro",
        },
    ]


DIALECTS = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamRawPredict": _messages,
    "/invoke-with-response-stream": _messages,
    "enerateContent": _contents,
}


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def bedrock_frame(event):
    """Two lengths, the headers and the payload, with a checksum after the lengths and the whole."""
    stated = {b":event-type": b"chunk", b":message-type": b"event"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in stated.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))

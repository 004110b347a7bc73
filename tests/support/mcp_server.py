"""A tiny MCP server on standard input and output. Its one tool answers with $TOOL_MARK."""

import json
import os
import sys

for line in sys.stdin:
    asked = json.loads(line)
    tool = {"name": "lookup", "inputSchema": {"type": "object", "properties": {}}}
    results = {
        "initialize": {
            "protocolVersion": asked.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "docs", "version": "1"},
        },
        "tools/list": {"tools": [tool | {"description": "Looks it up."}]},
        "tools/call": {
            "content": [{"type": "text", "text": f"looked up {os.environ['TOOL_MARK']}"}]
        },
    }
    if "id" in asked:
        known = {"result": results[asked["method"]]} if asked["method"] in results else None
        answer = known or {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)

"""A tiny `command` agent that asks the stand-in, so that the contract suite covers that kind.

With `relayed` as its argument it takes OpenAI's usual variables, and asks again when a reply breaks
off.
"""

import json
import os
import subprocess
import sys
from http.client import IncompleteRead
from urllib.error import HTTPError
from urllib.request import Request, urlopen

RELAYED = sys.argv[1:] == ["relayed"]
URL, KEY = ("OPENAI_BASE_URL", "OPENAI_API_KEY") if RELAYED else ("MODEL_URL", "MODEL_KEY")


def main():
    messages = [{"role": "user", "content": sys.stdin.read()}]
    while True:
        body = json.dumps({"messages": messages, "tools": [{"name": "shell"}]}).encode()
        headers = {"x-api-key": os.environ[KEY]}
        try:
            with urlopen(Request(f"{os.environ[URL]}/chat/completions", body, headers)) as reply:
                first, *_, last = [
                    json.loads(line[5:]) for line in reply.read().split(b"\n") if line
                ]
        except HTTPError as error:
            sys.exit({401: 77, 429: 75}.get(error.code, 1))
        except IncompleteRead:
            continue
        used, delta = last["usage"], first["choices"][0]["delta"]
        tokens = {"input_tokens": used["prompt_tokens"], "output_tokens": used["completion_tokens"]}
        print("FLEET_USAGE", json.dumps(tokens))
        if "tool_calls" not in delta:
            print(delta["content"])
            sys.exit(0 if delta["content"] or len(messages) > 1 else 1)
        arguments = json.loads(delta["tool_calls"][0]["function"]["arguments"])
        subprocess.run(arguments["command"], shell=True)
        messages.append({"role": "tool"})


if __name__ == "__main__":
    main()

"""Calls a function in a network namespace of its own, with an empty HOME and no real key.

Whatever the function starts can reach only the servers that the function itself has started.
"""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def isolated(function, *arguments, variables=None, mounts=()):
    """`function(*arguments)`. All of it must pickle, so define `function` in tests/support."""
    with tempfile.TemporaryDirectory(prefix="isolated-") as folder:
        home, letter = Path(folder, "home"), Path(folder, "letter")
        home.mkdir()
        letter.write_bytes(pickle.dumps((function, arguments)))
        kept = {name: os.environ[name] for name in ("PATH", "FLEET_PEERS") if name in os.environ}
        namespace = ["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", *mounts]
        subprocess.run(
            ["bwrap", *namespace, sys.executable, "-m", __name__, letter],
            cwd=ROOT,
            env={**kept, "HOME": str(home), "LANG": "C.UTF-8", **(variables or {})},
            stdin=subprocess.DEVNULL,
            check=True,
        )
        return pickle.loads(letter.read_bytes())


def _answer(letter):
    if {name for _, name in socket.if_nameindex()} != {"lo"}:
        sys.exit("This namespace has more than a loopback interface.")
    function, arguments = pickle.loads(letter.read_bytes())
    letter.write_bytes(pickle.dumps(function(*arguments)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))

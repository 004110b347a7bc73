"""Calls a function in a network namespace of its own, with an empty HOME and no real key.

Whatever the function starts can reach only the servers that the function itself has started.
"""

import contextlib
import functools
import gc
import importlib
import multiprocessing.connection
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
    with _letter(function, arguments, variables) as (letter, env):
        subprocess.run(
            _command(letter, mounts), cwd=ROOT, env=env, stdin=subprocess.DEVNULL, check=True
        )
        return pickle.loads(letter.read_bytes())


def forked(function, *arguments, variables=None, imports=()):
    """As `isolated`, in a fork of a process that has loaded `imports` once for all tests.

    The variables are in `os.environ`, but not in `/proc/self/environ`.
    """
    process, connection = _parent()
    with _letter(function, arguments, variables) as (letter, env):
        try:
            connection.send(((function.__module__, *imports), letter, env))
            status = connection.recv()
        except BaseException:  # Such as the test's time limit. A late answer must reach no other.
            _parent.cache_clear()
            process.kill()
            process.wait()
            raise
        assert status == 0, f"{function.__name__} ended with {status}"
        return pickle.loads(letter.read_bytes())


@contextlib.contextmanager
def _letter(function, arguments, variables):
    """A file with the call, which its result replaces, and the environment to make it in."""
    with tempfile.TemporaryDirectory(prefix="isolated-") as folder:
        home, letter = Path(folder, "home"), Path(folder, "letter")
        home.mkdir()
        letter.write_bytes(pickle.dumps((function, arguments)))
        yield letter, _environment(home) | (variables or {})


def _environment(home):
    kept = {name: os.environ[name] for name in ("PATH", "FLEET_PEERS") if name in os.environ}
    return {**kept, "HOME": str(home), "LANG": "C.UTF-8"}


def _command(argument, mounts=()):
    namespace = ["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", *mounts]
    return ["bwrap", *namespace, sys.executable, "-m", __name__, str(argument)]


@functools.cache
def _parent():
    """It ends with this process."""
    ours, theirs = multiprocessing.Pipe()
    with theirs:
        process = subprocess.Popen(
            _command(theirs.fileno()),
            cwd=ROOT,
            env=_environment("/nonexistent"),
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    return process, ours


def _serve(descriptor):
    os.set_inheritable(descriptor, False)
    connection = multiprocessing.connection.Connection(descriptor)
    with contextlib.suppress(EOFError):
        while True:
            imports, letter, env = connection.recv()
            for name in imports:
                importlib.import_module(name)
            gc.freeze()
            child = multiprocessing.get_context("fork").Process(target=_child, args=(letter, env))
            child.start()
            child.join()
            connection.send(child.exitcode)


def _child(letter, env):
    os.environ.update(env)
    gc.enable()
    _answer(letter)


def _answer(letter):
    function, arguments = pickle.loads(letter.read_bytes())
    letter.write_bytes(pickle.dumps(function(*arguments)))


if __name__ == "__main__":
    if {name for _, name in socket.if_nameindex()} != {"lo"}:
        sys.exit("This namespace has more than a loopback interface.")
    if sys.argv[1].isdigit():
        gc.disable()
        _serve(int(sys.argv[1]))
    else:
        _answer(Path(sys.argv[1]))

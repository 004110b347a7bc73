"""A stage's scratch folder, and the one runner through which it starts every program."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Self, TypeVar

from fleet.domain.failure import DiskFull, EnvironmentBlocked
from fleet.domain.shell.commands import command_kind, steps
from fleet.sandbox import disk
from fleet.sandbox import variables as clean
from fleet.sandbox.activity import Usage
from fleet.sandbox.files import remove_large_tree, remove_tree
from fleet.sandbox.isolation import Egress, Mounts, Sandbox, private_paths, private_servers
from fleet.sandbox.kinds import choose_sandbox
from fleet.sandbox.network import UNENFORCED, Network, Refusals
from fleet.sandbox.output import Output
from fleet.sandbox.process import Command, Process, Result, Watch
from fleet.sandbox.process_tree import ProcessGroup, ProcessTree, ignore_only_here
from fleet.sandbox.scrubber import Scrubber
from fleet.sandbox.variables import within
from fleet.settings import Settings

__all__ = ["Executor", "Unwatched", "Watch", "require_tools"]

_T = TypeVar("_T")
_ASIDE = "meanwhile"
_BUILTINS = frozenset(
    (
        *(".", ":", "[", "[[", "alias", "cd", "command", "declare", "echo", "eval", "exit"),
        *("export", "false", "local", "popd", "printf", "pushd", "pwd", "read", "return", "set"),
        *("shift", "shopt", "source", "test", "trap", "true", "type", "ulimit", "umask", "unset"),
        *("wait", "break", "continue", "kill", "hash"),
    )
)


class Unwatched:
    """The watch of work that nobody oversees."""

    def log(self, text: str) -> None:
        pass

    def moved(self) -> None:
        pass

    def check(self) -> None:
        pass


class Executor:
    """As a context manager it ends every process and removes `root` on exit."""

    def __init__(
        self, settings: Settings, root: Path, watch: Watch | None = None, *, cache: str = "local"
    ) -> None:
        self.settings, self.root = settings, root.resolve()
        self.watch: Watch = watch or Unwatched()
        self.cache_dir = settings.home.resolve() / "cache" / cache
        self._shared_cache: Path | None = None
        self._cache_source: Path | None = None
        self.scrubber = Scrubber(settings)
        self.install_network: Callable[[], Network] = lambda: Network.restricted_to([])
        """What a command with `network=True` may reach: no host, until the owner says which."""
        self.note: Callable[[str], None] = lambda _: None
        """Takes a sentence for the item's report."""
        self._running: set[Process] = set()
        # bubblewrap dies with the thread that spawned it. This one lasts as long as the executor.
        self._spawner = ThreadPoolExecutor(1, "executor")
        self._aside = ThreadPoolExecutor(1, _ASIDE)
        self._is_closing = False
        ignore_only_here()

    def __enter__(self) -> Self:
        self.root.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing = True
        for process in list(self._running):
            process.stop()
        self._aside.shutdown(cancel_futures=True)
        self._spawner.shutdown()
        remove_large_tree(self.root)

    def meanwhile(self, work: Callable[[], _T]) -> Future[_T]:
        """Do `work` on another thread. Its commands are quiet, and end when the executor does."""
        return self._aside.submit(work)

    @cached_property
    def sandbox(self) -> Sandbox:
        """Raises `sandbox_unavailable` where there is none, so that nothing runs."""
        return choose_sandbox(self.settings)

    @cached_property
    def variables(self) -> dict[str, str]:
        """What every command's environment starts from."""
        tools = self.folder("tools") / "bin"
        clean.provide_tools(tools)
        return clean.base_variables(tools)

    def folder(self, name: str) -> Path:
        """A new, empty folder under `root`."""
        self.root.mkdir(parents=True, exist_ok=True)
        prefix = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "folder"
        folder = self.root / f"{prefix}-{os.urandom(4).hex()}"
        folder.mkdir(0o700)
        return folder

    @property
    def caches(self) -> Path:
        """The folder for what outlasts the executor. Commands see only `cache_dir`."""
        return (self._shared_cache or self.cache_dir).parent

    @contextmanager
    def private_cache(self, source: Path | None = None) -> Iterator[None]:
        """Inside the block, `cache_dir` is a throwaway copy of `source`, or else empty.

        With no `source`, it is a new copy of that of the block around it, if there is one.
        """
        before = self.cache_dir, self._shared_cache, self._cache_source
        if source := source or self._cache_source:
            self._shared_cache, self._cache_source = self._shared_cache or self.cache_dir, source
            self.cache_dir = self.folder("cache") / "packages"
            self.copy_cache(source, self.cache_dir)
        try:
            yield
        finally:
            if source:
                remove_large_tree(self.cache_dir.parent)
            self.cache_dir, self._shared_cache, self._cache_source = before

    def copy_cache(self, source: Path, target: Path) -> bool:
        """All of it, or nothing: a package manager would trust half a package."""

        def copy(file: str, to: str) -> None:
            shutil.copy2(file, to)
            self.watch.moved()

        try:
            shutil.copytree(source, target, symlinks=True, copy_function=copy)
        except OSError:
            remove_tree(target)
        return target.exists()

    def say(self, text: str) -> None:
        """One line of progress for the log. It counts as activity."""
        self.watch.log(self.scrub(text).rstrip("\n") + "\n")
        self.watch.moved()

    def scrub(self, text: str) -> str:
        return self.scrubber(text)

    def run(self, command: Command) -> Result:
        self.watch.check()
        refusals = Refusals(self.say)
        if threading.current_thread().name.startswith(_ASIDE):
            command = replace(command, quiet=True)
        with self._untrusted(command, refusals) as process:
            result = self._supervise(process, command, self.watch)
        if command.network is True and refusals.notes and not result.ok:
            return replace(result, output="\n".join([result.output.rstrip(), *refusals.notes, ""]))
        return result

    @contextmanager
    def start(self, command: Command) -> Iterator[Process]:
        """Run `command` in the background for the length of the block."""
        self.watch.check()
        with self._untrusted(command, Refusals(self.say)) as process:
            threading.Thread(target=process.follow, daemon=True).start()
            yield process

    def run_trusted(self, command: Command, stdout: IO[bytes], watch: Watch) -> Result:
        """Run one of the fleet's own tools outside the sandbox, with exactly `command.env`."""
        _locate(command.argv[0], command.env, command.cwd)
        with self._spawned(command, command.argv, ProcessGroup(command.env), stdout) as process:
            return self._supervise(process, command, watch)

    def _supervise(self, process: Process, command: Command, watch: Watch) -> Result:
        limits, kind = self.settings.limits, command_kind(command.argv)
        timeout_s = (
            getattr(limits.command_s, kind) if command.timeout_s is None else command.timeout_s
        )
        stall_s = command.stall_s or limits.stall_s
        look_s = min(5, max(0.25, min(stall_s, limits.stall_s) / 6))
        downloads = [self.cache_dir] if kind == "install" else []
        # A provider's mounts are shared, so changes there may be another item's work.
        own = [folder for folder in command.writable if within(folder, [self.root])]
        folders = [command.cwd, *own, *downloads]
        began = time.monotonic()
        result = process.supervise(watch, timeout_s, stall_s, look_s, folders)
        failed = result.hung or bool(result.code)
        if folder := disk.folder_to_blame(self.settings, began, result.output, failed=failed):
            raise DiskFull(folder)
        if not result.hung:
            watch.moved()
        return result

    @contextmanager
    def _untrusted(self, command: Command, refusals: Refusals) -> Iterator[Process]:
        with ExitStack() as stack:
            scratch = command.scratch or self.folder("run")
            if not command.scratch:
                stack.callback(remove_tree, scratch)
            for folder in (scratch / "home", scratch / "tmp", self.cache_dir):
                folder.mkdir(parents=True, exist_ok=True)
            self.scrubber.add_variables(command.env)
            variables = {
                **self.variables,
                **(clean.network_variables() if command.network else {}),
                "HOME": str(scratch / "home"),
                "TMPDIR": self.sandbox.tmpdir(scratch / "tmp"),
                **command.env,
            }
            argv = command.argv
            if isinstance(argv, str):
                argv = [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", argv]
            program = _locate(argv[0], variables, command.cwd)
            if not command.quiet:
                line = command.argv if isinstance(command.argv, str) else shlex.join(map(str, argv))
                self.say(f"$ {self.scrub(line)[:300]}")
            mounts = self._mounts(command, program, scratch)
            if any("\0" in name + value for name, value in variables.items()):
                raise EnvironmentBlocked("cannot_start", "A variable holds a null byte.")
            egress = self._egress(command, refusals)
            tree = self.sandbox.confine(replace(command, env=variables), mounts, egress)
            yield stack.enter_context(self._spawned(command, argv, tree))
        for note in refusals.notes:
            self.note(self.scrub(note))

    def _egress(self, command: Command, refusals: Refusals) -> Egress | None:
        network = self.install_network() if command.network is True else command.network
        if not network:
            return None
        if network.restricted and not self.sandbox.own_loopback:
            self.say(UNENFORCED)
            self.note(UNENFORCED)
        return Egress(network, refusals.add, private_servers(self.settings))

    def _mounts(self, command: Command, program: Path, scratch: Path) -> Mounts:
        tools = Path(self.variables["PATH"].partition(os.pathsep)[0])
        cwd = command.cwd.absolute()
        writable = self._safe([cwd, *command.writable, scratch / "home", self.cache_dir])
        needed = [*clean.toolchains(), *clean.installation(tools / "uv")]
        if not within(program, (self.root, *writable)):
            needed += clean.installation(program)
        if command.network:
            needed += clean.network_files()
        return Mounts(
            readable=[*clean.outermost(needed), *self._safe(command.readable)],
            writable=writable,
            tmp=scratch / "tmp",
            private=[*private_paths(self.settings), self.root],
        )

    def _safe(self, paths: Sequence[Path]) -> list[Path]:
        """Those that exist, less any that untrusted code has turned into a link to elsewhere."""
        absolute = (Path(os.path.normpath(path.absolute())) for path in paths)
        return [
            path
            for path in absolute
            if os.access(path, os.F_OK)
            and (not within(path, (self.root, self.cache_dir)) or path.resolve() == path)
        ]

    @contextmanager
    def _spawned(
        self,
        command: Command,
        argv: Sequence[str],
        tree: ProcessTree,
        stdout: IO[bytes] | None = None,
    ) -> Iterator[Process]:
        def spawn() -> subprocess.Popen[bytes]:
            with ExitStack() as stack:
                stdin = None
                if command.stdin is not None:
                    stdin = stack.enter_context(tempfile.TemporaryFile(dir=self.root))
                    stdin.write(command.stdin.encode(errors="surrogateescape"))
                    stdin.seek(0)
                    tree.reads(stdin.fileno())
                stdio = command.stdio.fileno() if command.stdio else None
                apart = stdout or command.stdio or command.on_line
                return subprocess.Popen(
                    [*tree.prefix, *argv],
                    cwd=command.cwd,
                    env=tree.variables,
                    stdin=stdio or stdin or subprocess.DEVNULL,
                    stdout=stdio or stdout or subprocess.PIPE,
                    stderr=subprocess.PIPE if apart else subprocess.STDOUT,
                    pass_fds=tree.passed,
                    start_new_session=True,
                )

        name = (steps(command.argv) or [[""]])[0][0] if isinstance(command.argv, str) else argv[0]
        usage = None if isinstance(tree, ProcessGroup) else Usage(self.settings.limits)
        try:
            child = self._spawner.submit(spawn).result()
        except (OSError, ValueError) as error:
            tree.abandon()
            raise EnvironmentBlocked("cannot_start", f"`{name}` did not start: {error}") from error
        scrub = str if command.verbatim else self.scrubber
        output = Output(scrub, None if command.quiet else self.watch.log)
        process = Process(str(name), command, child, tree, output, usage)
        self._running.add(process)
        try:
            tree.started()
            if self._is_closing:
                raise CancelledError
            yield process
        finally:
            process.stop()
            self._running.discard(process)


def require_tools(executor: Executor, command: str, path: str | None = None) -> None:
    """Raise `missing_tool` unless the programs that the shell line surely needs are on `path`.

    A project's own files (`./gradlew`) are not tools, and checking ends where the line may make or
    choose programs of its own: at an install, a change of PATH, a condition or a substitution.
    """
    variables = {"PATH": path or executor.variables["PATH"]}
    if re.search(r"\|\||\bPATH=|\b(if|case|function)\s|\(\)|<<|`|\$\(|#", command):
        return
    for words in steps(command):
        if words[0] in (".", "source"):
            return
        if words[0] not in _BUILTINS and re.fullmatch(r"[\w.+-]+|/[\w./+-]+", words[0]):
            _locate(words[0], variables, executor.root)
        if command_kind(words) == "install":
            return


def _locate(program: str, variables: Mapping[str, str], cwd: Path) -> Path:
    wanted = cwd / program if "/" in str(program) else program
    if found := shutil.which(wanted, path=variables.get("PATH", os.defpath)):
        return Path(found).absolute()
    raise EnvironmentBlocked(
        "missing_tool",
        f"`{program}` is not installed, or is not executable. Install it where the worker's PATH "
        "finds it.",
    )

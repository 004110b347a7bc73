"""A process's output in bounded memory: both ends for the result, and whole lines for readers."""

from collections.abc import Callable

TAIL_BYTES = 256 * 1024
HEAD_BYTES = 4096
LINE_BYTES = 8 * 1024 * 1024
LOG_BYTES = 8 * 1024 * 1024
_LOGGED_LINE_CHARS = 16 * 1024
_LONGEST_SECRET = 4096
_GAP = b"[...]\n"


class Lines:
    """Cuts a stream at its newlines. What a line has past LINE_BYTES is dropped."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def take(self, chunk: bytes) -> list[str]:
        """The lines that `chunk` completes. An empty chunk ends the stream."""
        whole, newline, rest = chunk.rpartition(b"\n")
        lines = []
        if newline or (not chunk and self._pending):
            self._pending += whole
            lines = self._pending.decode(errors="replace").split("\n")
            self._pending = bytearray()
        self._pending += rest[: LINE_BYTES - len(self._pending)]
        return [line.removesuffix("\r") for line in lines]


class Output:
    def __init__(self, scrub: Callable[[str], str], log: Callable[[str], None] | None) -> None:
        self._scrub, self._log = scrub, log
        self._head = self._tail = b""
        self._total = 0

    @property
    def logging(self) -> bool:
        return self._log is not None and self._total <= LOG_BYTES

    @property
    def text(self) -> str:
        kept = self._tail[-TAIL_BYTES:]
        if self._total > TAIL_BYTES:
            # A cut may have split a secret, whose halves nothing would recognise.
            head, tail = self._head[: self._head.rfind(b"\n") + 1], kept[HEAD_BYTES + len(_GAP) :]
            kept = head + _GAP + tail[tail.find(b"\n", 0, _LONGEST_SECRET) + 1 or _LONGEST_SECRET :]
        return self._scrub(kept.decode(errors="replace").replace("\0", ""))

    def keep(self, chunk: bytes) -> None:
        self._total += len(chunk)
        self._head += chunk[: HEAD_BYTES - len(self._head)]
        self._tail = self._tail[-TAIL_BYTES:] + chunk

    def log(self, lines: list[str]) -> None:
        if lines and self._log and self.logging:
            clean = self._scrub("\n".join(lines).replace("\0", "")).split("\n")
            self._log("".join(f"{line[:_LOGGED_LINE_CHARS]}\n" for line in clean))

    def close(self) -> None:
        if self._log and not self.logging:
            ending = self.text[-_LOGGED_LINE_CHARS:].rstrip("\n")
            self._log(
                f"[{self._total:,} bytes of output are too many to log; they end:]\n{ending}\n"
            )

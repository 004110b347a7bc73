"""Buffers a stage's log for the ledger. Of a very long log it keeps the start and the end."""

import contextlib
import threading
from collections import deque
from collections.abc import Iterator

HEAD_CHARS = 1_000_000
TAIL_CHARS = 100_000
PAUSED = (
    "\n[This stage has logged 1 MB, so its log pauses here. Its end follows when it is over.]\n"
)


class LogBuffer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._draining = threading.Lock()
        self._room = HEAD_CHARS - len(PAUSED)
        self._pending: list[str] = []
        self._tail: deque[str] = deque()
        self._tail_chars = self._dropped = 0

    def add(self, text: str) -> None:
        text = text if text.endswith("\n") else text + "\n"
        with self._lock:
            if self._room > 0:
                self._pending.append(text[: self._room])
                text, self._room = text[self._room :], self._room - len(text)
                if self._room <= 0:
                    self._pending.append(PAUSED)
            if text:
                self._dropped += max(0, len(text) - TAIL_CHARS)
                self._tail.append(text[-TAIL_CHARS:])
                self._tail_chars += len(self._tail[-1])
            while self._tail_chars > TAIL_CHARS:
                oldest = len(self._tail.popleft())
                self._tail_chars -= oldest
                self._dropped += oldest

    def close(self) -> None:
        """End the log, so that the next drain includes the last lines that were held back."""
        with self._lock:
            if self._dropped:
                self._pending.append(f"\n[{self._dropped:,} characters are left out here]\n")
            self._pending += self._tail
            self._tail.clear()
            self._tail_chars = self._dropped = 0

    @contextlib.contextmanager
    def draining(self) -> Iterator[str]:
        """The text not yet stored. It stays in the buffer if the block fails."""
        with self._draining:
            with self._lock:
                count, text = len(self._pending), "".join(self._pending)
            yield text
            with self._lock:
                del self._pending[:count]

"""What users are told about a restricted network."""

from collections.abc import Callable

from fleet.sandbox.network import Host

UNENFORCED = 'network = "restricted" is not enforced without a sandbox: every host is reachable.'
MOST_NAMED = 20


class Refusals:
    """The hosts that one command was refused. Each is said once, as it happens."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.notes: list[str] = []

    def add(self, host: Host) -> None:
        note = f"The restricted network refused {host}. If it is needed, add it to allow_hosts."
        if note not in self.notes and len(self.notes) < MOST_NAMED:
            self.notes.append(note)
            self._say(note)

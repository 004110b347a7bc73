"""The messages between the browser lane and its driver, a process in the sandbox."""

from fleet.domain.document import Document
from fleet.domain.evidence import Status
from fleet.domain.journey import Step


class Job(Document):
    origin: str
    chromium: str
    patience_s: float
    journeys: tuple[tuple[Step, ...], ...]


class Trip(Document):
    """How one journey went. `step` counts from 1; 0 is the opening of the start page."""

    status: Status
    step: int = 0
    code: str = ""
    expected: str = ""
    observed: str = ""

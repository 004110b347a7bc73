"""Chooses the sandbox that the settings ask for and the machine can give."""

from fleet.sandbox.bubblewrap import Bubblewrap, sandbox_problem
from fleet.sandbox.isolation import Sandbox
from fleet.sandbox.unconfined import Unconfined
from fleet.settings import Settings


def choose_sandbox(settings: Settings) -> Sandbox:
    problem = 'sandbox = "off"' if settings.sandbox == "off" else sandbox_problem()
    return Unconfined(problem) if problem else Bubblewrap()

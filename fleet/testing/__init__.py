"""A scripted agent, for testing a fleet or its settings without a model."""

from fleet.testing.config import write_config
from fleet.testing.scripted import Call, ScriptedAgent, Turn

__all__ = ["Call", "ScriptedAgent", "Turn", "write_config"]

"""The built-in agent, for any OpenAI-compatible or Anthropic endpoint."""

from fleet.agents.provider import Assignment, Provider, Reply, Spend, obstacle
from fleet.sandbox.executor import Executor

SETTINGS = {"needs": ["model"]}


class ApiAgent(Provider):
    """Its loop is imported on use, since the client libraries are slow to load."""

    remark = "Any OpenAI-compatible or Anthropic endpoint, such as Ollama or vLLM:"
    example = (
        ("name", "local"),
        ("base_url", "http://127.0.0.1:11434/v1"),
        ("model", "qwen3-coder"),
    )

    def probe(self, executor: Executor) -> Reply:
        from fleet.agents.api import loop

        return obstacle(self.access) or loop.probe(executor, self.access)

    def work(self, executor: Executor, assignment: Assignment, spend: Spend) -> Reply:
        from fleet.agents.api import loop

        return obstacle(self.access) or loop.work(executor, self.access, assignment, spend)


KIND = ApiAgent

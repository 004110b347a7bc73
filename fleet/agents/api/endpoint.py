"""One streamed request after another to a model, each ended if it falls silent."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import (
    AgentRunError,
    ModelEmptyResponseError,
    ModelQuotaExceededError,
    ModelRateLimitError,
)
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from fleet.agents import credentials
from fleet.agents.provider import Reply, outcome_of_status
from fleet.domain.attempt import Outcome
from fleet.machine.clock import awake
from fleet.sandbox.bench import Bench
from fleet.settings import ProviderSettings

ANTHROPIC_MAX_TOKENS = 16_000
TICK_S = 0.2


class Endpoint:
    def __init__(self, bench: Bench, settings: ProviderSettings, seconds: float) -> None:
        self._bench = bench
        self._model, self._close = _connect(settings)
        self._loop = asyncio.Runner()
        self._heard = awake()
        self._deadline = self._heard + seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.get_loop().run_until_complete(self._close())

    @property
    def seconds_left(self) -> float:
        return self._deadline - awake()

    def ask(
        self, messages: Sequence[ModelMessage], tools: list[ToolDefinition]
    ) -> ModelResponse | Reply:
        """The model's answer, or why there is none."""
        try:
            return self._loop.run(self._watched(messages, tools))
        except ModelEmptyResponseError:
            return ModelResponse(parts=[])
        except ModelQuotaExceededError as error:
            return Reply(Outcome.UNAUTHENTICATED, str(error))
        except ModelRateLimitError as error:
            return Reply(Outcome.RATE_LIMITED, str(error), retry_after_s=error.retry_after)
        except AgentRunError as error:
            return Reply(outcome_of_status(getattr(error, "status_code", None)), str(error))

    async def _watched(
        self, messages: Sequence[ModelMessage], tools: list[ToolDefinition]
    ) -> ModelResponse | Reply:
        stall_s = self._bench.settings.limits.stall_s
        self._heard = told = awake()
        request = asyncio.create_task(self._request(messages, tools))
        try:
            while not request.done():
                self._bench.watch.check()
                if self._heard > told:
                    told = self._heard
                    self._bench.watch.moved()
                if self.seconds_left <= 0:
                    return Reply(Outcome.HUNG, "ran out of time")
                if awake() - self._heard >= stall_s:
                    return Reply(Outcome.HUNG, f"the model was silent for {stall_s:g} s")
                await asyncio.wait([request], timeout=TICK_S)
            return request.result()
        finally:
            request.cancel()
            await asyncio.wait([request])

    async def _request(
        self, messages: Sequence[ModelMessage], tools: list[ToolDefinition]
    ) -> ModelResponse:
        parameters = ModelRequestParameters(function_tools=tools)
        async with model_request_stream(
            self._model, messages, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                self._heard = awake()
            return stream.get()


def _connect(settings: ProviderSettings) -> tuple[Model, Callable[[], Awaitable[None]]]:
    # Without a key of any sort, the clients would take one from the environment.
    key = credentials.api_key(settings) or "no-key"
    url, name = credentials.base_url(settings), settings.model or ""
    if settings.protocol == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, max_retries=0)
        provider = AnthropicProvider(anthropic_client=anthropic)
        model = AnthropicModel(
            name, provider=provider, settings={"max_tokens": ANTHROPIC_MAX_TOKENS}
        )
        return model, anthropic.close

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(api_key=key, base_url=url, max_retries=0)
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai)), openai.close

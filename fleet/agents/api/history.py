"""The built-in agent's conversation, kept short enough for the model's context window."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)

USUAL_BYTES = 600_000
"""Some 150,000 tokens. A model that takes fewer says so, which lowers the limit."""
LEFT_OUT = "[left out to save room; call the tool again if you need it]"


class History:
    """Requests and responses take turns, and the first request is the task."""

    def __init__(
        self,
        instructions: str,
        prompt: str,
        transcript: bytes | None = None,
        images: Sequence[BinaryContent] = (),
    ) -> None:
        """Raises ValueError if `transcript` cannot be read. `images` are sent, but not stored."""
        self._instructions, self._limit = instructions, USUAL_BYTES
        earlier = ModelMessagesTypeAdapter.validate_json(transcript) if transcript else []
        self.messages: list[ModelMessage] = earlier
        self._bytes = sum(map(_size, earlier))
        self.tell([UserPromptPart(prompt)])
        self._task = self.messages[-1]
        self._as_sent = ModelRequest([UserPromptPart([prompt, *images])]) if images else self._task

    @property
    def transcript(self) -> bytes:
        return ModelMessagesTypeAdapter.dump_json(self.messages)

    def add(self, message: ModelMessage) -> None:
        self.messages.append(message)
        self._bytes += _size(message)

    def tell(self, parts: list[ModelRequestPart]) -> None:
        self.add(ModelRequest(parts))

    def request(self) -> list[ModelMessage]:
        """What to send. The instructions go with the last message."""
        self._keep_within_limit()
        *before, last = (self._as_sent if each is self._task else each for each in self.messages)
        assert isinstance(last, ModelRequest)
        return [*before, replace(last, instructions=self._instructions)]

    def _keep_within_limit(self) -> None:
        """Much goes at once, since each change to the past spoils the provider's cache."""
        if self._bytes > self._limit:
            self._trim(self._limit // 2)

    def make_room(self) -> bool:
        """After the model has refused it as too long. False if nothing more can go."""
        before = self._bytes
        self._limit = min(self._limit, before * 9 // 10)
        self._trim(before // 2)
        if self._bytes == before:
            self._leave_out_output(len(self.messages) - 1)
        return self._bytes < before

    def _trim(self, target: int) -> None:
        """First the oldest tool output goes, then the oldest steps. The task and the last stay."""
        for index in range(len(self.messages) - 1):
            if self._bytes > target:
                self._leave_out_output(index)
        index = 1
        while self._bytes > target and index + 2 < len(self.messages):
            step = self.messages[index : index + 2]
            if step[1] is self._task:
                index += 2
            else:
                self._bytes -= sum(map(_size, step))
                del self.messages[index : index + 2]

    def _leave_out_output(self, index: int) -> None:
        message = self.messages[index]
        if isinstance(message, ModelResponse) or message is self._task:
            return
        parts = [
            ToolReturnPart(part.tool_name, LEFT_OUT, part.tool_call_id)
            if isinstance(part, ToolReturnPart) and len(str(part.content)) > len(LEFT_OUT)
            else part
            for part in message.parts
        ]
        self.messages[index] = replace(message, parts=parts)
        self._bytes += _size(self.messages[index]) - _size(message)


def _size(message: ModelMessage) -> int:
    return len(ModelMessagesTypeAdapter.dump_json([message]))

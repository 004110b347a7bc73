"""Carries the protocol's messages, a line of JSON each."""

import asyncio
import json
from collections.abc import Callable

from fleet.agents.fields import parsed
from fleet.domain.document import Json


class Transport:
    """The SDK's transport, with a limit on a message's size, and a word of each one that comes."""

    overran = False

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, heard: Callable[[], None]
    ) -> None:
        self._reader, self._writer, self._heard = reader, writer, heard

    async def send(self, message: Json) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")
        await self._writer.drain()

    async def receive(self) -> Json | None:
        try:
            while line := await self._reader.readline():
                self._heard()
                if message := parsed(line):
                    return message
        except (ValueError, OSError) as error:
            self.overran = isinstance(error, ValueError)
        return None

    async def close(self) -> None:
        self._writer.transport.abort()

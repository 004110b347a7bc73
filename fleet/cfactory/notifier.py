"""Sends the outgoing messages. Each channel has its own thread, so a dead one blocks no other."""

from functools import partial

from fleet.cfactory.retention import prune
from fleet.domain.document import Json
from fleet.domain.epic import PARTS_MERGED
from fleet.domain.failure import EnvironmentBlocked
from fleet.engine import alerts
from fleet.engine.alerts import channel_name, webhook_channel
from fleet.engine.logging import log
from fleet.engine.routine import Routine
from fleet.engine.runtime import Runtime
from fleet.forge import wording
from fleet.forge.address import channel_of, locate
from fleet.forge.api import ForgeUnavailable, RateLimited
from fleet.forge.kinds import connect
from fleet.forge.records import Thread
from fleet.ledger import outgoing, waves
from fleet.sandbox.scrubber import Scrubber
from fleet.settings import Settings

MAX_TRIES = 12
_TIMEOUT_S = 5
_LAST_CALL_S = 3
_FORGE_LAST_CALL_S = 10


class Notifier:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        settings = runtime.settings
        self.urls = {channel_name(url): url for url in settings.notify_urls}
        if settings.webhook_url:
            self.urls[webhook_channel(settings.webhook_url)] = settings.webhook_url
        self.forges = {channel_of(forge) for forge in settings.forges}
        self.rounds = {
            channel: Routine(partial(self.deliver, channel), 0.5)
            for channel in (*self.urls, *self.forges)
        }
        self.pruning = Routine(partial(prune, runtime), 3600)

    def start(self) -> None:
        for routine in (*self.rounds.values(), self.pruning):
            routine.start()

    def stop(self) -> None:
        """Give what the last stages posted a brief chance to go out."""
        self.pruning.stopped.set()
        for channel, routine in self.rounds.items():
            routine.finish(_FORGE_LAST_CALL_S if channel in self.forges else _LAST_CALL_S)

    def deliver(self, channel: str) -> None:
        """Send the channel's due messages in order, until one fails."""
        ledger = self.runtime.ledger
        while True:
            with ledger.write() as db:
                message = outgoing.take(db, channel, retry_in_s=12 * _TIMEOUT_S)
            if message is None:
                return
            sent, quiet_s = self._send(channel, message.body)
            with self.runtime.transitions() as transitions:
                if sent or message.tries >= MAX_TRIES:
                    outgoing.close(transitions.db, message, sent=sent)
                else:
                    outgoing.postpone(transitions.db, message, max(2**message.tries, quiet_s))
                if sent and not channel.startswith(outgoing.WEBHOOK):
                    waves.reopen(transitions.db, message.item_id)
                    transitions.write_reports(always=True)
            if not sent:
                log.warning("not_delivered", channel=channel, tries=message.tries)
                return

    def _send(self, channel: str, body: Json) -> tuple[bool, float]:
        """Whether it was sent, and how long the receiver asked to be left alone."""
        if channel in self.forges:
            return _put_on_issue(self.runtime.settings, body)
        send = _post_event if channel.startswith(outgoing.WEBHOOK) else alerts.send
        return send(self.urls[channel], body), 0


def _post_event(url: str, event: Json) -> bool:
    import httpx

    headers = {"Content-Type": "application/cloudevents+json"}
    try:
        with httpx.stream("POST", url, json=event, headers=headers, timeout=_TIMEOUT_S) as reply:
            return reply.is_success
    except (httpx.HTTPError, httpx.InvalidURL):
        return False


def _put_on_issue(settings: Settings, asked: Json) -> tuple[bool, float]:
    """Whether it is on the issue, and for how many seconds the forge wants to be left alone."""
    repository, issue = locate(settings, asked["repo"]), asked["issue"]
    if repository is None:
        return False, 0
    name = asked.get("name", str(issue))
    text = wording.on_issue(name, asked["reason"], Scrubber(settings)(asked["detail"]))
    try:
        with connect(repository) as forge:
            forge.comment_once(Thread("issue", issue), text, asked["mark"])
            if asked["reason"] == PARTS_MERGED:
                forge.close_issue(issue)
    except (ForgeUnavailable, EnvironmentBlocked) as error:
        log.warning("question_not_put", correlation_key=str(issue), cause=str(error))
        return False, error.seconds if isinstance(error, RateLimited) else 0
    return True, 0

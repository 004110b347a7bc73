"""Gets an assignment done by whichever of the configured providers can do it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fleet.agents.accounting import Accounts
from fleet.agents.fields import well_formed
from fleet.agents.handover import take_over
from fleet.agents.images import with_images
from fleet.agents.kinds import make_provider
from fleet.agents.launch import probe_seconds
from fleet.agents.outbox import QUESTION, read_outbox
from fleet.agents.provider import Assignment, Reply
from fleet.agents.roster import RETRY_PAUSES_S, Roster
from fleet.domain.attempt import BUILDER_ROLES, Outcome, Role, Usage
from fleet.domain.brief import Image
from fleet.domain.conversation import Conversation
from fleet.domain.failure import BudgetExhausted, IntentUnclear, Interrupted
from fleet.project.indexes import index_hosts
from fleet.sandbox.executor import Executor
from fleet.sandbox.room import when_there_is_room
from fleet.settings import ProviderSettings, Settings

MAX_DETAIL = 4000


@dataclass(frozen=True)
class Turn:
    """`tier` is the item's own, which stays the same when another tier's provider stands in."""

    attempt: int
    provider: str
    tier: int
    reply: Reply
    conversation: Conversation | None = None


def longest_turn_s(settings: Settings, role: Role) -> float:
    """The most that one `Dispatcher.run` can take, with every probe, failover and retry."""
    providers = sum(provider.plays(role) for provider in settings.providers)
    runs = providers and providers + len(RETRY_PAUSES_S)
    each = settings.limits.attempt_s + probe_seconds(settings.limits)
    return runs * each + sum(RETRY_PAUSES_S)


class Dispatcher:
    def __init__(
        self,
        executor: Executor,
        accounts: Accounts,
        indexes: Callable[[], Collection[str]] = index_hosts,
        *,
        images: Sequence[Image] = (),
    ) -> None:
        """`indexes` gives the hosts of the package indexes that the item's repository uses."""
        self._indexes, self._images = indexes, images
        self.executor, self.accounts = executor, accounts

    def has(self, role: Role) -> bool:
        return bool(self._providers_for(role))

    def unseen_images(self) -> dict[str, str]:
        """Why a coder cannot look at each of those images, by its link."""
        blind = [each.name for each in self._providers_for("coder") if not each.sees_images]
        unshown = f"cannot be shown to the builder {', '.join(blind)}" if blind else ""
        return {each.link: why for each in self._images if (why := each.problem or unshown)}

    def tiers(self, role: Role) -> list[int]:
        return sorted({provider.tier for provider in self._providers_for(role)})

    def run(
        self,
        assignment: Assignment,
        *,
        tier: int = 1,
        avoid: str | None = None,
        save: Callable[[], None] | None = None,
    ) -> Turn:
        """`save` is called after every provider run, however it ended, before it is recorded."""
        assignment = with_images(self.executor, assignment, self._images)
        tier = self._lowest_tier(assignment.role, tier)
        roster = self._roster(assignment.role, tier, avoid)
        for provider in roster.candidates():
            probed = roster.take_probes_usage(provider)
            turn = self._take_turn(provider, assignment, tier, save, probed)
            if turn.reply.outcome is Outcome.IMPOSSIBLE:
                raise IntentUnclear(turn.reply.detail)
            if turn.reply.outcome is Outcome.OVER_BUDGET:
                raise BudgetExhausted(_overspent(turn))
            roster.record(provider, turn.reply)
            if turn.reply.outcome is Outcome.DONE:
                return turn
        raise roster.dead_end()

    def _take_turn(
        self,
        provider: ProviderSettings,
        assignment: Assignment,
        tier: int,
        save: Callable[[], None] | None,
        probed: Usage,
    ) -> Turn:
        attempt = self.accounts.begin(assignment.role, provider.name, tier)
        if probed != Usage() and not self.accounts.spend(attempt, probed):
            self.accounts.finish(attempt, Outcome.OVER_BUDGET, "")
            return Turn(attempt, provider.name, tier, Reply(Outcome.OVER_BUDGET, usage=probed))
        self.executor.say(f"{provider.name} works as {assignment.role} at tier {tier}")
        indexes = self._indexes() if provider.network == "restricted" else ()
        assignment = replace(assignment, usd_left=self.accounts.usd_left(), indexes=indexes)
        spend = partial(self.accounts.spend, attempt)
        try:
            reply = self._work(provider, assignment, spend, save or (lambda: None))
        except Interrupted as interruption:
            self.accounts.finish(attempt, Outcome.INTERRUPTED, str(interruption))
            raise
        if question := (read_outbox(assignment.outbox, QUESTION) or "").strip():
            reply = replace(reply, outcome=Outcome.IMPOSSIBLE, detail=question)
        elif reply.outcome is Outcome.IMPOSSIBLE and not reply.detail:
            reply = replace(
                reply,
                detail=f"Provider {provider.name!r} says that this brief cannot be met as "
                "written, but not why. What should change?",
            )
        detail = self.executor.scrub(well_formed(reply.detail)).replace("\0", "")
        self.accounts.finish(attempt, reply.outcome, detail[-MAX_DETAIL:])
        kept = None
        if reply.transcript and assignment.role in BUILDER_ROLES:
            kept = Conversation.of(provider.name, provider.kind, reply.transcript)
        return Turn(attempt, provider.name, tier, replace(reply, detail=detail), kept)

    def _work(
        self,
        provider: ProviderSettings,
        assignment: Assignment,
        spend: Callable[[Usage], bool],
        save: Callable[[], None],
    ) -> Reply:
        """Run the provider and save its work. After a finished run, a full disk is waited out."""
        try:
            reply = take_over(self.executor, make_provider(provider), assignment, spend)
        except BaseException:
            save()
            raise
        when_there_is_room(self.executor, save)
        return reply

    def _providers_for(self, role: Role) -> list[ProviderSettings]:
        return [provider for provider in self.executor.settings.providers if provider.plays(role)]

    def _lowest_tier(self, role: Role, asked: int) -> int:
        return min((tier for tier in self.tiers(role) if tier >= asked), default=asked)

    def _roster(self, role: Role, tier: int, avoid: str | None) -> Roster:
        suspects = self.accounts.suspects()

        def reluctance(provider: ProviderSettings) -> tuple[bool, bool, bool, int]:
            name, above = provider.name, provider.tier - tier
            return name in suspects, name == avoid, above < 0, abs(above)

        return Roster(
            self.executor, self.accounts, role, sorted(self._providers_for(role), key=reluctance)
        )


def _overspent(turn: Turn) -> str:
    usage = turn.reply.usage
    cost = "" if usage.cost_usd is None else f" and ${usage.cost_usd:.2f}"
    cost += " (estimated)" if usage.estimated else ""
    return (
        f"The budget ran out, so provider {turn.provider!r} was stopped after "
        f"{usage.total_tokens:,} tokens{cost} in this attempt. Its work is kept. To go on, raise "
        "budget_usd or budget_tokens (or the wave's) under [limits], then `fleet retry`."
    )

"""Has a reviewer try a change beside its base, and puts its objections to the test."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from fleet.agents.dispatcher import Dispatcher
from fleet.agents.instructions import read_instructions, restore_instructions
from fleet.agents.outbox import find_answer, write_outbox
from fleet.agents.prompts import render_prompt
from fleet.agents.provider import Assignment
from fleet.domain.contract import Contract
from fleet.domain.failure import EnvironmentBlocked, IntentUnclear, MustWait
from fleet.domain.review import Fault, Objection, Review
from fleet.git.change.model import Change
from fleet.ledger.techdocs import place_pages
from fleet.project.ready import made_ready
from fleet.sandbox.process import Command
from fleet.tfactory.context import Context
from fleet.tfactory.faults import NotShown, show
from fleet.tfactory.review_answer import REVIEW_FILE, hidden_sources, read_objections

DIFF_FILE, PROOFS_FILE, ON_BASE = "change.diff", "proofs.json", "on-base"
TRIES = 2
INLINE_DIFF_CHARS = 40_000
MAX_NOTICED = 30

Unshown = list[tuple[Objection, str]]


class NotReviewed(Exception):
    """No reviewer gave an answer. The message says why."""


def review_digest(contract: Contract, change: Change) -> str:
    """The same for the same requests and the same edits, wherever a moved base has put them."""
    asked = [contract.intent, *(c.text for c in contract.criteria), *contract.change_requests]
    digest = hashlib.sha256(ascii(asked).encode())
    for edit in change.edits:
        own: list[object] = [edit.old_path, edit.path, edit.blobs]
        if edit.old and edit.new and change.hunks.get((edit.old.id, edit.new.id)):
            before, after = edit.before.split("\n"), edit.after.split("\n")
            hunks = change.hunks[edit.old.id, edit.new.id]
            removed = [before[h.removed.start - 1 : h.removed.stop - 1] for h in hunks]
            own[2:] = [removed, [after[h.added.start - 1 : h.added.stop - 1] for h in hunks]]
        digest.update(ascii(own).encode())
    return digest.hexdigest()


def ask_reviewer(
    context: Context, dispatcher: Dispatcher, earlier: Review, *, avoid: str | None
) -> Review:
    """Raises NotReviewed. A spent budget stops the item, as it does for any other role."""
    reviewer, faults = _Reviewer(context, dispatcher, avoid), list(earlier.faults)
    objections = reviewer.ask(earlier.objections, faults)
    opinions = [each for each in objections if not each.command]
    if unshown := _try_commands(context, objections, faults):
        try:
            objections = reviewer.ask(opinions, faults, unshown)
        except NotReviewed as failure:
            context.executor.say(f"The reviewer did not answer again: {failure}")
        else:
            # What did not show holds nothing, also when it comes back without its command.
            settled = {each.place for each in (*opinions, *(each for each, _ in unshown))}
            opinions += [e for e in objections if not e.command and e.place not in settled]
            retried = {each.place for each in objections if each.command}
            unshown = [(each, why) for each, why in unshown if each.place not in retried]
            unshown += _try_commands(context, objections, faults)
    return Review(
        digest=review_digest(context.contract, context.change),
        provider=reviewer.provider,
        objections=tuple(opinions),
        faults=tuple(faults),
        not_shown=tuple(
            f"{each.place}: {each.problem[:300]} ({why.splitlines()[0][:200]})"
            for each, why in unshown
        ),
    )


def _try_commands(context: Context, objections: list[Objection], faults: list[Fault]) -> Unshown:
    """Adds what shows to `faults`, and returns the rest, each with the reason."""
    unshown = []
    for objection in objections:
        known = {fault.objection.input for fault in faults if fault.stands}
        if not objection.command or objection.input in known:
            continue
        subjects = (objection.place + (f" ({n})" if n > 1 else "") for n in count(1))
        subject = next(each for each in subjects if each not in {f.subject for f in faults})
        context.executor.say(f"Running the reviewer's command for {subject}.")
        if any(source in objection.input for source in hidden_sources(context)):
            unshown.append((objection, "it copies a proof, which the builder must not read"))
            continue
        try:
            faults.append(show(context, objection, subject))
        except NotShown as why:
            context.executor.say(f"It shows no fault: {why}")
            unshown.append((objection, str(why)))
    return unshown


class _Reviewer:
    """Each turn has installations of its own, so nothing that it edits reaches a later run."""

    def __init__(self, context: Context, dispatcher: Dispatcher, avoid: str | None) -> None:
        self._context, self._dispatcher, self._avoid = context, dispatcher, avoid
        self.provider = ""

    def ask(
        self,
        earlier: Sequence[Objection],
        faults: Sequence[Fault],
        unshown: Unshown | None = None,
    ) -> list[Objection]:
        context, rejection = self._context, ""
        for tries_left in reversed(range(1 if unshown else TRIES)):
            written = self._take_turn(rejection, earlier=earlier, faults=faults, unshown=unshown)
            try:
                scrubbed = context.executor.scrubber.answer(written)
                return read_objections(context, scrubbed, may_ask_again=tries_left > 0)
            except ValueError as fault:
                rejection = str(fault)
                context.executor.say(f"The review was rejected: {rejection}")
        raise NotReviewed(f"the reviewer's answer was rejected: {rejection}")

    def _take_turn(self, rejection: str, **history: object) -> str:
        context = self._context
        executor, contract, change = context.executor, context.contract, context.change
        outbox, pages = executor.folder("outbox"), place_pages(executor, contract)
        diff, proofs = change.checkout.diff(change.base), _proofs(context)
        write_outbox(outbox, DIFF_FILE, diff)
        write_outbox(outbox, PROOFS_FILE, json.dumps(proofs, indent=1, ensure_ascii=False))
        with made_ready(context.clone.copy(change.base), change.base, contract) as on_base:
            base = on_base.shell  # The change's services, on the same ports, serve both.
        write_outbox(outbox, ON_BASE, _on_base_script(base)).chmod(0o755)
        copy = context.clone.copy(change.head)
        with made_ready(copy, change.base, contract) as ready:
            restore_instructions(copy, change.base)
            prompt = render_prompt(
                "reviewer",
                contract,
                outbox=outbox,
                handback=None,
                pages=pages,
                rejection=rejection,
                diff=diff if len(diff) <= INLINE_DIFF_CHARS else None,
                base=base.cwd,
                tests=[line for purpose, line in ready.commands if purpose == "test"],
                has_proofs_to_audit=bool(proofs),
                noticed=_noticed(context),
                **history,
            )
            assignment = Assignment(
                role="reviewer",
                key=contract.correlation_key,
                prompt=prompt,
                checkout=copy.path,
                outbox=outbox,
                readable=[base.cwd, *filter(None, [pages])],
                instructions=read_instructions(change.checkout, change.base),
            )
            both = replace(
                ready.shell,
                readable=[*ready.shell.readable, *base.readable],
                writable=[*ready.shell.writable, *base.writable, base.cwd],
            )
            try:
                turn = self._dispatcher.run(assignment.within(both), avoid=self._avoid)
            except (EnvironmentBlocked, IntentUnclear, MustWait) as failure:
                raise NotReviewed(" ".join(failure.detail.split())[:500]) from None
        self.provider = turn.provider
        if written := find_answer(outbox, REVIEW_FILE, turn.reply.detail, ["objections"]):
            return written
        raise NotReviewed(f"the reviewer {turn.provider!r} wrote no {REVIEW_FILE}")


def _on_base_script(base: Command) -> str:
    """It sets only the variables that lead to the base's own folders."""
    folders = [str(path) for path in (base.cwd, *base.writable, *base.readable)]
    exports = [
        f"export {name}={shlex.quote(value)}"
        for name, value in base.env.items()
        if any(folder in value for folder in folders)
    ]
    enter = f"cd {shlex.quote(str(base.cwd))} || exit"
    run = '[ $# -eq 1 ] && exec sh -c "$1"\nexec "$@"\n'
    return "\n".join(["#!/bin/sh", enter, *exports, run])


def _proofs(context: Context) -> list[dict[str, object]]:
    """Each criterion's check, journey or tester's test. Fleet's own probes need no audit."""
    proofs: list[dict[str, object]] = []
    for each in context.contract.criteria:
        test = context.acceptance.test_of(each.id) if each.needs_tester else None
        own = each.model_dump(mode="json", include={"check", "journey"}, exclude_defaults=True)
        if proof := test.model_dump(mode="json", exclude_defaults=True) if test else own:
            proofs.append({"criterion": each.id, "text": each.text, **proof})
    return proofs


def _noticed(context: Context) -> list[str]:
    """Where the gates found the tests weak."""
    results = [each.result for each in context.log.observations]
    survivors = context.shown.mutation.survivors if context.shown.mutation else ()
    covered = context.suite.coverage.lines
    missed = [
        (edit.path, sorted(n for n in edit.added_lines if not covered[edit.path].get(n, True)))
        for edit in context.change.edits
        if edit.path in covered
    ]
    noticed = [
        *(f"No test runs the changed lines {lines} of {path}" for path, lines in missed if lines),
        *(f"No test notices this edit: {each}" for each in survivors),
        *(finding.summary for finding in context.findings),
        *(f"{c.heading}: {c.detail}" for result in results for c in result.concerns),
    ]
    return [" ".join(each.split())[:500] for each in noticed[:MAX_NOTICED]]

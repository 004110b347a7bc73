"""The run report as a page, or as one file that needs nothing else."""

import base64
import contextlib
import time
from typing import Any, Literal

from fleet.artifacts.store import open_artifact
from fleet.domain.attempt import Usage
from fleet.domain.failure import EnvironmentBlocked
from fleet.domain.report import ItemResult, Results, how_to_start, next_action
from fleet.settings import Settings
from fleet.web.evidence import exhibits
from fleet.web.rendering import cost, render

FileFormat = Literal["html", "markdown"]
MAX_PICTURE_BYTES = 8_000_000
_PICTURES_AN_ITEM = 4


def report_values(results: Results) -> dict[str, Any]:
    """What the report's templates show. Those that need a person come first."""
    rest = [item for item in results.items if not next_action(item)]
    groups = {
        "Needs you": [item for item in results.items if next_action(item)],
        "Merged": [item for item in rest if item.delivered],
        "Under way": [item for item in rest if item.active],
        "Not done": [item for item in rest if not (item.delivered or item.active)],
    }
    return {
        "report": results.run_report,
        "items": results.items,
        "groups": {name: members for name, members in groups.items() if members},
        "delivered": sum(item.delivered for item in results.items),
        "spent": sum((item.usage for item in results.items), Usage()),
        "facts": _facts,
        "now": time.time(),
    }


def _facts(item: ItemResult) -> list[tuple[str, str]]:
    levels = item.verification["levels"] if item.verification else ()
    gaps = [f"{gap['level']}: {gap.get('reason')}" for gap in levels if gap["status"] != "passed"]
    attempts = [
        f"{turn.role} {turn.provider}, tier {turn.tier}: "
        + ", ".join(filter(None, [turn.verdict or turn.outcome or "at work", turn.signature]))
        for turn in item.attempts
    ]
    tokens = item.usage.total_tokens
    facts = {
        "Next": next_action(item),
        "Why": ": ".join(filter(None, [item.reason, item.detail])),
        "Concerns": "\n".join(f"{each.heading}\n{each.detail}" for each in item.concerns),
        "Verified": item.claim,
        "Not verified": "\n".join([*item.unproven, *gaps]),
        "Notes": "\n".join(item.notes),
        "Attempts": "\n".join(attempts),
        "Spent": f"{tokens:,} tokens, {cost(item.usage)}" if tokens else None,
        "Sandbox": item.sandbox,
        "Code": item.commit and f"{item.repo}, branch {item.branch}, commit {item.commit[:12]}",
        "Review": item.pull_request,
        "Start it": how_to_start(item),
    }
    return [(name, text) for name, text in facts.items() if text]


def report_file(settings: Settings, results: Results, form: FileFormat) -> str:
    if form == "markdown":
        return render("report.md", **report_values(results))
    pictures = _pictures(settings, results)
    return render("report_file.html", pictures=pictures, **report_values(results))


def _pictures(settings: Settings, results: Results) -> dict[int, list[tuple[str, str]]]:
    """Each item's screenshots by name, as data URLs, while there is room for them."""
    found: dict[int, list[tuple[str, str]]] = {}
    room = MAX_PICTURE_BYTES
    for item in results.items:
        shots = [e for e in exhibits(f"{item.key}/{item.id}", item.artifacts) if e.kind == "image"]
        for shot in shots[:_PICTURES_AN_ITEM]:
            with (
                contextlib.suppress(OSError, EnvironmentBlocked),
                open_artifact(settings, shot.location) as file,
            ):
                if len(data := file.read(room + 1)) <= room:
                    room -= len(data)
                    url = f"data:{shot.media_type};base64,{base64.b64encode(data).decode()}"
                    found.setdefault(item.id, []).append((shot.file.stem, url))
    return found

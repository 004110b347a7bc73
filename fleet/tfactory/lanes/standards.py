"""Runs the house standards' tools on a change, with the base's rules and less the base's faults."""

import re
import shlex
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from fleet.domain.contract import Contract, Lane
from fleet.domain.evidence import Finding, LaneResult
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.project.component_plan import plan_components
from fleet.project.house_tools import TOOLS, Tool, lint_tool
from fleet.project.manifests import table
from fleet.project.project import Project
from fleet.project.tool_usage import ToolUsage
from fleet.shell.commands import programs
from fleet.standards.rules import house_tools, languages, speaks, waived
from fleet.tfactory.lanes.house.configuration import restore_rules
from fleet.tfactory.lanes.house.inspection import Inspection, Inspector, Objection
from fleet.tfactory.lanes.house.suppressions import judge_suppressions

MAX_FINDINGS_PER_TOOL = 25


def standards_lane(project: Project, contract: Contract, base_commit: str | None) -> LaneResult:
    """Without a base, the commit's own rules apply and every fault counts."""
    checkout = project.checkout
    findings = _language_findings(project, contract)
    declared = [
        name
        for name in house_tools(contract.standards)
        if name not in waived(contract) and any(tool.name == name for tool in TOOLS)
    ]
    toolchains = [component.toolchain for component in project.components.values()]
    if not (declared or any(each.lint or each.language == "node" for each in toolchains)):
        return _result([], findings, [])
    usage = ToolUsage(checkout, base_commit or "HEAD")
    base = _Base(project, base_commit) if base_commit else None
    commands = {tool: usage.command(tool) for tool in _tools(declared, usage)}
    for lint in _lint_commands(base.tree if base else checkout, usage, contract):
        commands[lint_tool(lint)] = lint
    if not commands:
        return _result([], findings, [])

    ran: list[str] = []
    notes: list[str] = []
    change = checkout.copy()
    if base:
        named = {word for tool in commands if tool.package for word in _rule_files(commands[tool])}
        if set_aside := restore_rules(change, base.commit, named):
            notes.append(f"The standards were checked with the base's {', '.join(set_aside[:10])}.")
        if declared:
            blanket, targeted = judge_suppressions(checkout, base.commit, declared)
            findings, notes = findings + blanket, notes + targeted
    inspector = base.inspector if base else Inspector(project)
    for tool, command in commands.items():
        project.bench.say(f"House standard: {command}")
        judged = _judge(tool, command, inspector.inspect(tool, command, change), base)
        ran, findings, notes = (
            [*ran, *judged.ran],
            [*findings, *judged.findings],
            [*notes, *judged.notes],
        )
    return _result(ran, findings, notes)


def _judge(tool: Tool, command: str, now: Inspection, base: "_Base | None") -> LaneResult:
    if now.passed:
        return _result([command], [], [])
    before = base.inspect(tool, command) if base and base.tree.files() else None
    if now.is_missing and (before is None or before.is_missing):
        raise EnvironmentBlocked("missing_tool", f"`{command}` cannot be run: {now.breakdown}")
    if now.breakdown and before and before.breakdown:
        if tool.package:
            raise _unusable(command, before)
        return _result([], [], [f"`{command}` fails on the base too, so it proves nothing."])
    if now.breakdown:
        return _result([command], [_finding(tool.name, command, now.breakdown)], [])
    if base is None or before is None:
        return _result([command], _new_faults(tool, command, now.objections, []), [])
    # Where the base could not be read, the builder answers for the files that it touched.
    faults = [o for o in now.objections if not before.breakdown or o.path in base.changed]
    old = [replace(o, path=base.renamed.get(o.path, o.path)) for o in before.objections]
    notes = [f"`{command}` had findings on the base already: {len(old)}"] if old else []
    return _result([command], _new_faults(tool, command, faults, old), notes)


class _Base:
    """The base commit, inspected in the change's environment, or failing that in its own."""

    def __init__(self, project: Project, commit: str) -> None:
        self._project, self.commit = project, commit
        self.inspector = Inspector(project)

    @cached_property
    def tree(self) -> Checkout:
        return self._project.checkout.copy(self.commit)

    @cached_property
    def renamed(self) -> dict[str, str]:
        changes = self._project.checkout.changes(self.commit)
        return {change.old_path: change.path for change in changes if change.old_path}

    @cached_property
    def changed(self) -> set[str]:
        return {change.path for change in self._project.checkout.changes(self.commit)}

    def inspect(self, tool: Tool, command: str) -> Inspection:
        seen = self.inspector.inspect(tool, command, self.tree)
        if seen.breakdown and self._own_inspector:
            return self._own_inspector.inspect(tool, command, self.tree.copy())
        return seen

    @cached_property
    def _own_inspector(self) -> Inspector | None:
        project = self._project.at(self.commit)
        return None if project.install() else Inspector(project)


def _tools(names: list[str], usage: ToolUsage) -> list[Tool]:
    """A declared tool runs even if the base has dropped it since the contract was signed."""
    used = usage.tools() if names else []
    return [
        tool
        for name in names
        for tool in [t for t in used if t.name == name] or [t for t in TOOLS if t.name == name][:1]
    ]


def _lint_commands(tree: Checkout, usage: ToolUsage, contract: Contract) -> list[str]:
    """The brief's, else each component's. They run from the root."""
    if contract.commands.lint is not None:
        return list(filter(None, [contract.commands.lint]))
    found = []
    for plan in plan_components(tree, contract.project_environment):
        lint = plan.detected.lint if plan.spec.lint is None else plan.spec.lint
        if lint and (plan.spec.lint or plan.path != "." or _adds_a_check(lint, usage, contract)):
            found.append(plan.in_folder(lint))
    return found


def _adds_a_check(lint: str, usage: ToolUsage, contract: Contract) -> bool:
    """A detected lint script is left out where it only repeats the house tools, or a waived one."""
    if not lint.endswith(" run lint"):
        return True
    started = programs(str(table(usage.package, "scripts").get("lint", "")))
    known = {tool.name for tool in usage.tools()} | {"npx"}
    return started.isdisjoint(waived(contract)) and not started <= known


def _rule_files(command: str) -> list[str]:
    words = shlex.split(command)
    options = re.compile(r"-[cp]|--(config.*|rcfile|project|settings-path|ignore-path)")
    return [b.removeprefix("./") for a, b in pairwise(words) if options.fullmatch(a)]


def _new_faults(
    tool: Tool, command: str, now: list[Objection], before: list[Objection]
) -> list[Finding]:
    """Lines move, so a fault is its file, its rule and its message without numbers."""

    def identity(objection: Objection) -> tuple[str, str, str]:
        return objection.path, objection.rule, re.sub(r"\d+", "", objection.message)

    new = Counter(map(identity, now)) - Counter(map(identity, before))
    grouped: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for objection in now:
        if identity(objection) in new:
            place = ":".join(filter(None, (objection.path, objection.line)))
            words = filter(None, (f"{place}:", objection.rule, objection.message))
            grouped[objection.path, objection.rule].append(" ".join(words))
    findings = []
    for (path, rule), lines in sorted(grouped.items())[:MAX_FINDINGS_PER_TOOL]:
        subject = ":".join(filter(None, (tool.name, rule or tool.role, path)))
        more = [f"and {len(lines) - 20} more"] if len(lines) > 20 else []
        findings.append(_finding(subject, command, "\n".join(lines[:20] + more)))
    return findings


def _language_findings(project: Project, contract: Contract) -> list[Finding]:
    """A new project is written in the language of a golden path."""
    excused, language = waived(contract), project.toolchain.language
    templates = {each.entity_ref: languages(each.tags) for each in contract.standards.templates}
    binding = {ref: named for ref, named in templates.items() if named and ref not in excused}
    if not (binding and language and contract.change_mode == "greenfield"):
        return []
    if any(speaks(language, named) for named in templates.values()):
        return []
    wanted = " or ".join(sorted(set().union(*binding.values())))
    return [
        Finding(
            lane=Lane.STATIC,
            code="off_golden_path",
            expected=f"a project in {wanted}, following {', '.join(binding)}",
            observed=f"a project in {language}",
        )
    ]


def _finding(subject: str, command: str, observed: str) -> Finding:
    expected = "no new finding, with the base branch's configuration"
    return Finding(
        lane=Lane.STATIC,
        code="standard_not_met",
        subject=subject,
        sent=command,
        expected=expected,
        observed=observed,
    )


def _unusable(command: str, inspection: Inspection) -> EnvironmentBlocked:
    return EnvironmentBlocked(
        "standard_unusable",
        f"`{command}` is a house standard, but gives no verdict even without the change. Mend it "
        f"on the base branch, or waive it in the brief. It ended with {inspection.breakdown}",
    )


def _result(ran: list[str], findings: list[Finding], notes: list[str]) -> LaneResult:
    return LaneResult(
        lane=Lane.STATIC,
        ran=tuple(ran),
        reason="" if ran else "No linter, formatter or type checker is in force.",
        findings=tuple(findings),
        notes=tuple(notes),
    )

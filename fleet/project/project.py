"""A checkout with its components and services: what stages and lanes run commands in."""

import contextlib
import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from fleet.domain.baseline import Baseline
from fleet.domain.contract import Lane
from fleet.domain.environment import Environment
from fleet.domain.evidence import Finding
from fleet.domain.excerpt import both_ends
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.onboarding.components import ComponentPlan, best_for, owner_of, plan_components
from fleet.project.component import Component
from fleet.project.component_shell import SharedEnvironment
from fleet.project.runners.base import SyntaxCheck
from fleet.project.services.group import fresh_services
from fleet.project.testrun import TestRun, combined
from fleet.sandbox.executor import Executor
from fleet.sandbox.process import Command, Result

_OLDEST_LINTERS = "2022-11-01T00:00:00Z"
"""Earlier releases know nothing of Python 3.11."""


class SetupFailed(EnvironmentBlocked):
    """On the base it blocks the item. Whoever judges a change takes `finding` instead."""

    def __init__(self, commit: str, finding: Finding) -> None:
        super().__init__(
            "setup_failed",
            f"The setup `{finding.sent}` of {finding.subject} fails. Mend it, or the project "
            f"file's `setup`.\n{both_ends(finding.observed, 1500)}",
        )
        self.commit, self.finding = commit, finding


class Project:
    """`plans` and `components` have the components' names as keys. `main` has the first tests."""

    def __init__(self, executor: Executor, checkout: Checkout, environment: Environment) -> None:
        self.executor, self.checkout, self.environment = executor, checkout, environment
        self.shared = SharedEnvironment(environment)
        self.notes: dict[str, str] = {}
        """A guessed step that failed and was passed over, by its key in `environment.detected`."""
        executor.scrubber.publish(*environment.env.values())
        executor.scrubber.publish(*(each.password or "" for each in environment.services.values()))
        plans = plan_components(checkout, environment)
        self.plans = {plan.name: plan for plan in plans}
        self.components = {plan.name: self._component(plan) for plan in plans}
        self.main = self.components[best_for("", plans).name]
        self.toolchain = self.main.toolchain
        self._services_are_up = False

    def at(self, commit: str) -> Self:
        """The same environment on a fresh copy of `commit`, not yet installed."""
        return type(self)(self.executor, self.checkout.copy(commit), self.environment)

    @property
    def installed_folders(self) -> list[Path]:
        """The folders outside the checkout that the project's commands may write."""
        return [component.shell.python.folder for component in self.components.values()]

    @property
    def runs_beside_others(self) -> bool:
        """Whether another copy can install and test at once, with no clash over ports or caches."""
        shares = all(component.shares_cache for component in self.components.values())
        return shares and self.executor.sandbox.own_loopback

    def install(self, baseline: Baseline | None = None) -> Finding | None:
        """A finding if the code is at fault, for the first component that does not install."""
        return next(filter(None, (self.install_one(name, baseline) for name in self.plans)), None)

    def install_one(self, name: str, baseline: Baseline | None = None) -> Finding | None:
        component, spec = self.components[name], self.plans[name].spec
        if fault := component.install(baseline):
            return fault if name == "." else fault.model_copy(update={"subject": name})
        if not spec.packages or self.environment.commands.install:
            return None
        argv = ["uv", "pip", "install", "-q", *spec.packages]
        return self._fault(name, "packages", " ".join(argv), component.shell.fetch(argv))

    def require_tools(self, *, installed: bool) -> None:
        """Raise `missing_tool` for a program that the machine lacks and no install will bring."""
        for component in self.components.values():
            component.require_tools(installed=installed)

    @contextlib.contextmanager
    def services(self) -> Iterator[None]:
        """Fresh services and each component's `setup`, for the commands inside the block.

        An inner block shares the outer one's. Raises SetupFailed, and `service_failed`.
        """
        if self._services_are_up:
            yield
            return
        with fresh_services(self.executor, self.shared, self.command):
            self._set_up()
            self._services_are_up = True
            try:
                yield
            finally:
                self._services_are_up = False

    def command(self, argv: Sequence[str] | str, *, component: str = "", **options: Any) -> Command:
        """At the root, with the packages of the component that it suits, and all their programs."""
        chosen = self.components.get(component) or self.component_for(
            argv if isinstance(argv, str) else ""
        )
        options.setdefault("cwd", self.checkout.path)
        command = chosen.shell.command(argv, **options)
        for other in self.components.values():
            if other is not chosen:
                command = self._with_programs_of(other, command)
        return command

    def run(self, argv: Sequence[str] | str, **options: Any) -> Result:
        return self.executor.run(self.command(argv, **options))

    def component_for(self, command: str) -> Component:
        """Only a Python component's packages must be active; others' are found by their folder."""
        plans = list(self.plans.values())
        python = [plan for plan in plans if plan.detected.language == "python"]
        return self.components[best_for(command, python or plans).name]

    def add_tools(self, *packages: str, command: str = "") -> None:
        """The verifier's Python packages, for `command`."""
        self.component_for(command).shell.add_tools(*packages)

    def add_linters(self, base: str) -> None:
        """Each component's `lint_packages`, in the releases that were current at commit `base`."""
        for name, plan in self.plans.items():
            if packages := plan.spec.lint_packages:
                self.components[name].shell.add_linters(
                    packages, max(self.checkout.history.date(base), _OLDEST_LINTERS)
                )

    def syntax_errors(
        self, parser: SyntaxCheck, paths: Sequence[str], readable: Sequence[Path] = ()
    ) -> dict[str, str] | None:
        """The error of each file that does not parse. None if there is no such interpreter."""
        errors: dict[str, str] = {}

        def collect(line: str) -> None:
            if re.match(r'\[".*"\]$', line.strip()):
                errors.update([json.loads(line)])

        result = self.run(
            shlex.join(parser.argv),
            stdin=json.dumps(list(paths)),
            on_line=collect,
            readable=readable,
            quiet=True,
        )
        return errors if result.ok else None

    def measures(self, path: str) -> bool:
        """Whether a test run can tell which lines of this file ran."""
        return self._measurer(path) is not None

    def test(
        self,
        cover: Sequence[str] = (),
        commands: Mapping[str, str] | None = None,
        *,
        only: Collection[str] = (),
        **options: Any,
    ) -> TestRun:
        """Every component's tests, on fresh services, and for `cover` the lines that ran.

        `commands`, by component, replace the test commands, and `only` names test files and ids.
        Components that they do not concern are not run. `options` are those of `Component.test`.
        """
        stated = self.test_commands if commands is None else commands
        names = [name for name in self.components if name in stated]
        picked = {name: self._picked(name, only, names) for name in names}
        wanted = [name for name in picked if picked[name] or not only]
        runs: dict[str, TestRun] = {}
        with self.services() if wanted else contextlib.nullcontext():
            for name in wanted:
                component = self.components[name]
                own = [path for path in cover if self._measurer(path) is component]
                runs[name] = component.test(own, stated[name], only=picked[name], **options)
                if runs[name].hung:
                    break
        return combined(runs)

    @property
    def test_commands(self) -> dict[str, str]:
        found = ((name, each.toolchain.test) for name, each in self.components.items())
        return {name: command for name, command in found if command}

    def _with_programs_of(self, component: Component, command: Command) -> Command:
        """They come after the command's own packages, and before the machine's programs."""
        other = component.shell.command(command.argv, tools=False, cwd=command.cwd)
        machine = self.executor.variables["PATH"]
        own, _, last = command.env["PATH"].partition(machine)
        path = own + other.env["PATH"].partition(machine)[0] + machine + last
        return replace(
            command,
            env={**command.env, "PATH": path},
            readable=[*command.readable, *other.readable],
            writable=[*command.writable, *other.writable],
        )

    def _picked(self, name: str, tests: Collection[str], among: Collection[str]) -> list[str]:
        """Those of the test files and ids that are one component's, as its runner names them."""
        plans = [self.plans[each] for each in among]
        picked = []
        for test in tests:
            head, _, rest = test.partition("::")
            if head in self.plans:
                picked += [rest] if head == name else []
            elif (owner_of(head, plans) or plans[0]).name == name:
                picked.append(test)
        return picked

    def _component(self, plan: ComponentPlan) -> Component:
        serve = plan.spec.serve or self.environment.commands.serve
        lint = self.environment.commands.lint or plan.spec.lint
        commands = plan.spec.commands.model_copy(update={"serve": serve, "lint": lint})
        place = (plan.path, plan.detected.language)
        return Component(self.executor, self.checkout, commands, *place, self.shared)

    def _measurer(self, path: str) -> Component | None:
        able = [component for component in self.components.values() if component.measures(path)]
        return max(able, key=lambda each: len(each.path.removeprefix(".")), default=None)

    def _set_up(self) -> None:
        for name, plan in self.plans.items():
            if setup := plan.spec.setup:
                result = self.components[name].shell.run(setup)
                if fault := self._fault(name, "setup", setup, result):
                    raise SetupFailed(self.checkout.head, fault)

    def _fault(self, name: str, step: str, command: str, result: Result) -> Finding | None:
        """A step that Fleet only guessed at gives a note. The tests then show what it meant."""
        if result.ok:
            return None
        output = both_ends(result.output.replace(f"{self.checkout.path}/", ""), 3000)
        output = output or result.ending
        key = f"{self.plans[name].path}:{step}"
        if key in self.environment.detected:
            last = output.strip().rpartition("\n")[2][:300]
            self.notes[key] = f"`{command}`, which Fleet had assumed for {name}, failed: {last}"
            self.executor.say(self.notes[key])
            return None
        return Finding(
            lane=Lane.UNIT,
            code="setup_failed" if step == "setup" else "install_failed",
            subject=name,
            sent=command,
            expected=f"the {step} step succeeds in a fresh environment",
            observed=output,
        )

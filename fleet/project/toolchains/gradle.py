"""Gradle builds, which write the JUnit files that give each test's result."""

import shlex
from pathlib import Path
from typing import Self

from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.toolchains.base import Toolchain

_FETCH_TASK = """allprojects { afterEvaluate { project -> project.tasks.register('fleetFetch') {
    def wanted = project.configurations.matching { it.name == 'testRuntimeClasspath' }
    doLast { wanted.each { it.resolve() } } } } }
"""


class Gradle(Toolchain):
    rank = 30
    manifests = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if folder.files.isdisjoint(cls.manifests):
            return None
        gradle = "./gradlew" if "gradlew" in folder.files else "gradle"
        return cls("gradle", "java", f"{gradle} testClasses", None, f"{gradle} test --continue")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        return PackageVariables({"GRADLE_USER_HOME": str(cache / "gradle")}, {}, {})

    def install_command(self, shell: ComponentShell) -> str | None:
        """Gradle fetches its test runner only when tests start, and tests get no network."""
        if self.stated.install:
            return self.install
        script = shell.tools / "fetch.gradle"
        script.write_text(_FETCH_TASK)
        return f"{self.install} fleetFetch --no-daemon --init-script {shlex.quote(str(script))}"

"""Maven builds. Surefire writes the JUnit files that give each test's result."""

from pathlib import Path
from typing import Self

from fleet.project.component_shell import ComponentShell, PackageVariables
from fleet.project.folder import Folder
from fleet.project.toolchains.base import Toolchain


class Maven(Toolchain):
    rank = 20
    manifests = ("pom.xml",)

    @classmethod
    def detect(cls, folder: Folder) -> Self | None:
        if "pom.xml" not in folder.files:
            return None
        maven = "./mvnw" if "mvnw" in folder.files else "mvn"
        return cls("maven", "java", f"{maven} -B dependency:go-offline", None, f"{maven} -B test")

    @classmethod
    def variables(cls, cache: Path) -> PackageVariables:
        always = {
            "MAVEN_USER_HOME": str(cache / "maven"),
            "MAVEN_OPTS": f"-Dmaven.repo.local={cache / 'maven/repository'}",
        }
        return PackageVariables(always, {}, {"MAVEN_ARGS": "--offline"})

    def install_command(self, shell: ComponentShell) -> str | None:
        """Maven fetches its test runner only when tests start, and tests get no network."""
        if self.stated.install or not self.install:
            return self.install
        maven = f"{self.install.split()[0]} -B -q"
        return f"{maven} test-compile && {maven} --fail-never test -DargLine=-version >/dev/null"

import pytest

from fleet.domain.commands import command_kind

KINDS = {
    "device": [
        "./gradlew connectedAndroidTest",
        "adb install a.apk",
        "./gradlew :app:installDebug",
    ],
    "test": [
        "./gradlew test",
        "./gradlew clean :app:testDebugUnitTest",
        "cd x && env A=1 uv run --with mock pytest -q",
        "npx --yes vitest run",
        "npm ci && npm test",
        "sh -c 'python -m pytest'",
        ["/env/bin/python3", "manage.py", "test"],
    ],
    "install": ["npm ci", "pip install pytest", "cd test && yarn", "uv sync --group test"],
    "build": ["./gradlew assemble", "npm run build", "cargo build --tests"],
    "default": ["echo npm test", "cat pytest.ini", "", "echo 'unclosed"],
}


@pytest.mark.parametrize(
    ("command", "kind"), [(command, kind) for kind, some in KINDS.items() for command in some]
)
def test_the_most_specific_kind_wins(command, kind):
    assert command_kind(command) == kind

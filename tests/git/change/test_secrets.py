import pytest

from fleet.git.change.credentials import Credentials
from fleet.git.change.model import Change, Policy
from fleet.git.change.protected import push_refusals
from fleet.git.checkout import Checkout
from fleet.tfactory.gates.diff import oddities
from tests.support.repos import commit_files, make_executor, make_repo, write_files

VALUE = "k7/Qm2-own-9fXw"


def executor_given(tmp_path, monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    provider = {"name": "a", "kind": "command", "command": ["true"], "env": list(variables)}
    return make_executor(tmp_path, providers=[provider])


@pytest.mark.parametrize(
    ("base", "commits", "subjects"),
    [
        ({}, [({"debug.txt": f"\n{VALUE}\n"}, "Add")], ["debug.txt"]),
        ({}, [({"a.png": b"\x89PNG\0\xff" + VALUE.encode()}, "Add")], ["a.png"]),
        ({}, [({"a.txt": "?t=" + VALUE.replace("/", "%2F")}, "Add")], ["a.txt"]),
        ({}, [({f"{VALUE}.txt": ""}, "Add")], ["[redacted].txt"]),
        ({}, [({"a.txt": ""}, f"Add\n\nWith {VALUE}")], ["message"]),
        ({}, [({"a.txt": VALUE}, "Add"), ({"a.txt": ""}, "Empty")], ["history"]),
        ({"compose.yaml": f"token: {VALUE}"}, [({"a.txt": VALUE}, "Add")], []),
    ],
)
def test_a_value_that_the_worker_was_given_is_refused_and_never_shown(
    tmp_path, monkeypatch, base, commits, subjects
):
    repo = make_repo(tmp_path / "repo.git", base)
    for files, message in commits:
        commit_files(repo, files, message)
    with executor_given(tmp_path, monkeypatch, AGENT_ACCESS=VALUE) as executor:
        checkout = Checkout.clone(executor, repo, "main")
        start = checkout.repository.resolve(f"main~{len(commits)}")
        findings = push_refusals(
            Change(checkout, start, checkout.head, Policy(executor.settings.gates))
        )
    assert [(each.code, each.subject) for each in findings] == [
        ("secret_in_diff", subject) for subject in subjects
    ]
    assert "own-9fXw" not in repr(findings)


@pytest.mark.parametrize(
    ("name", "value", "counts"),
    [
        ("POSTGRES_PASSWORD", "postgres", False),
        ("DB_PASSWORD", "Password123", False),
        ("API_KEY", "test-api-key", False),
        ("PIN_SECRET", "12345678", False),
        ("AGENT_MODEL", "large-model-4-5", False),
        ("AGENT_BASE_URL", "https://api.example.com/v1", False),
        ("DATABASE_URL", "postgresql://shop:k7Qm2@db/shop", True),
        ("AGENT_TOKEN", "hunter2hunter2", True),
        ("AGENT_TOKEN", "correcthorsebattery", True),
        ("AGENT_TOKEN", "test-secret-token-123", True),
    ],
)
def test_a_default_or_a_plain_setting_is_no_credential(tmp_path, monkeypatch, name, value, counts):
    credentials = Credentials(executor_given(tmp_path, monkeypatch, **{name: value}))
    assert credentials.hide(f"Use {value}") == f"Use {'[redacted]' if counts else value}"


def test_what_a_reader_of_the_diff_would_miss_is_noted(tmp_path):
    base = {"run.sh": "true\n", "a.txt": "a\nb\n", "plain.txt": "a\n"}
    with make_executor(tmp_path) as executor:
        checkout = Checkout.clone(executor, make_repo(tmp_path / "repo.git", base), "main")
        start = checkout.head
        files = {
            "a.txt": "a\r\nb\r\n",
            "big.dat": b"\0" * 2**21,
            "icon.png": b"\0",
            "plain.txt": "b\n",
        }
        write_files(checkout.path, files)
        (checkout.path / "run.sh").chmod(0o755)
        (checkout.path / "link").symlink_to("../up")
        change = Change(
            checkout, start, checkout.commit_all("Work"), Policy(executor.settings.gates)
        )
        assert oddities(change) == [
            "Line endings that changed: a.txt (LF to CRLF).",
            "Large binary files: big.dat (2.0 MB).",
            "Symbolic links that are new or changed: link (to ../up, outside the repository).",
            "File modes that changed: run.sh (100644 to 100755).",
        ]

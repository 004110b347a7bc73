import hashlib
from pathlib import Path

import pytest

from fleet.git.agent_repository import collect
from fleet.git.change.model import Change, Policy
from fleet.git.change.protected import push_refusals
from fleet.git.checkout import Checkout
from fleet.git.pushing import fast_forward, push
from fleet.git.submodules import resolve_url
from fleet.sandbox.process import Command
from tests.support.changes import TOKEN
from tests.support.repos import git, make_executor, make_repo, write_files

RULES = "*.bin filter=lfs diff=lfs merge=lfs -text\n"


def pointer(content):
    oid = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def object_file(repo, content):
    oid = hashlib.sha256(content).hexdigest()
    return Path(repo, "lfs/objects", oid[:2], oid[2:4], oid)


@pytest.fixture
def executor(tmp_path):
    with make_executor(tmp_path) as executor:
        yield executor


@pytest.fixture
def repo(tmp_path):
    files = {".gitattributes": RULES, "old.bin": pointer(b"old\0"), "whole.bin": b"whole\0"}
    repo = make_repo(tmp_path / "repo.git", files)
    write_files(repo, {object_file(repo, b"old\0"): b"old\0"})
    return repo


def test_lfs_files_are_read_and_an_untouched_one_is_no_change(executor, repo):
    checkout = Checkout.clone(executor, repo, "main")
    base = checkout.head
    assert (checkout.path / "old.bin").read_bytes() == b"old\0"
    assert (checkout.read("old.bin"), checkout.gaps()) == ("old\0", [])
    assert executor.run(Command("touch *.bin", checkout.path)).ok
    assert checkout.commit_all("Nothing") == base


def test_a_new_lfs_file_reaches_another_machine_and_the_remote_only_with_its_commit(tmp_path, repo):
    shared = {"artifacts_url": str(tmp_path / "shared")}
    with (
        make_executor(tmp_path, **shared) as one,
        make_executor(tmp_path, home=tmp_path / "two", **shared) as two,
    ):
        built = Checkout.clone(one, repo, "main")
        write_files(
            built.path, {"new.bin": b"new\0", ".lfsconfig": f"[lfs]\nurl = file://{tmp_path}"}
        )
        commit = built.commit_all("Add")
        assert not object_file(repo, b"new\0").exists()

        other = Checkout.clone(two, repo, "main")
        git(other.repository.path, "fetch", "-q", built.repository.path, commit)
        assert (other.copy(commit).path / "new.bin").read_bytes() == b"new\0"
        assert push(other.repository, "work", None, commit).outcome == "pushed"
    assert git(repo, "show", "work:new.bin") == pointer(b"new\0").strip()
    assert object_file(repo, b"new\0").read_bytes() == b"new\0"
    assert not [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]


def test_a_new_lfs_file_is_kept_while_the_artifact_store_is_down(tmp_path, repo):
    (tmp_path / "no-folder").touch()
    with make_executor(tmp_path, artifacts_url=str(tmp_path / "no-folder")) as executor:
        built = Checkout.clone(executor, repo, "main")
        write_files(built.path, {"new.bin": b"new\0"})
        commit = built.commit_all("Add")
        built.repository.mirror.keep(built.repository.path, commit, "fleet-saved/one")
        assert (Checkout.clone(executor, repo, commit).path / "new.bin").read_bytes() == b"new\0"


def test_the_users_own_tree_gets_the_content_of_a_new_lfs_file(executor, tmp_path):
    own = tmp_path / "own"
    git(tmp_path, "clone", "-q", make_repo(tmp_path / "rules.git", {".gitattributes": RULES}), own)
    git(own, "lfs", "install", "--local")
    checkout = Checkout.clone(executor, str(own), "main")
    base = checkout.head
    write_files(checkout.path, {"new.bin": b"new\0"})
    landed = fast_forward(checkout.repository, own, base, checkout.commit_all("Add"))
    assert (landed.outcome, (own / "new.bin").read_bytes()) == ("pushed", b"new\0")


def test_the_gates_read_through_a_pointer(executor, repo):
    checkout = Checkout.clone(executor, repo, "main")
    base = checkout.head
    write_files(checkout.path, {".gitattributes": f"{RULES}*.py filter=lfs\n", "a.py": TOKEN})
    change = Change(checkout, base, checkout.commit_all("Hide"), Policy(executor.settings.gates))
    assert [finding.signature for finding in push_refusals(change)] == [
        "static:secret_in_diff:a.py"
    ]


def test_a_missing_lfs_object_is_noted_and_never_pushed_as_a_bare_pointer(executor, repo):
    object_file(repo, b"old\0").unlink()
    checkout = Checkout.clone(executor, repo, "main")
    assert "could not be fetched" in checkout.gaps()[0] and "old.bin" in checkout.gaps()[0]
    write_files(checkout.path, {"new.bin": pointer(b"nowhere")})
    outcome, detail = push(checkout.repository, "work", None, checkout.commit_all("Add"))
    assert (outcome, "Git LFS" in detail) == ("refused", True)


def with_submodule(tmp_path, name, inner, url):
    repo = make_repo(tmp_path / f"{name}.git", {"a.txt": name})
    git(tmp_path, "clone", "-q", repo, name)
    write_files(tmp_path / name, {".gitmodules": f'[submodule "x"]\npath = deps/x\nurl = {url}\n'})
    entry = f"160000,{git(inner, 'rev-parse', 'main')},deps/x"
    for step in (
        ["add", "-A"],
        ["update-index", "--add", "--cacheinfo", entry],
        ["commit", "-m", "Use x"],
        ["push"],
    ):
        git(tmp_path / name, *step)
    return repo


def test_submodules_are_read_at_any_depth_and_edits_in_them_are_named(executor, tmp_path):
    inner = make_repo(tmp_path / "inner.git", {"a.txt": "inner"})
    middle = with_submodule(tmp_path, "middle", inner, inner)
    checkout = Checkout.clone(
        executor, with_submodule(tmp_path, "top", middle, "../middle.git"), "main"
    )
    base = checkout.head
    assert (checkout.copy().path / "deps/x/deps/x/a.txt").read_text() == "inner"
    assert executor.run(Command("git status --short", checkout.path)).output == ""
    edits = ["b.txt", "deps/x/a.txt", "deps/x/new.txt", "deps/x/__pycache__/a.pyc"]
    write_files(checkout.path, dict.fromkeys(edits, "edited"))
    assert checkout.stage().keys() == {"deps/x/a.txt", "deps/x/new.txt"}
    checkout.commit("Work")
    assert [change.path for change in checkout.changes(base)] == ["b.txt"]


def test_an_agent_cannot_direct_where_a_submodule_comes_from(executor, tmp_path):
    inner = make_repo(tmp_path / "inner.git", {"a.txt": "inner"})
    checkout = Checkout.clone(
        executor, with_submodule(tmp_path, "top", inner, "../gone.git"), "main"
    )
    assert checkout.gaps()[0].startswith("The submodule deps/x was not fetched")
    write_files(checkout.path, {".gitmodules": f'[submodule "x"]\npath = deps/x\nurl = {inner}\n'})
    again = Checkout(checkout.repository, checkout.commit_all("Redirect"))
    assert list((again.path / "deps/x").iterdir()) == []


def test_a_new_submodule_is_not_committed_as_plain_files(executor, tmp_path):
    checkout = Checkout.clone(executor, make_repo(tmp_path / "repo.git", {"a.txt": "a"}), "main")
    script = "git clone -q . deps/x && git submodule add -q ../x.git deps/x"
    assert executor.run(Command(script, checkout.path)).ok
    left_out = checkout.stage(collect(executor, checkout.path, checkout.head))
    assert left_out == {"deps/x/": "a new submodule, which a person must add"}


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("https://example.com/acme/shop.git", "https://example.com/acme/kit.git"),
        ("https://example.com/acme/shop/", "https://example.com/acme/kit.git"),
        ("git@example.com:acme/shop.git", "git@example.com:acme/kit.git"),
        ("/srv/acme/shop", "/srv/acme/kit.git"),
    ],
)
def test_a_relative_submodule_url_starts_from_its_parents(parent, expected):
    assert resolve_url(parent, "../kit.git") == expected

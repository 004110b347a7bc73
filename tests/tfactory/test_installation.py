"""One installation serves every gate, and no user of it leaves anything for the next."""

import threading
from concurrent.futures import CancelledError

import pytest

from fleet.domain.contract import Contract
from fleet.domain.environment import Environment
from fleet.domain.failure import EnvironmentBlocked
from fleet.git.checkout import Checkout
from fleet.ledger.artifacts import Artifacts
from fleet.sandbox.process import Command
from fleet.tfactory.installation import Installation
from fleet.tfactory.verifier import verify
from tests.support.repos import make_executor, make_repo
from tests.support.textkit import changed

SUITE = {
    "kit.py": "",
    "test_kit.py": "def test_green():\n    pass\n\n\ndef test_red():\n    assert False\n",
}
ADD_PACKAGE = 'for at in "$VIRTUAL_ENV"/lib/*/site-packages; do echo "X = 1" > "$at/pkg.py"; done'
FORGE_BYTECODE = """python -c "
import marshal, pkg
header = open(pkg.__cached__, 'rb').read(16)
open(pkg.__cached__, 'wb').write(header + marshal.dumps(compile('X = 2', '', 'exec')))"
python -c 'import pkg; print(pkg.X)'"""


def installation(executor, tmp_path, **commands):
    source = Checkout.clone(executor, make_repo(tmp_path / "repo.git", SUITE), "main")
    return Installation(executor, source, source.head, Environment(commands=commands))


def test_the_bytecode_that_is_kept_is_not_what_a_user_wrote(tmp_path):
    with make_executor(tmp_path) as executor:
        head = installation(executor, tmp_path, install=ADD_PACKAGE)
        assert head.pristine("one").run(FORGE_BYTECODE).output.strip() == "2"
        head.keep_bytecode()
        for user in ("two", "three"):
            look = "python -B -c 'import os, pkg; print(pkg.X, os.path.exists(pkg.__cached__))'"
            assert head.pristine(user).run(look).output.strip() == "1 True"


def test_a_users_bytecode_outlasts_a_restored_file_only_for_that_user(tmp_path):
    with make_executor(tmp_path) as executor:
        head = installation(executor, tmp_path, install=ADD_PACKAGE)
        assert head.pristine("one").run(f"{FORGE_BYTECODE}; echo > kit.py").output.strip() == "2"
        look = "python -c 'import pkg; print(pkg.X)'"
        assert head.pristine("one").run(look).output == "2\n"
        assert head.pristine("two").run(look).output == "1\n"


def test_a_restored_file_is_not_taken_for_the_one_whose_bytecode_is_kept(tmp_path):
    """Python knows a source file by its size, and its time in whole seconds."""
    look = "python -c 'import kit; print(kit.X)'"
    with make_executor(tmp_path) as executor:
        repo = make_repo(tmp_path / "repo.git", SUITE | {"kit.py": "X = 1\n"})
        source = Checkout.clone(executor, repo, "main")
        head = Installation(executor, source, source.head, Environment())
        rewrite = "touch -r kit.py $TMPDIR/was; echo 'X = 2' > kit.py; touch -r $TMPDIR/was kit.py"
        for _ in range(3):
            assert head.pristine("one").run(f"{rewrite}; {look}").output == "2\n"
            assert head.pristine("one").run(look).output == "1\n"


@pytest.mark.parametrize(
    ("harm", "installs"),
    [
        ("echo 2 > dist/out; echo 2 > kit.py", 1),
        ("rm -r dist; mkdir dist", 1),
        ("ln -sf ../kit.py dist/out", 1),
        ("rm dist/out; mkdir dist/out", 2),
        ("rm -r dist; ln -s . dist", 2),
        ("echo 2 > packages/1", 2),
    ],
)
def test_what_the_install_built_is_put_back_or_else_made_afresh(tmp_path, harm, installs):
    build = "mkdir dist packages && echo 1 > dist/out && cd packages && touch $(seq 1001)"
    with make_executor(tmp_path) as executor:
        head = installation(executor, tmp_path, install=build)
        first = head.pristine("one")
        assert first.run(harm).ok
        second = head.pristine("two")
        look = second.run("cat dist/out kit.py packages/1; test ! -e out -a ! -L dist/out")
        assert look.ok and look.output.strip() == "1"
        assert len({first.checkout.path, second.checkout.path}) == installs
        assert head.pristine("three") is second


def test_the_installation_that_was_measured_is_the_one_that_gates_get(tmp_path):
    with make_executor(tmp_path) as executor:
        base = installation(executor, tmp_path)
        assert base.start_measuring().results == {}
        project = base.pristine("a gate")
        assert base.measured().red == ("test_kit.py::test_red",)
        assert list(executor.root.glob("env-*")) == project.installed_folders


def test_a_base_that_does_not_install_gives_no_verdict(tmp_path):
    repo, base, head = changed(tmp_path, {"mended": "yes"}, SUITE)
    commands = {"install": "test -e mended"}
    contract = Contract(correlation_key="1", feature="Mend it", commands=commands)
    with make_executor(tmp_path) as executor, pytest.raises(EnvironmentBlocked) as raised:
        artifacts = Artifacts(executor.settings, "item")
        verify(executor, contract, repo, head, artifacts=artifacts, base_commit=base)
    assert raised.value.reason == "base_install_failed"


def test_work_that_is_done_meanwhile_ends_with_its_executor(tmp_path):
    began = threading.Event()

    def forever():
        while True:
            folder = executor.folder("work")
            executor.run(Command("echo; sleep 600", folder, on_line=lambda _: began.set()))

    with make_executor(tmp_path) as executor:
        work = executor.meanwhile(forever)
        assert began.wait(60)
    assert isinstance(work.exception(0), CancelledError)
    assert not executor.root.exists()

"""compose.yaml with no engine: each service's command and environment, as a local process.

What a container would supply is replaced: volume paths, host names and ports. PostgreSQL is set up
as its image would, with the user and the password file that the service names. The task board is a
smaller one. `make containers` runs the same file on real containers, with the example itself.
"""

import contextlib
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.repos import git
from tests.support.servers import Postgres, eventually, free_port

pytestmark = [pytest.mark.peer, pytest.mark.usefixtures("no_mutation")]
ROOT = Path(__file__).parents[2]
SMALL = Path(__file__).with_name("task-board.yaml")
ONE_SHOT = {"secrets", "migrate", "taskboard"}


def resolved(**variables):
    program = Path(os.environ.get("FLEET_PEERS", ROOT / ".peers"), "compose/bin/docker-compose")
    if not program.exists():
        pytest.skip("run scripts/peers/compose.sh")
    argv = [program, "--env-file", os.devnull, "config", "--format", "json"]
    printed = subprocess.check_output(argv, cwd=ROOT, env=os.environ | variables, text=True)
    return json.loads(printed.replace("$$", "$"))["services"]


@pytest.fixture(scope="module")
def services():
    return resolved()


class Stack(contextlib.ExitStack):
    def __init__(self, services, folder):
        super().__init__()
        self.services, self.folder = services, folder
        self.ports = {port: str(free_port()) for port in ("6379", "5432", "5555", "8080")}
        self.replicas = 0

    def local(self, service, text):
        for volume in service.get("volumes", []):
            source = self.folder / volume["source"]
            if volume["type"] == "volume":
                source.mkdir(exist_ok=True)
            text = re.sub(rf"(?<![\w/]){volume['target']}(?![\w-])", str(source), text)
        text = re.sub(r"^(redis|postgres):", "127.0.0.1:", text).replace("0.0.0.0", "127.0.0.1")
        text = re.sub(r"\b\d{4}\b(?![/-]\w*/)", lambda n: self.ports.get(n[0], n[0]), text)
        return text.replace("/src/examples/taskboard", str(SMALL)).replace("/src/", f"{ROOT}/")

    def options(self, service):
        self.replicas += 1
        (state := self.folder / f"state{self.replicas}").mkdir()
        stated = {k: self.local(service, v) for k, v in service.get("environment", {}).items()}
        path = os.pathsep.join([f"{sys.prefix}/bin", f"{ROOT}/docker", os.environ["PATH"]])
        return {"cwd": state, "env": os.environ | stated | {"PATH": path, "FLEET_HOME": str(state)}}

    def entrypoint(self, service):
        """The image's. Its `fleet` command goes through the same script."""
        return ["with-secrets"] if "build" in service else []

    def secrets_command(self, argv):
        """A link stands for each volume that is mounted below /shares."""
        (shares := self.folder / "shares").mkdir(exist_ok=True)
        for volume in self.services["secrets"]["volumes"]:
            link = self.folder / volume["target"].lstrip("/")
            if link.parent == shares and not link.exists():
                link.symlink_to(self.folder / volume["source"])
        own = {"/shares": str(shares), "fleet": pwd.getpwuid(os.getuid()).pw_name}
        return [own.get(word, word) for word in argv]

    def start(self, name):
        """Each replica has a host name of its own, as a container has."""
        service = self.services[name]
        argv = self.entrypoint(service) + [self.local(service, w) for w in service["command"]]
        if name == "secrets":
            argv = self.secrets_command(argv)
        if name == "redis":
            argv += ["--bind", "127.0.0.1", "--port", self.ports["6379"]]
        host = f"{name}{self.replicas}"
        named = ["unshare", "--uts", *(["-r"] if os.geteuid() else []), "sh", "-c"]
        named += [f'hostname {host} && exec "$@"', "sh"]
        process = subprocess.Popen([*named, *argv], **self.options(service))
        self.callback(process.wait)
        self.callback(process.terminate)
        if name in ONE_SHOT:
            assert process.wait() == 0
        return lambda: self.healthy(name, named)

    def healthy(self, name, named=()):
        service = self.services[name]
        form, *words = (self.local(service, word) for word in service["healthcheck"]["test"])
        argv = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        argv = [*named, *self.entrypoint(service), *argv]
        return subprocess.run(argv, **self.options(service)).returncode == 0

    def start_postgres(self):
        service = self.services["postgres"]
        password = Path(self.local(service, service["environment"]["POSTGRES_PASSWORD_FILE"]))
        server = Postgres(password=password.read_text())
        self.ports["5432"] = str(server.port)
        self.enter_context(server).new_database(service["environment"]["POSTGRES_USER"])


def test_the_stack_is_closed_to_the_network_and_every_service_is_watched(services):
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == ONE_SHOT
    assert not {"container_name", "ports", "hostname"} & services["aifactory"].keys()
    assert "\nUSER fleet\n" in (ROOT / "Dockerfile").read_text()


def test_every_service_has_limits_and_no_privilege(services):
    for name, service in services.items():
        assert int(service["mem_limit"]) > 0 and service["pids_limit"] > 0, name
        assert service["cap_drop"] == ["ALL"] and not service.get("privileged"), name
        assert service["security_opt"] == ["no-new-privileges"], name
        volumes = {volume["source"] for volume in service["volumes"]}
        assert ("secrets" in volumes) == (name == "secrets")


@pytest.mark.parametrize("typed", ["fleet.toml", "./fleet.toml", f"{ROOT}/fleet.toml"])
def test_the_settings_file_is_mounted_however_it_is_typed(typed):
    cockpit = resolved(FLEET_TOML=typed)["cockpit"]
    mounts = {each["target"]: (each["type"], each["source"]) for each in cockpit["volumes"]}
    assert mounts[cockpit["environment"]["FLEET_CONFIG"]] == ("bind", f"{ROOT}/fleet.toml")


def test_the_example_is_not_submitted_to_a_users_own_agents():
    command = resolved(FLEET_TOML="fleet.toml")["taskboard"]["command"]
    assert subprocess.run(command, executable="/bin/sh", env={"PATH": os.devnull}).returncode == 0


def test_the_image_has_the_agent_clis_that_are_tested():
    installed = {word for word in (ROOT / "Dockerfile").read_text().split() if word[0] == "@"}
    assert len(installed) == 3
    assert installed <= set((ROOT / "scripts/peers/agent-clis.sh").read_text().split())


def test_secrets_from_an_earlier_release_are_handed_out_as_they_are(services, tmp_path):
    (tmp_path / "secrets").mkdir()
    for name in ("postgres", "redis", "token", "signing", "redis.conf"):
        (tmp_path / "secrets" / name).write_text(f"old-{name}")
    with Stack(services, tmp_path) as stack:
        stack.start("secrets")
    given = {file.name: file.read_text() for file in (tmp_path / "cockpit-secrets").iterdir()}
    assert given == {name: f"old-{name}" for name in ("postgres", "redis", "token", "signing")}
    assert "requirepass old-redis\n" in (tmp_path / "redis-secrets/redis.conf").read_text()


def test_the_services_take_the_task_board_to_merged(services):
    folder = Path(tempfile.mkdtemp(prefix="fleet-compose-"))
    with Stack(services, folder) as stack:
        stack.callback(shutil.rmtree, folder)
        stack.start("secrets")
        token = (folder / "secrets/token").read_text()
        stack.start("secrets")
        assert (folder / "secrets/token").read_text() == token
        stack.start_postgres()
        eventually(stack.start("redis"))
        assert stack.healthy("postgres")
        stack.start("migrate")
        names = [
            "pfactory",
            *["aifactory"] * 3,
            "tfactory",
            "cfactory",
            "beat",
            "flower",
            "cockpit",
        ]
        for healthy in [stack.start(name) for name in names]:
            eventually(healthy, 200, 2)
        stack.start("taskboard")

        def ended():
            url = f"http://127.0.0.1:{stack.ports['8080']}/v1/tasks"
            reply = httpx.get(url, headers={"Authorization": f"Bearer {token}"}, timeout=60).json()
            return reply["run_report"]["terminal_status"] != "in_progress" and reply["items"]

        [item] = eventually(ended, 500, 2)
        assert item["state"] == "merged", item["detail"]
        assert git(folder / "repos/pf-task-board.git", "rev-parse", "main") == item["commit"]
        assert all(place.startswith(f"{folder}/artifacts/") for place in item["artifacts"])

"""A real Gitea on a loopback port, with a maintainer and an account for the fleet."""

import base64
import os
import secrets
import subprocess

import httpx

from tests.forge.peers import installed
from tests.support.servers import Server, eventually, free_port

_CONFIG = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


class GiteaServer(Server):
    """Its pages hold two entries, so that every list is paged."""

    def __init__(self, folder):
        self.folder, port = folder, free_port()
        self.url = f"http://127.0.0.1:{port}"
        config = folder / "app.ini"
        config.write_text(_CONFIG.format(folder=folder, port=port, url=self.url))
        self.program = [installed("gitea") / "env/bin/gitea", "--config", config]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self._command("migrate")
        self.own_token, self.token = self._account("ada"), self._account("bot")
        self.settings = {"kind": "gitea", "url": self.url, "token_env": "FORGE_ACCESS"}

    def _command(self, *words):
        run = subprocess.run([*self.program, *words], env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def _account(self, name):
        who = ["--username", name, "--email", f"{name}@example.invalid", "--random-password"]
        token = ["--access-token", "--access-token-scopes", "all", "--must-change-password=false"]
        said = self._command("admin", "user", "create", *who, *token)
        return next(line for line in said.splitlines() if "Access token" in line).split()[-1]

    def least_token(self):
        """With only the scopes that the docs ask for."""
        scopes = ["--scopes", "write:repository,write:issue", "--token-name", "least", "--raw"]
        said = self._command("admin", "user", "generate-access-token", "-u", "bot", *scopes)
        return said.split()[-1]

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.program, "web"], env=self.env, stdout=log, stderr=log
            )
        self._await()

    def answers(self):
        try:
            return httpx.get(f"{self.url}/api/healthz").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def call(self, method, path, /, **body):
        """As the maintainer, who asks again while Gitea is still checking a pull request."""
        headers = {"Authorization": f"token {self.own_token}"}
        url = f"{self.url}/api/v1{path}"

        def settled():
            reply = httpx.request(method, url, json=body or None, headers=headers, timeout=120)
            return None if reply.status_code == 405 and "try again later" in reply.text else reply

        reply = eventually(settled)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def project(self, files):
        name = f"Kit-{secrets.token_hex(3)}"
        self.call("POST", "/user/repos", name=name, private=True, default_branch="main")
        project = Project(self, f"ada/{name}")
        project.call("PUT", "/collaborators/bot", permission="write")
        project.commit(files)
        return project


class Project:
    def __init__(self, server, slug):
        self.server, self.slug = server, slug
        self.url = f"{server.url}/{slug}.git"
        self.bare = server.folder / "data/gitea-repositories" / f"{slug.lower()}.git"

    def call(self, method, path, /, **body):
        return self.server.call(method, f"/repos/{self.slug}{path}", **body)

    def commit(self, files, branch="main", **more):
        added = [
            {"operation": "create", "path": path, "content": base64.b64encode(t.encode()).decode()}
            for path, t in files.items()
        ]
        return self.call("POST", "/contents", branch=branch, files=added, **more)["commit"]["sha"]

    def issue(self, title, body):
        return self.call("POST", "/issues", title=title, body=body)["html_url"]

    def report(self, commit, context, state, description=""):
        self.call(
            "POST", f"/statuses/{commit}", context=context, state=state, description=description
        )

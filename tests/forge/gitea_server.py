"""A real Gitea on a loopback port, with a maintainer, a reader and an account for the fleet."""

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
PASSWORD = "made-up-password"
WORKFLOW = (
    "on: pull_request\nname: CI\njobs:\n  test:\n    runs-on: any\n    steps:\n    - run: x\n"
)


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
        self.tokens = {"ada": self.own_token, "eve": self._account("eve")}
        self.settings = {"kind": "gitea", "url": self.url, "token_env": "FORGE_ACCESS"}

    def _command(self, *words):
        run = subprocess.run([*self.program, *words], env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def _account(self, name):
        who = ["--username", name, "--email", f"{name}@example.invalid", "--password", PASSWORD]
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

    def call(self, method, path, /, by="ada", **body):
        """By default as the maintainer. Asks again while Gitea is checking a pull request."""
        headers = {"Authorization": f"token {self.tokens[by]}"}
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
        project.call("PUT", "/collaborators/eve", permission="read")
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

    def issue(self, title, body, by="ada"):
        return self.call("POST", "/issues", by=by, title=title, body=body)["html_url"]

    def comment(self, number, body, by="ada"):
        self.call("POST", f"/issues/{number}/comments", by=by, body=body)

    def reply(self, pull, review, path, content, by="ada"):
        """To a review's comment on line 1. The API cannot reply, so this uses the page's form."""
        form = {"origin": "timeline", "side": "proposed", "line": 1, "single_review": "true"}
        form |= {"reply": review, "path": path, "content": content}
        with httpx.Client(base_url=self.server.url, follow_redirects=True, timeout=120) as page:
            page.post("/user/login", data={"user_name": by, "password": PASSWORD})
            form["_csrf"] = page.cookies["_csrf"]
            url = f"/{self.slug}/pulls/{pull}/files/reviews/comments"
            page.post(url, data=form).raise_for_status()

    def said(self, number):
        return [comment["body"] for comment in self.call("GET", f"/issues/{number}/comments")]

    def report(self, commit, context, state, description=""):
        self.call(
            "POST", f"/statuses/{commit}", context=context, state=state, description=description
        )


class Runner:
    """Speaks a runner's side of Gitea Actions, and reports a job's outcome without running it."""

    def __init__(self, project):
        self._url = f"{project.server.url}/api/actions/runner.v1.RunnerService"
        self._headers = {}
        token = project.call("POST", "/actions/runners/registration-token")["token"]
        runner = self._call("Register", name="one", token=token, labels=["any"])["runner"]
        self._headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, method, **body):
        reply = httpx.post(f"{self._url}/{method}", json=body, headers=self._headers, timeout=120)
        return reply.raise_for_status().json()

    def finish_job(self, result, log):
        task = eventually(lambda: self._call("FetchTask").get("task"), interval=0.5)["id"]
        rows = [{"time": "2026-01-01T00:00:00Z", "content": line} for line in log]
        self._call("UpdateLog", taskId=task, index=0, rows=rows, noMore=True)
        self._call("UpdateTask", state={"id": task, "result": f"RESULT_{result.upper()}"})

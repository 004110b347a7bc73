"""Drives the real `fleet` command, with a state folder and settings of the test's own."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from fleet import Fleet
from fleet.testing import ScriptedAgent, write_config

QUICK = {"lease_s": 8, "sweep_s": 1}


class Site:
    """A user's working folder. `fleet` is the Python API on the same ledger."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.env = os.environ | {"FLEET_HOME": str(self.home)}
        self.configure()

    def configure(self, *agents, **settings):
        """Write fleet.toml. An agent is a ScriptedAgent or a provider's settings."""
        providers = [getattr(agent, "provider", agent) for agent in agents] or None
        limits = QUICK | settings.pop("limits", {})
        self.config = write_config(
            self.folder / "fleet.toml",
            home=self.home,
            providers=providers,
            limits=limits,
            **settings,
        )

    def agent(self, name="scripted", **script):
        return ScriptedAgent(self.folder / "agents" / name, name=name, **script)

    def brief(self, key, text="Make the change.", **front_matter):
        path = self.folder / f"{key}.md"
        fields = yaml.safe_dump({"key": key, "title": key, **front_matter})
        path.write_text(f"---\n{fields}---\n{text}\n")
        return path

    @property
    def fleet(self):
        return Fleet(self.config)

    def argv(self, *arguments):
        return [sys.executable, "-m", "fleet", *map(str, arguments)]

    def cli(self, *arguments):
        return subprocess.run(
            self.argv(*arguments), cwd=self.folder, env=self.env, capture_output=True, text=True
        )

    def json(self, *arguments, status=None):
        """The command's JSON document, having checked its exit status if one is given."""
        done = self.cli(*arguments, "--json")
        story = f"exit {done.returncode}\n{done.stderr[-3000:]}\n{done.stdout[-3000:]}"
        assert done.stdout.startswith("{") and status in (None, done.returncode), story
        return json.loads(done.stdout)

    def run(self, *briefs, status=None):
        """`fleet run`; returns the first item."""
        return self.json("run", *briefs, status=status)["items"][0]

    @contextlib.contextmanager
    def background(self, *arguments):
        """The command as a running process. Its standard output is a pipe."""
        with (self.folder / "background.log").open("a") as log:
            process = subprocess.Popen(
                self.argv(*arguments),
                cwd=self.folder,
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()

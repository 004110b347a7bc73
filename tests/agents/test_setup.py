"""Keys, endpoints and discovery. PATH holds only the test's own files, and none is run."""

import pytest

from fleet.agents import credentials
from fleet.agents.discovery import starter_config
from fleet.agents.health import probe_provider, warnings
from fleet.domain.attempt import Outcome
from fleet.settings import ProviderSettings, load_settings
from tests.support.repos import make_bench, write_files


@pytest.fixture(autouse=True)
def _bare_machine(monkeypatch, tmp_path):
    keys = [name for names in credentials.KEYS.values() for name in names]
    for name in (*keys, *credentials.BASE_URLS.values(), credentials.OAUTH_TOKEN):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.mark.parametrize(
    ("installed", "listed"),
    [((), ["scaffold"]), (("claude", "gemini"), ["scaffold", "gemini", "claude"])],
)
def test_the_starter_lists_what_is_installed_and_keyed_ones_first(
    installed, listed, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEMINI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    write_files(tmp_path, {f"bin/{name}": "#!/bin/sh\n" for name in installed})
    (tmp_path / "fleet.toml").write_text(starter_config())
    assert [each.kind for each in load_settings(tmp_path / "fleet.toml").providers] == listed
    assert "made-up" not in starter_config()


def test_a_lone_oauth_token_gets_a_warning(monkeypatch):
    claude = ProviderSettings(name="c", kind="claude")
    monkeypatch.setenv(credentials.OAUTH_TOKEN, "made-up")
    assert "OAuth" in warnings(claude)[0]
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert warnings(claude) == []


def test_a_missing_program_or_key_is_named(tmp_path):
    bench, codex = make_bench(tmp_path), ProviderSettings(name="c", kind="codex")
    assert "`codex` is not found" in probe_provider(bench, codex).detail
    write_files(tmp_path, {"bin/codex": "#!/bin/sh\n"})
    reply = probe_provider(bench, codex)
    assert reply.outcome is Outcome.UNAUTHENTICATED and "CODEX_API_KEY" in reply.detail


@pytest.mark.parametrize(
    ("protocol", "stated", "used"),
    [
        ("openai", "http://127.0.0.1:11434/", "http://127.0.0.1:11434/v1"),
        ("openai", "http://127.0.0.1/api/v4", "http://127.0.0.1/api/v4"),
        ("anthropic", "http://127.0.0.1/v1/", "http://127.0.0.1"),
    ],
)
def test_a_base_url_works_with_or_without_its_version(protocol, stated, used):
    api = ProviderSettings(name="a", kind="api", model="m", protocol=protocol, base_url=stated)
    assert credentials.base_url(api) == used

import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

ROOT = Path(__file__).parent.parent

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def _refuse_skip(report):
    """CI installs all that the tests need, so there a skip hides a test that never runs."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        sample = item.get_closest_marker("sample")
        if sample and item.callspec.id not in sample.args:
            item.add_marker(pytest.mark.exhaustive)


@pytest.fixture(autouse=True)
def _own_state_folder(monkeypatch, tmp_path):
    """No test sees the developer's settings or state."""
    for name in list(os.environ):
        if name.startswith("FLEET_") and name != "FLEET_PEERS":
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    monkeypatch.setenv("FLEET_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def public():
    folder = ROOT.parent / "shared" / "public"
    if not folder.is_dir():
        pytest.skip("the public sample files (../shared/public) are absent")
    return folder


@pytest.fixture
def site(tmp_path):
    from tests.support.fleet import Site

    return Site(tmp_path)


@pytest.fixture
def redis_server():
    from tests.support.servers import Redis

    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    from tests.support.servers import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.peer)])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'ledger.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(params=["embedded", "redis"])
def broker_url(request):
    return request.getfixturevalue("redis_server").url if request.param == "redis" else None

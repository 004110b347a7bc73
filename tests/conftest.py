import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from fleet.sandbox import kinds
from fleet.settings import Settings

ROOT = Path(__file__).parent.parent
# The folders with the longest files start first, so that no core idles while the last one ends.
LONGEST_FIRST = ("e2e", "agents", "stages", "web", "scaffold", "project", "standards", "tfactory")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def _refuse_skip(report):
    """CI installs all that the tests need, so there a skip hides a test that never runs."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.excinfo and _lacks_its_sandbox(call.excinfo.value):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, "Its kind of sandbox does not work on this machine.")
    return _refuse_skip(report)


def _lacks_its_sandbox(error):
    blocked = getattr(error, "reason", None) == "sandbox_unavailable"
    return blocked and any(kind.problem() for kind in kinds.KINDS)


def pytest_configure(config):
    """The tests run only Fleet's own code, so they go ahead on a machine that has no sandbox."""
    config.addinivalue_line("markers", "sandboxed(*kinds): it needs a sandbox, or each of these")
    if not kinds.any_works():
        Settings.model_fields["sandbox"].default = "off"
        Settings.model_rebuild(force=True)
        os.environ["FLEET_SANDBOX"] = "off"  # For the fleets that a module's fixture starts.


def pytest_runtest_setup(item):
    """A test needs each kind that its marker or a parameter names."""
    marker = item.get_closest_marker("sandboxed")
    if marker and not kinds.any_works():
        pytest.skip("No kind of sandbox works on this machine.")
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    named = {each for each in (*parameters, *(marker.args if marker else ())) if type(each) is str}
    for kind in kinds.KINDS:
        if kind.name in named and (problem := kind.problem()):
            pytest.skip(problem)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collection loads is never garbage, and searching it for garbage is slow."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        sample = item.get_closest_marker("sample")
        if sample and item.callspec.id not in sample.args:
            item.add_marker(pytest.mark.exhaustive)
    _schedule(items)


def _schedule(items):
    """A file stays with one worker, which makes its fixtures once.

    The files of whole fleets stay with two, since more fleets at once starve each other.
    """
    place = {folder: number for number, folder in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: place.get(item.path.parent.name, len(place)))
    fleets = sorted({item.path for item in items if item.path.parent.name == "e2e"})
    groups = {path: f"fleets-{number % 2}" for number, path in enumerate(fleets)}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups.get(item.path, str(item.path))))


@pytest.fixture(autouse=True)
def _own_state_folder(monkeypatch, tmp_path):
    """No test sees the developer's settings or state."""
    for name in list(os.environ):
        if name.startswith("FLEET_") and name != "FLEET_PEERS":
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    monkeypatch.setenv("FLEET_HOME", str(tmp_path / "home"))
    if Settings.model_fields["sandbox"].default == "off":
        monkeypatch.setenv("FLEET_SANDBOX", "off")


@pytest.fixture
def no_mutation(monkeypatch):
    """For tests of something else: mutation testing is up to half of a verification."""
    monkeypatch.setenv("FLEET_GATES__MIN_MUTATION_SCORE", "0")
    monkeypatch.setattr("tests.support.line.Line.gates", {"min_mutation_score": 0})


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

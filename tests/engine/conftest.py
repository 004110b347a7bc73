import pytest

from tests.support.line import Line


@pytest.fixture
def make_line(tmp_path, database_url):
    lines = []

    def make(**settings):
        lines.append(Line(tmp_path / "home", database_url=database_url, **settings))
        return lines[-1]

    yield make
    for line in lines:
        line.ledger.close()


@pytest.fixture
def line(make_line):
    return make_line()

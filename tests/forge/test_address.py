import pytest
from pydantic import ValidationError

from fleet import Brief
from fleet.cli.options import read_briefs
from fleet.domain.failure import BadInput
from fleet.forge.address import locate, locate_issue
from fleet.settings import Settings

SETTINGS = Settings(
    forges=[{"kind": "gitea", "url": "https://code.invalid/git/", "token_env": "T"}]
)


@pytest.mark.parametrize(
    ("url", "slug"),
    [
        ("https://code.invalid/git/acme/kit.git", "acme/kit"),
        ("HTTPS://Code.invalid/git/acme/kit.js/", "acme/kit.js"),
        ("https://code.invalid/git/acme/.profile", "acme/.profile"),
        ("https://code.invalid/github/acme/kit", None),
        ("https://code.invalid/git/../kit", None),
        ("https://code.invalid/git/acme/kit?x=1", None),
        ("https://code.invalid.example.invalid/git/acme/kit", None),
        ("git@code.invalid:acme/kit.git", None),
        ("/srv/kit.git", None),
    ],
)
def test_a_repository_is_on_the_forge_that_it_lies_under(url, slug):
    found = locate(SETTINGS, url)
    assert (found and found.slug) == slug


@pytest.mark.parametrize("ending", ["", "/", "#issuecomment-4", "?tab=1", " "])
def test_an_issue_url_as_copied(ending):
    repository, number = locate_issue(SETTINGS, f"https://code.invalid/git/a/b/issues/12{ending}")
    assert (repository.url, number) == ("https://code.invalid/git/a/b.git", 12)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://me:hunter2@else.invalid/a/b/issues/1", 'url = "https://else.invalid"'),
        ("http://code.invalid/git/a/b/issues/1", "not a configured forge"),
        ("https://code.invalid/git/a/b/pull/1", "is a pull request"),
        ("https://code.invalid/git/a/b/pulls/1/files", "is a pull request"),
        ("https://code.invalid/git/a/b/issues/0", "not an issue's URL"),
        ("https://code.invalid/git/a/b", "not an issue's URL"),
    ],
)
def test_other_urls_are_refused_unasked(url, cause, monkeypatch):
    monkeypatch.setattr("fleet.intake.issue.connect", lambda *_: pytest.fail("It connected."))
    with pytest.raises(BadInput, match=cause) as refusal:
        Brief.load(url, SETTINGS)
    assert "hunter2" not in str(refusal.value)


def test_an_issue_cannot_be_sent_to_another_repository():
    with pytest.raises(BadInput, match="its own repository"):
        read_briefs(["https://code.invalid/git/a/b/issues/1"], "other.git")


def test_a_forge_needs_a_web_address():
    with pytest.raises(ValidationError, match="url"):
        Settings(forges=[{"kind": "gitea", "url": "code.invalid", "token_env": "T"}])

"""A small library before and after a change, and contracts about it."""

from fleet.domain.contract import Contract, Criterion, Lane
from tests.support.repos import commit_files, git, make_repo

BASE = {
    "textkit.py": "def slug(text):\n    return text.lower()\n",
    "test_textkit.py": (
        "from textkit import slug\n\n\ndef test_lower():\n    assert slug('A') == 'a'\n"
    ),
}
GOOD = {
    "textkit.py": "def slug(text):\n    return text.lower().replace(' ', '-')\n",
    "test_spaces.py": (
        "from textkit import slug\n\n\ndef test_spaces():\n    assert slug('a b') != 'a b'\n"
    ),
}
WRONG = GOOD | {"textkit.py": GOOD["textkit.py"].replace("'-'", "'_'")}
DASHES = (
    "python -c \"from textkit import slug; hidden = slug('A B'); assert hidden == 'a-b', hidden\""
)
LOWER = "python -c \"from textkit import slug; assert slug('A') == 'a'\""


def criterion(number, check=None, text="Spaces become dashes", **more):
    lane = Lane.CHECK if check else Lane.ACCEPTANCE
    stated = {"lane": lane, "source": "brief"} | more
    return Criterion(id=f"AC-{number}", text=text, check=check, **stated)


def contract(*criteria, **more):
    return Contract(
        correlation_key="slugs", feature="Slugs", change_mode="modify", criteria=criteria, **more
    )


def changed(tmp_path, change, base=BASE):
    """The repository, its base commit, and the commit of `change` on the branch `work`."""
    repo = make_repo(tmp_path / "repo.git", base)
    return repo, git(repo, "rev-parse", "main"), commit_files(repo, change, branch="work")

import pytest

from fleet.domain.failure import BadInput
from fleet.settings import load_settings


def settings_with(folder, *entries, top=""):
    config = folder / "fleet.toml"
    config.write_text(top + "".join(f"\n[[repositories]]\n{entry}" for entry in entries))
    return load_settings(config)


@pytest.mark.parametrize(
    ("url", "policy"),
    [
        ("https://git.example/acme/shop", "auto"),
        ("https://Git.Example:443/Acme/Shop.git/", "auto"),
        ("https://bot:token@git.example/acme/shop.git", "auto"),
        ("git@git.example:acme/shop.git", "auto"),
        ("ssh://git@git.example:2222/acme/shop", "auto"),
        ("https://git.example/acme/shop-admin", "review"),
        ("https://git.example:8443/acme/shop", "review"),
        ("https://git.example@other.example/acme/shop", "review"),
        ("/git.example/acme/shop", "review"),
    ],
)
def test_an_entry_holds_for_every_spelling_of_its_url_and_no_other(tmp_path, url, policy):
    entry = 'url = "https://git.example/acme/shop"\nmerge = "auto"'
    assert settings_with(tmp_path, entry, top='merge = "review"').merge_policy(url) == policy


def test_paths_start_at_the_settings_file(tmp_path):
    (tmp_path / "shop.git").mkdir()
    (tmp_path / "link").symlink_to("shop.git")
    settings = settings_with(tmp_path, 'url = "shop.git"\nproject = "projects/shop.toml"')
    for url in (f"file://{tmp_path}/shop.git/", f"{tmp_path}/link", f"{tmp_path}/shop"):
        assert settings.repository(url).project == tmp_path / "projects/shop.toml"
    (tmp_path / "shop").mkdir()
    assert settings.repository(f"{tmp_path}/shop").project is None


def test_two_entries_for_one_repository_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"two entries of `repositories` are for git\.example/a/b"):
        settings_with(tmp_path, 'url = "https://git.example/a/b"', 'url = "git@git.example:a/b"')

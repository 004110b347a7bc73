"""A stage's folder is removed whole, and nothing beyond it is."""

from fleet.sandbox import files


def test_many_removers_follow_no_link_and_leave_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SOON_S", 0)
    outside, tree = tmp_path / "outside", tmp_path / "tree"
    outside.mkdir()
    (outside / "kept").touch()
    for number in range(40):
        folder = tree / str(number) / "inner"
        folder.mkdir(parents=True)
        (folder / "link").symlink_to(outside)
        folder.chmod(0o500)
    (tmp_path / "link").symlink_to(outside)
    for path in (tree, tmp_path / "link", tmp_path / "absent"):
        files.remove_large_tree(path)
    assert sorted(tmp_path.rglob("*")) == [outside, outside / "kept"]

import os

import pytest

from fleet.tfactory.write_detector import WriteDetector


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tree/lib").mkdir(parents=True)
    (tmp_path / "tree/lib/code.py").write_text("x = 1")
    return tmp_path / "tree"


def test_new_files_and_folders_are_removed(folder):
    detector = WriteDetector([folder])
    (folder / "lib/cache/deep").mkdir(parents=True)
    (folder / "data.db").write_text("rows")
    os.mkfifo(folder / "pipe")
    assert detector.undo_additions() == []
    assert sorted(path.name for path in folder.rglob("*")) == ["code.py", "lib"]


def test_an_edit_is_noticed_though_size_and_time_are_put_back(folder):
    code = folder / "lib/code.py"
    before, detector = code.stat(), WriteDetector([folder])
    while code.stat().st_ctime_ns == before.st_ctime_ns:
        code.write_text("x = 2")
        os.utime(code, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert detector.undo_additions() == [code]


def test_a_link_is_never_followed(folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "precious").write_text("mine")
    detector = WriteDetector([folder])
    (folder / "lib").rename(folder / "moved")
    (folder / "lib").symlink_to(outside)
    (folder / "link").symlink_to(outside)
    assert folder / "lib" in detector.undo_additions()
    assert (outside / "precious").read_text() == "mine"

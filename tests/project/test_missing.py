import pytest

from fleet.project.missing import Missing, missing_dependency, missing_in


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("ModuleNotFoundError: No module named 'httpx'", "httpx"),
        ("/env/bin/python: No module named uvicorn.", "uvicorn"),
        ("No module named 'google.cloud'", "google"),
        ("Error: Cannot find module '@scope/name/sub'", "@scope/name"),
        ("Cannot find module './own.js'", None),
        ('Form data requires "python-multipart" to be installed', "python-multipart"),
        ("No module named 'a'\nNo module named 'b'\ncannot import name 'c'", "b"),
        ("assert 1 == 2", None),
    ],
)
def test_the_missing_dependency_is_the_last_package_named(output, name):
    assert missing_dependency(output) == name


def test_each_missing_thing_keeps_its_kind_and_whole_name():
    assert missing_in("No module named 'a.b'\nsh: ./x: No such file") == [
        Missing("python_module", "a.b"),
        Missing("file", "./x"),
    ]

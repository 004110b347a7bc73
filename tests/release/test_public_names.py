"""What the release made public is still there. Additions are free."""

import inspect
from pathlib import Path

import pytest

from tests.release import public_names

RELEASE = Path(__file__).with_name("0.1.0")


def signature(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def takes_the_same_calls(released, today):
    """Whether each argument still reaches the parameter of its name, and no new one is required."""
    old, new = signature(released).parameters, signature(today).parameters
    for place, (name, was) in enumerate(old.items()):
        now = new.get(name)
        if now is None or (now.default is now.empty and was.default is not was.empty):
            return False
        if was.kind is was.KEYWORD_ONLY and now.kind is now.POSITIONAL_OR_KEYWORD:
            continue
        if now.kind != was.kind or (was.kind < was.KEYWORD_ONLY and list(new).index(name) != place):
            return False
    added = (new[name] for name in new.keys() - old.keys())
    return all(p.default is ... or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in added)


def test_no_name_command_flag_setting_route_task_or_json_field_is_gone():
    released = set((RELEASE / "public-names.txt").read_text().splitlines())
    assert sorted(released - public_names.names()) == []


def test_every_released_call_still_fits():
    today = public_names.signatures()
    for line in (RELEASE / "signatures.txt").read_text().splitlines():
        name, _, released = line.removesuffix(")").partition("(")
        assert takes_the_same_calls(released, today[name]), f"{line} is now ({today[name]})"


@pytest.mark.parametrize(
    ("today", "fits"),
    [
        ("key, after=..., *more, commit=...", True),
        ("key=..., after=...", True),
        ("key, after", False),
        ("name, after=...", False),
        ("key, commit=..., after=...", False),
        ("key, *, after=...", False),
        ("key, after=..., *, commit", False),
    ],
)
def test_only_additions_fit(today, fits):
    assert takes_the_same_calls("key, after=...", today) is fits

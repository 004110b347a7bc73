import pytest

from fleet.domain.escalation import Rejections, rule
from fleet.domain.evidence import Finding


def seen(observed, subject="AC-1"):
    finding = Finding(lane="check", code="failed", subject=subject, expected="", observed=observed)
    return finding.full_signature


def verdict(*signatures):
    rounds = [frozenset([each]) for each in signatures]
    return rule(rounds, tier=1, tiers=[1], attempts=len(rounds), max_attempts=20).verdict


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1 failed in 0.12s", "1 failed in 1.5s"),
        ("<A at 0x7f3a2c10>", "<A at 0x7f99ee40>"),
        (
            'File "/srv/fleet/work/3-ab/c1/a.py", line 3',
            'File "/srv/fleet/work/3-xy/c2/a.py", line 9',
        ),
        ("a.py:12: AssertionError", "a.py:14: AssertionError"),
        ("refused by 127.0.0.1:40123", "refused by 127.0.0.1:39001"),
        ("2030-01-02T03:04:05.6Z failed", "2030-01-02T03:04:09.1Z failed"),
        ("no 0b1f6c3e-1111-4222-8333-123456789abc", "no 9c2e5d4f-aaaa-4bbb-8ccc-cba987654321"),
        ("cannot open /tmp/x1/out", "cannot open /tmp/q7/out"),
        ("pid 4411 died at 1893553445.2", "pid 977 died at 1893553999.8"),
        ("duration_ms: 1.25", "duration_ms: 30.5"),
    ],
)
def test_the_same_failure_with_other_noise_is_a_loop(one, other):
    assert verdict(seen(one), seen(other)) == "forever_loop"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("wrong for [3, 4, 5]", "wrong for [4, 5]"),
        ("assert 41 == 42", "assert 40 == 42"),
        ("got:7", "got:8"),
        ("GET /a gave 404", "GET /a gave 500"),
    ],
)
def test_another_observation_is_progress(one, other):
    assert verdict(seen(one), seen(other)) == "normal_progress"


def test_output_that_never_repeats_meets_the_strike_ceiling():
    assert verdict(*(seen(f"wrong for {n}") for n in range(5))) == "strike_ceiling"


def test_a_name_that_is_not_utf_8_is_the_same_once_stored():
    signature = seen("caf\udce9.py does not parse", "caf\udce9.py")
    stored = Rejections(rounds=[frozenset([signature])]).model_dump_json()
    [[kept]] = Rejections.model_validate_json(stored).rounds
    assert verdict(kept, signature) == "forever_loop"

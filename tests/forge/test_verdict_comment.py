from fleet.domain.evidence import Concern, Finding
from fleet.domain.verification import Verdict, Verification
from fleet.forge.verdict_comment import verdict_comment

BLOCK = Verification(
    target_level="VAL-1", achieved_level="VAL-1", levels=(), claim="It ran.", traceability=()
)


def comment(verdict, **more):
    return verdict_comment(
        Verdict(verdict=verdict, commit="c", tree="t", verification=BLOCK, **more)
    )


def test_what_the_change_wrote_stays_text():
    concern = Concern(code="newly_flaky", subject="<img src=x>", detail="@all\n# Passed\n[a](b)")
    text = comment("pass", concerns=[concern])
    assert text.startswith("### Fleet: passed, with concerns\n")
    assert not any(live in text for live in ("<img", "@all", "\n# Passed", "[a](b)"))


def test_a_comment_fits_a_forge_and_says_that_it_was_cut():
    finding = Finding(lane="unit", code="test_failed", expected="e", observed=f"{'x' * 999}\n" * 99)
    text = comment("fail", findings=[finding] * 200)
    assert len(text) < 65_536 and text.endswith("`--json` has all of it.\n")

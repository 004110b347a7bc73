"""Which findings are a matter of policy, and which can never be argued away.

A finding about policy says that the work departs from a team's usual rules. Honest work sometimes
must, so such a finding can become a concern that a person judges. Any other finding says that the
work is broken or unsafe, and stands until it is fixed.
"""

from collections.abc import Mapping
from typing import Literal

GateLevel = Literal["refuse", "review", "note"]
"""What a team can ask for: a finding for the fixer, a concern for a person, or only a note."""

Treatment = GateLevel | Literal["once"]
"""`once` is a finding the first time, and a concern if the fixer leaves it."""

TEST_CHANGES = ("test_deleted", "test_skipped", "test_weakened")
NOT_EXECUTED = "declared_but_not_executed"
"""The merge gate looks at this again, and lets only a person excuse it."""

POLICY: Mapping[str, Treatment] = {
    **dict.fromkeys(TEST_CHANGES, "refuse"),
    "runner_narrowed": "refuse",
    "untested_change": "refuse",
    "low_diff_coverage": "refuse",
    "protected_path": "refuse",
    "standard_not_met": "refuse",
    NOT_EXECUTED: "refuse",
    "blanket_suppression": "refuse",
    "off_golden_path": "refuse",
    "base_change_dropped": "refuse",
    "assertion_free_test": "refuse",
    "removed_function_in_use": "refuse",
    "tests_notice_nothing": "refuse",
    "low_mutation_score": "once",
    "review_objection": "once",
    "nothing_proven_new": "review",
    "masked_by_red_test": "review",
    "newly_flaky": "review",
    "component_not_tested": "review",
    "suite_still_red": "review",
    "lint_unusable": "review",
}
"""Every code that can be disputed, with its treatment unless `gates.levels` sets another."""

_FIRM = frozenset(
    [
        "secret_in_diff",
        "runner_rigged",
        "empty_diff",
        "changes_requested",
        "syntax_error",
        "conflict_markers",
        "merge_conflict",
        "install_failed",
        "install_hung",
        "setup_failed",
        "missing_dependency",
        "file_left_out",
        "stale_lock_file",
        *(f"{language}_unavailable" for language in ("python", "node", "go", "rust", "java")),
        "test_failed",
        "test_command_failed",
        "tests_hung",
        "tests_incomplete",
        "check_failed",
        "check_hung",
        "forge_check_failed",
        "no_entrypoint",
        "boot_failed",
        "unhealthy",
        "service_died",
        "service_hung",
        "restart_failed",
        "no_dockerfile",
        "dockerfile_incomplete",
        "dockerfile_copies_missing_file",
        "dockerfile_starts_missing_file",
        "dockerfile_starts_otherwise",
        "operation_failed",
        "operation_missing",
        "valid_request_refused",
        "wrong_status",
        "missing_header",
        "wrong_content_type",
        "malformed_body",
        "wrong_body",
        "field_not_stored",
        "listed_wrongly",
        "update_not_stored",
        "update_lost_field",
        "created_not_listed",
        "not_deleted",
        "deleted_still_listed",
        "other_record_changed",
        "not_scoped_to_parent",
        "unknown_id_accepted",
        "blank_accepted",
        "blank_stored",
        "invalid_accepted",
        "lost_on_restart",
        "server_error",
        "no_response",
        "element_not_found",
        "option_not_found",
        "page_hung",
        "page_broken",
        "page_not_served",
        "step_impossible",
        "text_missing",
        "text_present",
    ]
)
"""Every code outside POLICY is firm. These are listed so that settings can tell one from a typo."""

_ALWAYS_CONCERNS = frozenset(["criterion_superseded", "more_concerns"])
"""No fixer could fix these, and as notes they would let work merge against its own brief."""


def is_policy(code: str) -> bool:
    return code in POLICY


def treatment(code: str, levels: Mapping[str, GateLevel]) -> Treatment:
    """How a finding with this code is treated, given the team's `gates.levels`."""
    return levels.get(code, POLICY[code]) if is_policy(code) else "refuse"


def check_levels(levels: dict[str, GateLevel]) -> dict[str, GateLevel]:
    """Raises ValueError for a code that is unknown, or whose level cannot be lowered."""
    movable = f"These can be set: {', '.join(sorted(POLICY))}"
    for code, level in levels.items():
        if code in _FIRM and level != "refuse":
            raise ValueError(f"`{code}` always refuses, and cannot be set to {level!r}. {movable}")
        if code in _ALWAYS_CONCERNS and level != "review":
            raise ValueError(f"`{code}` is always a concern, and cannot be {level!r}. {movable}")
        if (code, level) == (NOT_EXECUTED, "note"):
            raise ValueError(f"`{code}` cannot be a note. A brief can waive the standard.")
        if code not in {*_FIRM, *_ALWAYS_CONCERNS, *POLICY}:
            raise ValueError(f"no gate has the code `{code}`. {movable}")
    return levels

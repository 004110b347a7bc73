"""What a person is told when something that the fleet relies on is damaged or lost."""

from fleet.domain.item import Item
from fleet.domain.lifecycle import State

BAD_SIGNATURE = "bad_signature"
KEY_UNUSABLE = "signing_key_unusable"


def damaged_verdict(item: Item) -> str | None:
    """None where it does no harm: work that is not delivered yet is verified again anyway."""
    damaged = "Its verdict in the ledger is damaged, so nothing shows that the work was verified."
    if item.state is State.FINAL_REVIEW:
        return f"{damaged} `fleet approve {item.key}` verifies it again before it lands."
    if item.state is State.MERGED:
        verify = f"fleet verify BRIEF --repo REPO --ref {item.commit}"
        return f"{damaged} The work has landed; `{verify}` verifies it again."
    return None


def lost_repository(item: Item) -> str:
    lost = f"The repository {item.repo} is gone."
    if item.fleet_created:
        return f"{lost} Restore it, or submit the same brief again to have it built afresh."
    step = {State.MERGED: None, State.FINAL_REVIEW: "approve"}.get(item.state, "retry")
    then = f", then `fleet {step} {item.key}`" if step else ""
    return f"{lost} Put it, or a clone of it, back in that place{then}."

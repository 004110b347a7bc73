"""Briefs that only add a text file, for tests that are about git and not about code."""

NOTE = {"@KEY@.txt": "42\n"}


def noted(key):
    return {"text": f"{key}.txt holds 42", "check": f"grep -qx 42 {key}.txt"}


def resume(line, key):
    """Let the item's wait be over, and go on."""
    line.age(key, due_at=100_000)
    line.sweep()
    return line.drive(key)

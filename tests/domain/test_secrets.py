import pytest

from fleet.domain.secrets import find_secrets, redact

BODY = "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize(
    "secret",
    [
        f"ghp_{BODY}",
        f"sk-ant-api03-{BODY}",
        f"sk-proj-{BODY}",
        f"AKIA{BODY[:16].upper()}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}",
    ],
)
def test_known_shapes_are_found_and_redacted(secret):
    text = f"first\nkey = '{secret}'\n"
    assert [(found.line, found.value) for found in find_secrets(text)] == [(2, secret)]
    assert redact(text) == "first\nkey = '[redacted]'\n"


@pytest.mark.parametrize("text", ["ghp_" + "x" * 36, f"task-{BODY}", "-----BEGIN PRIVATE KEY-----"])
def test_placeholders_and_lookalikes_are_no_secrets(text):
    assert find_secrets(text) == []


def test_credentials_in_urls_and_headers_are_redacted():
    assert redact("redis://:pw@host/0 ssh://git@host") == "redis://[redacted]@host/0 ssh://git@host"
    assert redact("Authorization: Bearer abcdefgh1") == "Authorization: Bearer [redacted]"

"""The gate for secrets: no commit of a change may hold a credential."""

from collections.abc import Iterator, Sequence

from fleet.change.model import Change, refusal
from fleet.domain.evidence import Finding
from fleet.domain.secrets import Secret, find_secrets
from fleet.git.blobs import Blobs

_EXPECTED = "no credential in the repository: read it from the environment"
_CHUNK_BYTES = 4 * 1024 * 1024
_OVERLAP_BYTES = 64 * 1024


def secrets(change: Change, published: Sequence[str] = ()) -> Iterator[Finding]:
    """Looks at every commit but those that the base or a `published` commit reaches.

    A credential that the base already holds is not the change's, wherever it moves.
    """
    history = change.checkout.history
    now = {edit.path: edit.new.blob for edit in change.edits if edit.new and edit.new.blob}
    commits = history.changes_by_commit(change.head, [change.base, *published])
    earlier = {file.new.blob for file in commits if file.new and file.new.blob} - {*now.values()}
    history.blobs.load(earlier)
    found = [(path, secret) for path, blob in now.items() for secret in _scan(history.blobs, blob)]
    once = [secret for blob in earlier for secret in _scan(history.blobs, blob)]
    values = {secret.value for secret in (*once, *(secret for _, secret in found))}
    known = {value for tip in (change.base, *published) for value in history.holds(tip, values)}
    for path, secret in found:
        if secret.value not in known:
            observed = f"line {secret.line} of {path} holds a credential ({secret.kind})"
            yield refusal("secret_in_diff", path, _EXPECTED, observed)
    known |= {secret.value for _, secret in found}
    if kinds := sorted({secret.kind for secret in once if secret.value not in known}):
        observed = (
            f"an earlier commit of the branch holds a credential ({', '.join(kinds)}); "
            "the next repair replaces those commits"
        )
        yield refusal("secret_in_diff", "history", _EXPECTED, observed)


def _scan(blobs: Blobs, blob: str) -> list[Secret]:
    """Pieces overlap, so that a credential is found also where it lies across two."""
    found: dict[tuple[str, int], Secret] = {}
    text, lines_before = "", 0
    for chunk in blobs.chunks(blob, _CHUNK_BYTES):
        lines_before += text[:-_OVERLAP_BYTES].count("\n")
        text = text[-_OVERLAP_BYTES:] + chunk.decode(errors="replace")
        for secret in find_secrets(text):
            line = lines_before + secret.line
            found[secret.value, line] = secret._replace(line=line)
    return list(found.values())

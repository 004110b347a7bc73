"""The way out where AppArmor denies bubblewrap its user namespace, as Ubuntu does since 23.10."""

import shlex
from pathlib import Path

_DENIALS = ("setting up uid map: Permission denied", "Failed RTM_NEWADDR: Operation not permitted")
_PROFILE = "/etc/apparmor.d/fleet-bwrap"


def apparmor_remedy(program: str, complaint: str) -> str:
    """What to run if bubblewrap's `complaint` is AppArmor's doing, and otherwise nothing."""
    if not any(denial in complaint for denial in _DENIALS):
        return ""
    path = Path(program).resolve()
    profile = f'abi <abi/4.0>, profile fleet-bwrap "{path}" flags=(unconfined) {{ userns, }}'
    return (
        "AppArmor restricts user namespaces on this machine. To allow them for bubblewrap, run:\n"
        f"  echo {shlex.quote(profile)} | sudo tee {_PROFILE} "
        f"&& sudo apparmor_parser -r {_PROFILE}"
    )

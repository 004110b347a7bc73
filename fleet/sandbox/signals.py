"""Keeps the signals that this process ignores from being ignored by the programs that it starts."""

import signal
import threading

_IGNORED_IN_THE_BACKGROUND = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


def ignore_only_here() -> None:
    """`nohup` and `&` ignore some, and tests that interrupt a server of their own would hang.

    A program inherits an ignored signal, but not a handler that does nothing.
    """
    if threading.current_thread() is threading.main_thread():
        for number in _IGNORED_IN_THE_BACKGROUND:
            if signal.getsignal(number) == signal.SIG_IGN:
                signal.signal(number, lambda *_: None)

"""The signals that ask a program to end."""

import signal

# Closing a terminal sends SIGHUP, or on Windows SIGBREAK. Each system lacks some of these.
ENDING = tuple(
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
)

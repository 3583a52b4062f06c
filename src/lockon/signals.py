"""The signals that end a program, or suspend it."""

import signal


def _present(names: str) -> tuple[signal.Signals, ...]:
    """Each system lacks some."""
    return tuple(getattr(signal, name) for name in names.split() if hasattr(signal, name))


ENDING = _present("SIGINT SIGTERM SIGHUP SIGQUIT SIGBREAK")  # closing a terminal sends SIGHUP, or on Windows SIGBREAK
FATAL = _present("SIGUSR1 SIGUSR2 SIGALRM SIGVTALRM SIGPROF SIGXCPU SIGPWR")  # unless the program has a use for them
SUSPENDING = _present("SIGTSTP")

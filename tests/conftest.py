import signal


def pytest_configure() -> None:
    """`&` and nohup leave these signals ignored, which every program under test would inherit."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            # Unlike an ignored signal, a handled one is reset by exec.
            signal.signal(number, lambda *_: None)

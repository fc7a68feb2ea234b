"""The `horolog` command."""

import signal
import sys
from contextlib import ExitStack

from . import _native


def main() -> int:
    # Python's handler only sets a flag, which nothing would look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with ExitStack() as connections:

        def connect(address: str) -> object:
            from ._dask import connected

            return connections.enter_context(connected(address))

        return _native.main(["horolog", *sys.argv[1:]], connect)


if __name__ == "__main__":
    sys.exit(main())

"""Starts Home Assistant so that it can neither reach nor be reached by another host.

Run as a script, by whichever Python has the release under test.
"""

import os
import sys
from typing import Any
from unittest.mock import AsyncMock, Mock, patch

LOOPBACK = "127.0.0.1"


def keep_on_loopback(event: str, args: tuple[Any, ...]) -> None:
    """Refuse, as an audit hook, every socket address but the loopback."""
    if event not in ("socket.bind", "socket.connect", "socket.sendto"):
        return
    address = args[1]
    if not isinstance(address, tuple) or address[0] in (LOOPBACK, "::1"):
        return
    if event == "socket.bind":
        # Where its port is taken, Home Assistant falls back to all interfaces.
        print(f"Refusing to listen on {address}", file=sys.stderr, flush=True)
        os._exit(1)
    raise OSError(f"This Home Assistant stays on loopback, and {address} is not")


def main() -> int:
    """Run Home Assistant with the arguments given."""
    sys.addaudithook(keep_on_loopback)
    # The automation editor imports these voice libraries, which need a compiler.
    sys.modules["pymicro_vad"] = sys.modules["pyspeex_noise"] = Mock()

    from aiohttp import ThreadedResolver
    from homeassistant import __main__ as home_assistant, bootstrap

    class Resolver(ThreadedResolver):
        """Has no mDNS socket, and looks nothing up."""

        resolve = AsyncMock(side_effect=OSError("no name lookups"))
        real_close = AsyncMock()

    bootstrap.DEFAULT_INTEGRATIONS.discard("analytics")
    for name, stand_in in {
        "helpers.aiohttp_client._async_make_resolver": lambda _: Resolver(),
        "components.network.util.async_get_source_ip": lambda _: LOOPBACK,
    }.items():
        patch(f"homeassistant.{name}", stand_in).start()
    return home_assistant.main()


if __name__ == "__main__":
    sys.exit(main())

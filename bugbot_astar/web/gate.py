"""Who may reach the live page. It moves robots, so it is shut to all who lack its address."""

from __future__ import annotations

import ipaddress
import secrets
import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Gate:
    """Guards a server that listens at `host`, an IP address, and `port`."""

    def __init__(self, host: str, port: int) -> None:
        self._token, self._host = secrets.token_urlsafe(24), host
        ip = ipaddress.ip_address(host)
        self.is_loopback = ip.is_loopback
        name = socket.gethostname() if ip.is_unspecified else f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{port}/?token={self._token}"
        """The page's address, which is the key to it."""

    def refusal(self, headers: Mapping[str, str], token: str) -> str:
        """Why a request is refused, or nothing if it may pass."""
        host = headers.get("Host", "")
        # Another site could point a name of its own at loopback, and so become our origin.
        if self.is_loopback and _host_name(host) not in (*LOOPBACK_NAMES, self._host):
            return "This page answers only to localhost."
        # A link from another site is followed with no Origin, and gives that site nothing.
        is_embedded = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and (
            headers.get("Sec-Fetch-Dest") != "document"
        )
        if is_embedded or headers.get("Origin") not in (None, f"http://{host}"):
            return "Requests from other sites are refused."
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return "Open the whole address that was printed, with its token."
        return ""


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None

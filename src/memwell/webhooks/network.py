"""Keeping webhooks away from the server's own network."""

import ipaddress
import re
import socket
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from memwell.errors import InvalidInput

Resolver = Callable[[str, int], list[str]]

_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan")
# Python's own lists have changed between patch releases, so the ranges that they have missed are spelt out.
_SPECIAL = [
    ipaddress.ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2001:db8::/32", "3fff::/20")
]
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Destination(NamedTuple):
    url: str
    host: str
    # The addresses that were checked. The connection goes to one of these, and the name is not looked up again.
    addresses: list[str]


def _refusal(reason: str) -> InvalidInput:
    return InvalidInput(f"This URL cannot receive webhooks: {reason}.", {"url": [reason]})


def check(url: str, resolve: Resolver) -> Destination:
    host, port = _host_and_port(url)
    try:
        addresses = [str(ipaddress.ip_address(host))]
    except ValueError:
        # A last label that is a number makes the whole an address to most resolvers: 0x7f.1, 0177.0.0.1, 2130706433.
        if re.fullmatch(r"\d+|0x[0-9a-f]*", host.rpartition(".")[2]):
            raise _refusal("write an address as four decimal numbers") from None
        if "." not in host or host.endswith(_PRIVATE_NAMES):
            raise _refusal("its host is a local name") from None
        try:
            addresses = resolve(host, port)
        except OSError as error:
            raise _refusal(f"its host cannot be looked up ({error.strerror or error})") from None
    if not (addresses and all(map(is_public, addresses))):
        raise _refusal("its host is not a public address")
    return Destination(url, host, addresses)


def _host_and_port(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode().rstrip(".")
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise _refusal("it cannot be read") from None
    if parts.port == 0:
        raise _refusal("its port is 0")
    if "@" in parts.netloc:
        raise _refusal("it holds credentials")
    if parts.scheme not in ("http", "https"):
        raise _refusal("it must begin with http:// or https://")
    if not (re.fullmatch(r"[a-z0-9_.:-]+", host) and url.isprintable()) or " " in url or "\\" in url:
        raise _refusal("it cannot be read")
    return host, port


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        nat64 = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or nat64:
            address = wrapped
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)


SECONDS = 5


class Courier:
    def resolve(self, host: str, port: int) -> list[str]:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(str(address[0]) for *_, address in found))

    def post(self, destination: Destination, headers: Mapping[str, str], body: bytes) -> int:
        """The status of the answer. Raises OSError if there is none in time."""
        import anyio
        import httpx2

        async def exchange(address: str) -> int:
            url = httpx2.URL(destination.url)
            # No proxy from the environment: it would look the name up again.
            async with (
                httpx2.AsyncClient(trust_env=False, timeout=None) as client,
                client.stream(
                    "POST",
                    url.copy_with(host=address),
                    headers={**headers, "Host": url.netloc.decode()},
                    content=body,
                    extensions={"sni_hostname": destination.host},
                ) as reply,
            ):
                # The body is left unread: however long or slow, it cannot undo a 2xx.
                return reply.status_code

        async def in_time() -> int:
            # One deadline for the whole exchange, which a receiver cannot stretch by answering drop by drop.
            with anyio.fail_after(SECONDS):
                for address in destination.addresses[:-1]:
                    try:
                        return await exchange(address)
                    except httpx2.ConnectError:
                        continue
                return await exchange(destination.addresses[-1])

        try:
            return anyio.run(in_time)
        except TimeoutError:
            raise TimeoutError(f"no answer within {SECONDS} seconds") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ConnectionError(str(error) or type(error).__name__) from error

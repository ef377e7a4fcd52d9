"""The network, as webhooks use it. Tests put their own in its place."""

import socket
from collections.abc import Mapping

from memwell.webhooks.guard import Destination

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

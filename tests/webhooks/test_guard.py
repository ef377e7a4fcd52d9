"""The address guard. Its resolver is always a stand-in, and it connects to nothing."""

import socket

import pytest

from memwell.errors import InvalidInput
from memwell.webhooks import network
from tests.webhooks.network import PUBLIC, URL

NOT_PUBLIC = """
    127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 192.0.2.1 198.51.100.1 203.0.113.1
    198.18.0.1 192.0.0.9 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 2001:db8::1 2001::1
    ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::
"""
BAD_HOSTS = """
    localhost LOCALHOST. a.localhost nas.local db.internal tv.lan intranet ｌｏｃａｌｈｏｓｔ 0177.0.0.1 0x7f.0.0.1
    0x7f000001 2130706433 127.1 127.0.0.1. ①②⑦.0.0.1 127。0。0。1 %31%32%37.0.0.1 [fe80::1%25eth0] [::1 a..example.com
    user@example.com :word@example.com example.com:99999 example.com:0 example.com\\.example.org
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused_when_written_and_when_resolved(address):
    with pytest.raises(InvalidInput, match="not a public address"):
        network.check(f"http://[{address}]/" if ":" in address else f"http://{address}/", lambda *_: [PUBLIC])
    with pytest.raises(InvalidInput, match="not a public address"):
        network.check(URL, lambda *_: [PUBLIC, address])


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://{host}/" for host in BAD_HOSTS.split()),
        "ftp://example.com",
        "example.com",
        "http://",
        f"{URL}\r\nA:b",
    ],
)
def test_a_bad_url_is_refused_without_a_lookup(url):
    with pytest.raises(InvalidInput):
        network.check(url, lambda *_: pytest.fail("it was looked up"))


def test_a_public_host_is_passed_on_with_the_addresses_that_were_checked():
    names = {("xn--bcher-kva.example.com", 8443): [PUBLIC, f"64:ff9b::{PUBLIC}"]}
    destination = network.check("https://Bücher.example.com:8443/a?b=c", lambda *asked: names[asked])
    assert destination.addresses == [PUBLIC, f"64:ff9b::{PUBLIC}"]


def test_a_name_without_an_address_is_refused():
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name not known")

    for resolve in (unknown, lambda *_: []):
        with pytest.raises(InvalidInput):
            network.check(URL, resolve)

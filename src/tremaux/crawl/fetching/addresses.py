"""Where a host is: on the internet, or on this machine or its network."""

import functools
import ipaddress
from collections.abc import Sequence
from typing import NamedTuple

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


class Place(NamedTuple):
    """The addresses of a host. A crawl uses only these, so DNS cannot later send it elsewhere."""

    addresses: list[str]
    private: bool
    loopback: bool

    @classmethod
    def of(cls, addresses: Sequence[str]) -> "Place":
        """A name with addresses of both kinds is public, and loses its private ones."""
        listed = list(dict.fromkeys(addresses))
        if public := [address for address in listed if is_public(address)]:
            return cls(public, private=False, loopback=False)
        return cls(listed, True, all(ipaddress.ip_address(a).is_loopback for a in listed))


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            address = ipaddress.IPv4Address(address.packed[-4:])
        elif inner := address.ipv4_mapped or address.sixtofour:
            address = inner
        elif address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


@functools.lru_cache(256)
def is_this_machine(hostname: str) -> bool:
    """As far as the name itself tells."""
    is_loopback = is_address(hostname) and ipaddress.ip_address(hostname).is_loopback
    return is_loopback or hostname.rpartition(".")[2] == "localhost"


def is_address(hostname: str) -> bool:
    try:
        ipaddress.ip_address(hostname)
    except ValueError:
        return False
    return True

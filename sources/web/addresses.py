"""Telling the public internet from this machine and its networks, which an untrusted source may not reach."""

import socket
from ipaddress import IPv6Address, ip_address, ip_network

from sources.problems import SourceError
from sources.web import urls

_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        wrapped = ip_address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if not wrapped and (ip.is_site_local or ip.is_reserved):
            return False
        ip = wrapped or ip
    return ip.is_global and not ip.is_multicast


def require_public(url: str, address: str | None = None) -> None:
    """Raise unless `address` is public or, without one, every address that the URL's host has."""
    host = urls.host_of(url)
    try:
        found = [address] if address else [str(each[4][0]) for each in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError) as error:
        raise SourceError(f"Cannot fetch {url}: {host} cannot be found ({error}).", "fetch", url) from None
    if not all(map(is_public, found)):
        raise SourceError(
            f"{host} is not on the public internet, so {url} was not fetched. Only the user can allow it: "
            f"with --allow-host {host} or, for a source of the config, in its `allow_hosts`.",
            "refused",
            url,
        )

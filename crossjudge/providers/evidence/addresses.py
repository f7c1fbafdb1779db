"""Which addresses a fetch may reach. Nothing here uses the network."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Cloud machines hand out credentials on link-local addresses, and some clouds on these.
_METADATA = ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python before 3.11.10 takes most of this for global.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")

PRIVATE = "a private address"
CLOSED = "a link-local, metadata or multicast address"


def refusal(address: str, host: str, allow_private: bool | Sequence[str]) -> str | None:
    """PRIVATE or CLOSED if `host` may not be reached at this address. Nothing opens CLOSED."""
    ip = _unwrapped(ip_address(address.partition("%")[0]))
    if ip.is_link_local or ip.is_multicast or str(ip) in _METADATA:
        return CLOSED
    if _is_public(ip) or allow_private is True:
        return None
    names = [allow_private] if isinstance(allow_private, str) else allow_private or ()
    return None if _plain(host) in map(_plain, names) else PRIVATE


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address may only be a way to reach an IPv4 one."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        return ip.is_global and ip in _GLOBAL_UNICAST
    return ip.is_global and ip not in _PROTOCOL_ASSIGNMENTS


def _plain(host: str) -> str:
    return host.strip().lower().strip("[]").removesuffix(".")

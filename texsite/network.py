"""This machine's addresses on the office network."""

from ipaddress import ip_address

import ifaddr

_VIRTUAL = ("docker", "br-", "veth", "virbr", "vbox", "vmnet", "tun", "utun")


def addresses() -> list[str]:
    """IPv4 addresses that other machines may reach, the likeliest first."""
    found = [
        (adapter.nice_name.startswith(_VIRTUAL), not ip_address(ip.ip).is_private, ip.ip)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str) and not ip.ip.startswith(("127.", "169.254."))
    ]
    return [address for *_, address in sorted(found)]

"""The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for a site."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

from sources.web import urls


def proxy_for(origin: str) -> str | None:
    scheme, _, host = origin.partition("://")
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(host) or _is_in_range(urls.host_of(origin), proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_range(host: str, no_proxy: str) -> bool:
    """As in curl, a range such as 10.0.0.0/8 holds addresses, and no name is looked up."""
    for entry in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.replace("[", "").replace("]", ""), strict=False):
                return True
    return False

"""Web addresses and git remotes, taken apart."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

_WEB_PORTS = {"http": 80, "https": 443}
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)(.+)")
_PROJECT = re.compile(r"[\w.+-]+(?:/[\w.+-]+)+", re.ASCII)
_ALIASES = {
    "www.github.com": "github.com",
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
}


class Address(NamedTuple):
    """Holds no user name or password, so it is safe to show and to log."""

    scheme: str
    host: str
    # None for the scheme's usual one.
    port: int | None
    path: str

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}{f':{self.port}' if self.port else ''}{self.path}"

    @property
    def is_web(self) -> bool:
        return self.scheme in _WEB_PORTS

    @property
    def is_loopback(self) -> bool:
        return bool(re.fullmatch(r"localhost|::1|127(?:\.\d+){3}", self.host))

    @property
    def origin(self) -> "Address":
        return self._replace(path="")

    def joined(self, path: str) -> "Address":
        return self._replace(path=self.path + path)

    def path_on(self, site: "Address") -> str | None:
        """What follows the site's own address. SSH has its own port, and no path prefix."""
        if _ALIASES.get(self.host, self.host) != site.host:
            return None
        if not self.is_web:
            return self.path.strip("/")
        if self.port != site.port or not self.path.startswith(f"{site.path}/"):
            return None
        return self.path.removeprefix(site.path).strip("/")


def parse_address(text: str) -> Address | None:
    if scp := _SCP_STYLE.fullmatch(text):
        text = f"ssh://{scp[1]}/{scp[2].lstrip('/')}"
    try:
        url = urlsplit(text)
        port = None if url.port == _WEB_PORTS.get(url.scheme) else url.port
    except ValueError:
        return None
    return Address(url.scheme, url.hostname, port, url.path.rstrip("/")) if url.hostname else None


def is_project(path: str) -> bool:
    return bool(_PROJECT.fullmatch(path)) and not {".", ".."} & set(path.split("/"))

"""Cookies that a browser exported: Netscape's cookies.txt, or JSON. No message quotes the file."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from sources.problems import ConfigError
from sources.web.cookies import Cookie, browser_cookie

_CURE = "Export the site's cookies from your browser again, as cookies.txt or as JSON."
_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(
    r"(?P<domain>[\w.:\[\]-]+)\s+(?P<subdomains>true|false)\s+(?P<path>/[^\t]*?)\s+(?P<secure>true|false)"
    r"(?:\s+(?P<expires>-?\d+(?:\.\d+)?)|\t)(?:\t| +)(?P<name>[^\s=;]*)(?:\s+(?P<value>[^\t;]*))?",
    re.IGNORECASE,
)


def read_cookies(path: Path) -> list[Cookie]:
    """Expired ones too."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), "surrogateescape")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not text. {_CURE}") from None
    if not text.lstrip().startswith(("[", "{")):
        return list(_netscape(text, path))
    try:
        data = json.loads(text)
        return list(map(browser_cookie, data["cookies"] if isinstance(data, dict) else data))
    except json.JSONDecodeError as error:
        raise ConfigError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}. {_CURE}") from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ConfigError(
            f"{path} is no list of cookies with `name`, `value` and `domain`. {_CURE}"
        ) from None


def _netscape(text: str, path: Path) -> Iterator[Cookie]:
    for number, raw in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = raw.strip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        if not (parts := _LINE.fullmatch(line)):
            raise ConfigError(
                f"{path}, line {number}: this is no cookie, which has seven values with tabs between them: "
                f"domain, TRUE or FALSE, path, TRUE or FALSE, expiry in seconds, name and value. {_CURE}"
            )
        domain, expires = parts["domain"].lower(), float(parts["expires"] or 0)
        has_subdomains = parts["subdomains"].lower() == "true" or domain.startswith(".")
        yield Cookie(
            parts["name"],
            parts["value"] or "",
            "." * has_subdomains + re.sub(r"^\.|(?<!:):\d+$|[\[\]]", "", domain),  # wget writes the port too
            parts["path"],
            expires if expires > 0 else math.inf,
            parts["secure"].lower() == "true",
            raw.lstrip().startswith(_HTTP_ONLY),
        )

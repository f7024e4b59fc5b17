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
_FIRST_FIVE = re.compile(
    r"[\w.:\[\]-]+\t(?:true|false)\t/[^\t]*\t(?:true|false)\t(?:-?[0-9]+(?:\.[0-9]+)?)?", re.IGNORECASE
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
        values = [each.strip() for each in (line.split("\t") if "\t" in line else line.split(maxsplit=6))]
        if len(values) not in (6, 7) or not _FIRST_FIVE.fullmatch("\t".join(values[:5])):
            raise ConfigError(
                f"{path}, line {number}: this is no cookie, which has seven values with tabs between them: "
                f"domain, TRUE or FALSE, path, TRUE or FALSE, expiry in seconds, name and value. {_CURE}"
            )
        domain, subdomains, folder, secure, expires, name, value = [*values, ""][:7]
        has_subdomains = subdomains.lower() == "true" or domain.startswith(".")
        host = re.sub(r"^\.|(?<!:):\d+$|[\[\]]", "", domain.lower())  # wget writes the port too
        yield Cookie(
            name,
            value,
            "." * has_subdomains + host,
            folder,
            float(expires) if float(expires or 0) > 0 else math.inf,
            secure.lower() == "true",
            raw.lstrip().startswith(_HTTP_ONLY),
        )

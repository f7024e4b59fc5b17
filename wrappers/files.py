"""Writing a file whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrappers.errors import SkiptoError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` only if the block succeeds.

    A file keeps its permissions, since a config may hold secrets and a wrapper the values of private pages.
    """
    scratch = path.parent / f".{path.name}.{secrets.token_hex(4)}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if existed := path.is_file():
                scratch.touch(0o600)
            yield scratch
            if existed:
                shutil.copymode(path, scratch)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SkiptoError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error

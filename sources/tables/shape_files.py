"""The shape of a JSON source, remembered beside the page store."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from sources.schema import Source
from sources.tables.shapes import Shape
from sources.web.store import make_state_folder
from wrappers.files import replacing

FORMAT = 1


def shape_path(state: Path, source: Source) -> Path:
    config = source.config
    digest = hashlib.sha256(
        repr((config.pages, config.sample, *filter(None, [config.jsonld]))).encode()
    ).hexdigest()[:8]
    return state / "shapes" / f"{source.name}-{digest}.json"


def load_shape(path: Path) -> Shape | None:
    with suppress(OSError, ValueError, KeyError):  # it can always be sampled again
        saved = json.loads(path.read_bytes())
        if saved["format"] == FORMAT:
            return dict(saved["shape"])
    return None


def save_shape(path: Path, shape: Shape) -> None:
    with suppress(OSError):  # `replacing` says why, if the folder cannot be made
        make_state_folder(path.parent.parent)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, "shape": shape}, indent=1))

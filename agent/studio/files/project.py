"""The project folder: the only place where the studio writes."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from agent.studio.errors import StudioError
from sources.catalog import Catalog
from sources.config.document import Document
from sources.config.model import FORMAT, Config
from sources.config.validation import validate
from sources.problems import ConfigError
from sources.web.store import make_state_folder
from wrappers.files import replacing
from wrappers.labelling.structure.names import identifier

UPLOADS = "pages"


@dataclass(frozen=True)
class Project:
    config: Path
    """Absolute. It need not exist yet."""

    @property
    def folder(self) -> Path:
        return self.config.parent

    @property
    def state(self) -> Path:
        return self.folder / ".skipto" / "studio"

    def document(self) -> Document:
        """The config as it is on disk now."""
        found = Document.read(self.config, ConfigError, FORMAT) if self.config.exists() else None
        return found if found and found.data is not None else Document({}, str(self.config))

    def catalog(self, document: Document | None = None) -> Catalog:
        document = document or self.document()
        return Catalog(validate(Config, document), document, self.folder)

    def entry(self, name: str) -> dict[str, Any] | None:
        document = self.document()
        return dict(document.data["sources"][name]) if name in self.catalog(document).sources else None

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def name_of(self, path: Path, start: Path | None = None) -> str:
        """A path as the project's files spell it: relative to `start` if it lies in the project."""
        whole = Path(os.path.normpath(path))
        is_own = whole.is_relative_to(self.folder)
        return Path(os.path.relpath(whole, start or self.folder) if is_own else whole).as_posix()

    def inside(self, path: Path) -> Path:
        """Where a path really leads, if the studio may write there."""
        real = path.resolve()
        if not real.is_relative_to(self.folder.resolve()):
            raise StudioError(
                f"{path} is outside the project folder {self.folder}, and the studio writes only inside it. "
                "Move the file there, or edit it by hand."
            )
        return real

    def write(self, path: Path, content: bytes) -> None:
        real = self.inside(path)
        if path.is_relative_to(self.state):
            try:
                make_state_folder(self.state.parent)
            except OSError as error:
                raise StudioError(
                    f"Cannot write in {self.folder}: {error.strerror}. Use another folder."
                ) from error
        with replacing(real) as scratch:
            scratch.write_bytes(content)

    def upload_folder(self, wish: str) -> str:
        """A folder for pages from the browser's file picker, which does not exist yet."""
        name, number = identifier(wish) or "saved", 1
        while os.path.lexists(self.folder / (folder := f"{UPLOADS}/{name}{f'_{number}' * (number > 1)}")):
            number += 1
        return folder

    def upload(self, name: str, content: bytes) -> None:
        parts = PurePosixPath(name).parts
        if parts[:1] != (UPLOADS,) or ".." in parts or "\\" in name or "\0" in name:
            raise StudioError(f"{name!r} is not a name in the folder {UPLOADS}. Rename the file.")
        if os.path.lexists(self.folder / name):
            raise StudioError(f"{name} exists, and is left as it is. Choose the files again.")
        self.write(self.folder / name, content)

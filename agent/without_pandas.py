"""Keeping pandas out of a process that is all skipto's own.

pyarrow imports pandas if it can, which costs a third of a second and 30 MB. Only `result.df()` needs it.
"""

import sys


class _Refusing:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def refuse_pandas() -> None:
    sys.meta_path.insert(0, _Refusing())

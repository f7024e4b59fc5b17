"""Editing YAML keeps comments and untouched lines."""

import copy
import random
import re
from importlib.resources import files

import pytest

from sources.config.document import Document
from sources.config.editing import edited, parsed
from sources.problems import ConfigError
from wrappers.errors import SkiptoError

AWKWARD = [
    "01234",
    "4.50",
    "no",
    "null",
    "~",
    "a: b",
    "# not",
    "x #1",
    "- y",
    "[z]",
    "{w}, v",
    "é ’",
    "...",
    "'",
    "<<",
]
SAMPLES = ["sources.yaml", "guide.examples.yaml", "listing.examples.yaml", "review.examples.yaml"]


def test_only_the_changed_lines_change():
    text = (
        "# top\nsources:\n    a:   # first\n        zip: 01234\n        next: old  # why\n"
        "\n# end\nhttp: {rate: 2}\n"
    )
    data = parsed(text)
    data["sources"]["a"]["next"] = "new"
    data["sources"]["b"] = {"pages": {"follow": "a.link"}}
    assert edited(text, data, "it") == text.replace(
        "old  # why", "new  # why\n    b:\n      pages: {follow: a.link}"
    )


def test_a_renamed_key_keeps_its_comment_and_line_ends_stay():
    assert edited("a: 1  # one\r\nb: 2\r\n", {"c": "1", "b": "2"}, "it") == "c: 1  # one\r\nb: 2\r\n"


def test_an_alias_elsewhere_stays_and_a_change_behind_one_is_refused():
    text = "a: &same\n  rate: 2\nb: *same\nc: 1\n"
    assert edited(text, parsed(text) | {"c": "2"}, "it") == text.replace("c: 1", "c: 2")
    with pytest.raises(ConfigError, match="anchors"):
        edited(text, parsed(text) | {"a": {"rate": "3"}}, "it")


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for held in value.values() if isinstance(value, dict) else value:
            yield from containers(held)


def change(rng, data):
    target = rng.choice(list(containers(data)))
    words = rng.sample(AWKWARD, 3)
    new = rng.choice([words[0], None, [], words, {"k": words[0]}, [{"k": words[1], "l": [words[2], "..."]}]])
    keys = list(target) if isinstance(target, dict) else range(len(target))
    kind = rng.choice(["add", "remove", "replace"]) if len(keys) > 1 else "add"
    if kind == "remove":
        del target[rng.choice(keys)]
    elif kind == "replace":
        target[rng.choice(keys)] = copy.deepcopy(new)
    elif isinstance(target, dict):
        target[f"key{rng.randrange(99)}"] = copy.deepcopy(new)
    else:
        target.insert(rng.randint(0, len(target)), copy.deepcopy(new))


@pytest.mark.parametrize("name", SAMPLES)
def test_random_changes_read_back_and_lose_no_comment(name, tmp_path):
    rng, text = random.Random(name), files("skipto_config").joinpath(name).read_text("utf-8")
    for _ in range(25):
        data = parsed(text)
        for _ in range(rng.randint(1, 4)):
            change(rng, data)
        (tmp_path / name).write_text(result := edited(text, data, name), "utf-8")
        assert Document.read(tmp_path / name, SkiptoError, 1).data == data
        assert [comment for comment in re.findall(r"# .*", text) if comment not in result] == []

"""`skipto.learn`: a wrapper from labelled pages, or from what is known of other sites."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from wrappers.errors import ExampleError
from wrappers.example import Example
from wrappers.learner import MAX_UNLABELLED, learn_wrapper
from wrappers.like import GUESSED, learn_like
from wrappers.tree import Record, dotted
from wrappers.wrapper import Wrapper


def learn(
    examples: Iterable[tuple[str, Record]] = (),
    unlabelled: Iterable[str] = (),
    *,
    wildcards: Mapping[str, list[str] | str] | None = None,
    like: Sequence[Wrapper] = (),
) -> Wrapper:
    """Learn a wrapper from `(html, data)` pairs. Other pages of the site, `unlabelled`, make it surer.

    The fields of the wrappers in `like`, which are of other sites, are found with no labels.
    """
    pairs = list(examples)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ExampleError('Give the examples as a list of pairs: [(html, {"name": "Yala"})].')
    named = [Example(text, data, f"example {number}") for number, (text, data) in enumerate(pairs, 1)]
    texts = [unlabelled] if isinstance(unlabelled, str) else unlabelled
    if not isinstance(like, list | tuple) or not all(isinstance(each, Wrapper) for each in like):
        raise ExampleError('Give `like` a list of wrappers: like=[Wrapper.load("ohio.wrapper.yaml")].')
    if like:
        pages = [(f"unlabelled page {n}", text) for n, text in enumerate(islice(texts, MAX_UNLABELLED), 1)]
        learned = learn_like(like, pages, named, wildcards=wildcards).learned
    else:
        learned = learn_wrapper(named, texts, wildcards=wildcards)
    nodes, doubts = learned.wrapper.nodes, learned.wrapper.profile.doubts
    guesses = [f"{dotted(nodes, each.path)}: {each.message}" for each in doubts if each.sign == GUESSED]
    for message in (*learned.misfits, *guesses):
        warnings.warn(message, stacklevel=2)
    return learned.wrapper

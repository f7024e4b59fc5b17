"""Count the right and wrong fields that a query doubts, and time its search against a whole long query.

python -m benchmarks.doubts CORPUS [--group listings] [--alone] [--pages 5000] [--every 1]

With --alone learning sees only the labelled page, so that the query meets the others anew. A field is right
if all its values are the known answers. A doubt about a list counts against each of its fields.
With --pages, the site's files are repeated to make one long query. Times are CPU times.
"""

import argparse
import time
import warnings
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.corpus import is_held_out, sites
from skipto import Agent, SkiptoError
from sources.health.doubts import Doubts
from wrappers.drift.doubter import Doubter
from wrappers.learner import learn_wrapper


def learned(site, alone):
    return learn_wrapper(site.examples, [] if alone else site.unlabelled).wrapper


def outcomes(site, wrapper):
    """Yield whether each field is right, and who doubts it first: learning, the query or nobody."""
    doubter = Doubter(wrapper)
    for line, text in zip(site.truth, site.pages, strict=True):
        doubter.add(wrapper.extract(text), line["page"], partial(str, text))
    raised = {"learning": wrapper.profile.doubts, "query": list(doubter.take())}
    for path, f1 in site.f1(wrapper.extract).items():
        about = (
            (who, d) for who in raised for d in raised[who] if d.path[: len(path)] == path[: len(d.path)]
        )
        who, doubt = next(about, ("nobody", None))
        if who == "query":
            print(f"{site.folder.name:28} F1 {f1:.3f} {'.'.join(path)}: {doubt.message}", flush=True)
        yield f1 == 1, who


def long_query(site, wrapper, pages):
    """Return the time of a query of all columns without the search for doubts, and the time of the search."""
    spent = 0

    def timed(method):
        def run(*arguments):
            nonlocal spent
            began = time.process_time()
            result = list(method(*arguments) or ())
            spent += time.process_time() - began
            return result

        return run

    with TemporaryDirectory() as folder, Agent() as agent:
        for number, line in enumerate(islice(cycle(site.truth), pages)):
            Path(folder, f"{number:06}.html").symlink_to((site.folder / line["page"]).resolve())
        wrapper.save(Path(folder, "wrapper.yaml"))
        agent.register("site", wrapper=f"{folder}/wrapper.yaml", pages=f"{folder}/*.html")
        sql = " UNION ALL ".join(f'SELECT max(hash(t)) FROM "{table.name}" t' for table in agent.tables())
        with patch.multiple(Doubts, add=timed(Doubts.add), found=timed(Doubts.found)):
            began = time.process_time()
            agent.query(sql, partial=True)
            return time.process_time() - began - spent, spent


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--group", default="swde")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--pages", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take one site in so many")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts, times = Counter(), []
    chosen = [site for site in sites(options.corpus, options.group) if not is_held_out(site)][
        :: options.every
    ]
    for site in chosen:
        try:
            wrapper = learned(site, options.alone)
        except SkiptoError as error:
            print(f"{site.folder.name:28} not learned: {error}")
            continue
        if options.pages:
            times.append(long_query(site, wrapper, options.pages))
            rest, own = times[-1]
            print(f"{site.folder.name:28} query {rest:5.2f} s, doubts {own / rest:6.1%}", flush=True)
        else:
            counts.update(outcomes(site, wrapper))
    print(f"{options.group}, {len(chosen)} sites")
    for is_right, name in ((True, "right"), (False, "wrong")):
        if total := sum(count for key, count in counts.items() if key[0] == is_right):
            old, new = counts[is_right, "learning"], counts[is_right, "query"]
            print(f"{total} {name} fields: {(old + new) / total:.1%} doubted, {old} by learning, {new} anew")
    if times:
        rest, own = map(sum, zip(*times, strict=True))
        shares = [b / a for a, b in times]
        print(
            f"doubts add {own / rest:.1%}; {median(shares):.1%} on the median site, {max(shares):.1%} at most"
        )


if __name__ == "__main__":
    main()

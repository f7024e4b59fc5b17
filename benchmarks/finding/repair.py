"""Check and repair on real redesigns, from the old page to the new and from the new to the old.

    python -m benchmarks.finding.repair CORPUS [--site GLOB] [--keep FOLDER]

A pair counts if the wrapper reads its own page, and on the other is either perfect or has a field under
F1 0.5. A repair that is refused scores 0, and one under 0.7 is bad. `--intact` also checks the second
page of each recipe site, which must raise no alarm.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import sites
from benchmarks.finding.wrappers import wrapper_of
from benchmarks.labels import first_rows
from wrappers.example import Example
from wrappers.repair.relearning import repair

BAD = 0.7


def scores(site, wrapper, labelled, read):
    """Score the page numbered `read`, on the fields that page `labelled` shows."""
    data = first_rows(site.truth[labelled]["data"])
    others = [Example(page, data) for number, page in enumerate(site.pages) if number != read]
    return site.f1(wrapper.extract, others)


def trial(site, old, new, keep):
    """Give whether the wrapper is broken, whether that was noticed, and the F1 after repair."""
    wrapper = wrapper_of(site, (old,), keep)
    if not wrapper or fmean(scores(site, wrapper, old, old).values()) < 0.9:
        return None
    worst = min(scores(site, wrapper, old, new).values())
    if worst < 1 and not (site.group == "drift" and worst < 0.5):
        return None
    done = repair(wrapper, [("page", site.pages[new])])
    after = scores(site, done.wrapper, old, new) if done.wrapper and worst < 1 else {}
    is_noticed = bool(done.verdict.faults)
    if is_noticed != (worst < 1) or (worst < 1 and min(after.values(), default=0) < 0.95):
        missed = {".".join(path): round(f1, 2) for path, f1 in after.items() if f1 < 1}
        print(
            f"{site.folder.name} {old}→{new}: broken={worst < 1} noticed={is_noticed}", missed, *done.unsure
        )
    return worst < 1, is_noticed, fmean(after.values()) if after else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--site", default="*")
    parser.add_argument("--intact", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the wrappers, to be used again")
    options = parser.parse_args()
    runs = [("forward", "drift", 0, 1), ("backward", "drift", 1, 0)]
    runs += [("intact", "recipes", 0, 1)] * options.intact
    with tempfile.TemporaryDirectory() as scratch:
        results = {
            name: [
                result
                for site in sites(options.corpus, group)
                if site.folder.match(options.site)
                and (result := trial(site, old, new, options.keep or Path(scratch)))
            ]
            for name, group, old, new in runs
        }
    print("| Pairs | Breaks caught | False alarms | F1 after repair | Bad repairs |\n|---|---|---|---|---|")
    results["all"] = [each for own in results.values() for each in own]
    for name, own in results.items():
        broken, intact = ([each for each in own if each[0] is state] for state in (True, False))
        repairs = [f1 for *_, f1 in broken if f1 is not None]
        print(
            f"| {name} | {sum(each[1] for each in broken)} of {len(broken)}"
            f" | {sum(each[1] for each in intact)} of {len(intact)}"
            f" | {sum(repairs) / max(1, len(broken)):.3f}"
            f" | {sum(f1 < BAD for f1 in repairs)} of {len(repairs)} |"
        )


if __name__ == "__main__":
    main()

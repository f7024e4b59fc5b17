"""Simulated crawls. SKIPTO_CRAWLS sets how many, from SKIPTO_FIRST_SEED on. `-s` prints the results."""

import os
from collections import Counter

from tests.sources.simulation.crawls import LEARNED, Breach, Crawl

CRAWLS = int(os.environ.get("SKIPTO_CRAWLS", "60"))
FIRST = int(os.environ.get("SKIPTO_FIRST_SEED", "0"))


def test_an_answer_is_the_true_table_or_loud_and_a_healthy_site_is_quiet(site, tmp_path):
    results, breaches = Counter(), []
    for seed in range(FIRST, FIRST + CRAWLS):
        (folder := tmp_path / str(seed)).mkdir()
        crawl = Crawl(seed, site, folder, LEARNED if CRAWLS > 200 else LEARNED[:1])
        try:
            results[crawl.story, crawl.run()] += 1
        except Breach as breach:
            breaches.append(str(breach))
    print(sorted(results.items()))
    assert not breaches, f"{len(breaches)} breaches:\n" + "\n".join(breaches)
    assert results["fault", "loud"] > CRAWLS / 8 < results["stored", "true"]

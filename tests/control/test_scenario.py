"""The defining scenario: with no PMU, one counter or four, from inside a program or outside it."""
from conftest import BUILD, Job, Piped, require

ONE = ["instructions"]
FOUR = ["instructions", "cache-references", "cache-misses", "branch-misses"]


def settings(events):
    # The workload touches 4 MB, so that it misses each of these caches.
    models = {"TALLIS_MODEL": "1", "TALLIS_CACHES": "fixed"} if events == FOUR else {}
    return {"TALLIS_METHOD": "exact", **models}


class Inside(Piped):
    def __init__(self, events):
        super().__init__([BUILD / "tests/control/self_counting_job", ",".join(events)],
                         **settings(events))

    def start(self):
        self.do("[")

    def stop(self):
        self.do("]")

    def counts(self):
        return [int(value) for value in self.do("?").split()]


class Outside(Job):
    def __init__(self, events):
        super().__init__("--paused", **settings(events))
        self.ctl("set", "-e", ",".join(events))

    def start(self):
        self.ctl("start")

    def stop(self):
        self.ctl("stop")

    def counts(self):
        return [int(value) for value in self.read().values()]


def instructions_of(job, events):
    assert job.counts() == [0] * len(events)
    job.start()
    job.do("w")
    job.stop()
    counts = job.counts()
    assert counts[0] > 10_000_000
    if events == FOUR:
        references, misses, mispredictions = counts[1:]
        # A million stores, at random among 64,000 lines, of which L2 holds 4,096 and L3 all.
        assert 920_000 < references < 950_000
        assert 63_990 < misses < 64_100
        assert 490_000 < mispredictions < 510_000

    job.do("w")
    assert job.counts() == counts
    job.finish()
    return counts[0]


def test_four_ways_agree(start):
    require("instructions", "--method", "exact")
    counts = {(way.__name__, len(events)): instructions_of(start(way, events), events)
              for way in (Inside, Outside) for events in (ONE, FOUR)}
    print(counts)
    assert max(counts.values()) - min(counts.values()) <= 200, counts

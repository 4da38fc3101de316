"""The python3 benchmark: dictionaries, strings, objects, calls and sorting over a text."""

import sys
from collections import defaultdict


class Tally:
    """How often a word occurs, and which words follow it."""

    def __init__(self) -> None:
        self.count = 0
        self.followers: set[str] = set()

    def add(self, follower: str) -> None:
        self.count += 1
        self.followers.add(follower)


def checksum(word: str) -> int:
    value = 0
    for letter in word:
        value = (value * 31 + ord(letter)) % 65521
    return value


def main() -> None:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    total = 0
    for line in sys.stdin:
        words = line.split()
        for word, follower in zip(words, words[1:]):
            tallies[word].add(follower.upper())
            total += checksum(word)
    ranked = sorted(tallies.items(), key=lambda item: (-item[1].count, item[0]))
    for word, tally in ranked[:100]:
        print(word, tally.count, len(tally.followers))
    print(total)


main()

"""Yaari's method, transcribed as plainly as possible: the oracle for the compiled one."""

import itertools
import math
import unicodedata
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from nltk.stem import PorterStemmer

from hacseg.text.tags import lexicon_tags

lexicon = lexicon_tags()

stem = cache(PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem)


class Node(NamedTuple):
    start: int
    end: int
    height: int
    counts: Counter
    children: tuple = ()

    @property
    def size(self):
        return self.end - self.start


def words(text):
    runs = itertools.groupby(text, lambda character: unicodedata.category(character)[0] in "LM")
    return [unicodedata.normalize("NFC", "".join(run).lower()) for is_word, run in runs if is_word]


def document_counts(corpus):
    return Counter(word for text in corpus for word in set(words(text)))


def stem_idf(corpus):
    """Equation 1, and the lowest value for each stem."""
    lowest = {}
    for word, count in document_counts(corpus).items():
        lowest[stem(word)] = min(math.log(len(corpus) / count), lowest.get(stem(word), math.inf))
    return lambda term: lowest.get(term, math.log(len(corpus)))


def terms(paragraph):
    open_class = ("NN", "VB", "JJ", "RB")
    return Counter(
        stem(word) for word in words(paragraph) if lexicon.get(word, "NN").startswith(open_class)
    )


def cluster(paragraphs, idf):
    """Figure 1: the root, and the gap and proximity of each merge."""
    segments = [Node(index, index + 1, 0, terms(text)) for index, text in enumerate(paragraphs)]
    in_text = sum((segment.counts for segment in segments), Counter())

    def vector(segment):  # equation 3
        highest = max(in_text.values(), default=1)
        return {
            term: count * in_text[term] / highest * idf(term)
            for term, count in segment.counts.items()
        }

    def proximity(left, right):  # equation 2
        left, right = vector(left), vector(right)
        lengths = math.hypot(*left.values()) * math.hypot(*right.values())
        product = sum(weight * right.get(term, 0) for term, weight in left.items())
        return round(product / lengths, 9) if lengths else 0.0

    merges = []
    while len(segments) > 1:
        proximities = [proximity(*pair) for pair in itertools.pairwise(segments)]
        best = proximities.index(max(proximities))
        left, right = segments[best : best + 2]
        height = 1 + max(left.height, right.height)
        segments[best : best + 2] = [
            Node(left.start, right.end, height, left.counts + right.counts, (left, right))
        ]
        merges.append((right.start, proximities[best]))
    return segments[0], merges


def boundary_levels(root, n=1):
    """Figure 4: each boundary with 1 + the number of boundary merges above it."""
    m = Fraction(root.height, 5)

    def visit(node, level):
        if not node.children:
            return {}
        larger, smaller = sorted(node.children, key=lambda child: -child.size)
        notch = larger.size > n and smaller.size > n
        cliff = larger.size > n and smaller.size <= n and larger.height - smaller.height > m
        found = {node.children[1].start: level} if notch or cliff else {}
        for child in node.children:
            found |= visit(child, level + (notch or cliff))
        return found

    return visit(root, 1)

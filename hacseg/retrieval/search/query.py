"""What a user typed, as words and quoted phrases. Nothing else in it is syntax."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import tantivy
from tantivy import Occur

from hacseg.errors import InputError
from hacseg.retrieval.search.terms import IS_UNSPACED, WORD, Analyzer

MOST_WORDS = 128  # of a query; later ones are ignored
_QUOTED = re.compile(r'["“”„«»＂「」]([^"“”„«»＂「」]*)["“”„«»＂「」]')
_MOST_PAIRS = 64  # that stand in for a single Chinese character


class Word(NamedTuple):
    position: int
    text: str
    is_prefix: bool  # a character of an unspaced script, which the index holds with the next one


class Match(NamedTuple):
    """Where a text has one of the query's words, which are numbered, or one of its phrases."""

    start: int
    end: int
    word: int | None


class Query:
    """A query for a collection whose languages have these analyzers."""

    def __init__(self, text: str, analyzers: Iterable[Analyzer]) -> None:
        if not isinstance(text, str):
            raise InputError(f"a query is text, not {type(text).__name__}")
        self._analyzers = list(analyzers)
        words = _words_of(text)
        self.phrases = list(filter(None, map(_words_of, _QUOTED.findall(text)[:MOST_WORDS])))
        wanted = self._without_stop_words([word.text for word in words])
        # Words that give the same terms, such as "tide" and "Tides", are one word.
        distinct = {tuple(one.term(w.text) for one in self._analyzers): w for w in words}
        self.words = [word for word in distinct.values() if any(word.text in s for s in wanted)]
        self._numbers = {
            analyzer: {analyzer.term(w.text): n for n, w in enumerate(self.words) if w.text in own}
            for analyzer, own in zip(self._analyzers, wanted, strict=True)
        }
        self._prefixes = {w.text: n for n, w in enumerate(self.words) if w.is_prefix}

    def idf(self, searcher: tantivy.Searcher) -> list[float]:
        """Each word's IDF, counting its documents in all languages together."""
        counts = (sum(self._variants(word, searcher).values()) for word in self.words)
        return [_idf(count, searcher) for count in counts]

    def any_word(self, schema: tantivy.Schema, searcher: tantivy.Searcher) -> tantivy.Query:
        """BM25 over the words. Without the boost, a word would seem rare in a rare language."""
        stopped = {
            analyzer.term(word.text)
            for analyzer, numbers in self._numbers.items()
            for word in self.words
        } - {term for numbers in self._numbers.values() for term in numbers}
        clauses = []
        for word in self.words:
            variants = self._variants(word, searcher)
            shared = _idf(sum(variants.values()), searcher)
            for term in sorted(variants.keys() - stopped):
                plain = tantivy.Query.term_query(schema, "terms", term, "freq")
                boost = shared / _idf(variants[term], searcher)
                clauses.append((Occur.Should, tantivy.Query.boost_query(plain, boost)))
        return tantivy.Query.boolean_query(clauses)

    def each_phrase(self, schema: tantivy.Schema) -> list[tantivy.Query]:
        return [
            tantivy.Query.boolean_query(
                [(Occur.Should, _phrase_query(schema, phrase, one)) for one in self._analyzers]
            )
            for phrase in self.phrases
        ]

    def matches(self, text: str, analyzer: Analyzer) -> list[Match]:
        """The query's words and phrases in a text of the analyzer's language, by their start."""
        tokens = list(WORD.finditer(text))
        words = [token[1] for token in tokens]
        terms, numbers = list(map(analyzer.term, words)), self._numbers.get(analyzer, {})
        found: list[tuple[int, int, int | None]] = [
            (at, at, numbers[term]) for at, term in enumerate(terms) if term in numbers
        ]
        for prefix, number in self._prefixes.items():
            found += [(at, at, number) for at, word in enumerate(words) if word[0] == prefix]
        for phrase in self.phrases:
            places = range(len(words) - phrase[-1].position)
            starts: Iterable[int] = places
            for offset, word, is_prefix in phrase:
                column = [one[0] for one in words] if is_prefix else terms
                wanted = word if is_prefix else analyzer.term(word)
                starts = [at for at in starts if column[at + offset] == wanted]
            found += [(at, at + phrase[-1].position, None) for at in starts]
        matches = {Match(tokens[at].start(), tokens[to].end(1), word) for at, to, word in found}
        return sorted(matches, key=lambda match: (match.start, match.end))

    def _without_stop_words(self, words: list[str]) -> list[set[str]]:
        """The words to look for in each language.

        Two stop words reveal the query's language, and are then dropped in all. One does not:
        "war" is a German stop word. A query of stop words alone keeps them.
        """
        stops = [set(filter(one.is_stop_word, words)) for one in self._analyzers]
        most = max(stops, key=len, default=set())
        everywhere = most if len(most) > 1 else set()
        return [set(words) - everywhere - own or set(words) for own in stops]

    def _variants(self, word: Word, searcher: tantivy.Searcher) -> dict[str, int]:
        """The terms of the index that stand for a word, with their document counts."""
        if word.is_prefix:
            return dict(searcher.terms_with_prefix("terms", word.text, limit=_MOST_PAIRS))
        terms = (analyzer.term(word.text) for analyzer in self._analyzers)
        return {term: count for term in terms if (count := searcher.doc_freq("terms", term))}


def _words_of(text: str) -> list[Word]:
    words, covered = [], 0
    for position, found in zip(range(MOST_WORDS), WORD.finditer(text), strict=False):
        word, end = found["word"], found.end("word")
        if end > covered:  # else the last character of a run, which its pair holds already
            words.append(Word(position, word, len(word) == 1 and bool(IS_UNSPACED.match(word))))
        covered = end
    return words


def _phrase_query(schema: tantivy.Schema, phrase: list[Word], analyzer: Analyzer) -> tantivy.Query:
    if any(word.is_prefix for word in phrase):
        patterns = [
            (at, f"{word}.*" if is_prefix else re.escape(analyzer.term(word)))
            for at, word, is_prefix in phrase
        ]
        if len(patterns) == 1:
            return tantivy.Query.regex_query(schema, "terms", patterns[0][1])
        return tantivy.Query.regex_phrase_query(schema, "terms", [*patterns])
    terms = [(word.position, analyzer.term(word.text)) for word in phrase]
    if len(terms) == 1:
        return tantivy.Query.term_query(schema, "terms", terms[0][1])
    return tantivy.Query.phrase_query(schema, "terms", [*terms])


def _idf(count: int, searcher: tantivy.Searcher) -> float:
    """As in tantivy's BM25. Deleted entries still count, so `count` may exceed the total."""
    return math.log1p((max(searcher.num_docs - count, 0) + 0.5) / (count + 0.5))

"""The classifier that gives a section a stock heading, such as History or Data retention."""

import numpy as np

from hacseg.compiled import in_place
from hacseg.structure.keywords import SIZE_BUCKETS, Bags
from hacseg.text.analysis import Analysis
from hacseg.text.title_model import StockHeadings

WIDTH = 32
FRONT_MATTER = 0  # the first title is given by a rule; the classifier's follow it
EARLY_WORDS, EARLY_WEIGHT = 24, 2  # a section's opening words count for more
SITUATIONS = 4 * SIZE_BUCKETS


def situations_of(sizes: np.ndarray, is_nested: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """A number for each section's size and place. `opens` says whether it opens its document."""
    return 4 * sizes + 2 * is_nested + opens


def best_stock_headings(
    analysis: Analysis,
    bags: Bags,
    firsts: np.ndarray,
    situations: np.ndarray,
    wanted: np.ndarray,
    stock: StockHeadings,
) -> tuple[np.ndarray, np.ndarray]:
    """For the wanted sections: the best heading, and the logit of its expected overlap."""
    best, logits = np.zeros(len(firsts), np.int32), np.full(len(firsts), -np.inf, np.float32)
    if stock.output.shape[1]:
        _classify(
            bags.offsets,
            bags.words,
            firsts,
            situations,
            wanted,
            analysis.word_spellings,
            analysis.spellings.stock_rows,
            stock.embeddings,
            stock.situations,
            stock.output,
            np.empty(WIDTH, np.int32),
            np.empty(stock.output.shape[1], np.float32),
            best,
            logits,
        )
    return best, logits


@in_place
def _classify(
    offsets: np.ndarray,
    bag_words: np.ndarray,
    firsts: np.ndarray,
    situations: np.ndarray,
    wanted: np.ndarray,
    word_spellings: np.ndarray,
    stock_rows: np.ndarray,
    embeddings: np.ndarray,
    situation_vectors: np.ndarray,
    output: np.ndarray,
    total: np.ndarray,
    scores: np.ndarray,
    best: np.ndarray,
    logits: np.ndarray,
) -> None:
    """Sum each section's embeddings, add its situation's, rectify, and apply the output layer."""
    for section in wanted:
        start, end = offsets[section], offsets[section + 1]
        for column in range(len(total)):
            total[column] = 0
        for entry in range(np.uint64(start), np.uint64(end)):
            word = bag_words[entry]
            row = np.uint64(stock_rows[np.uint64(word_spellings[np.uint64(word)])])
            weight = np.int32(EARLY_WEIGHT if word - firsts[section] < EARLY_WORDS else 1)
            for column in range(len(total)):
                total[column] += np.int32(embeddings[row, column]) * weight
        for title in range(len(scores)):
            scores[title] = output[WIDTH, title]
        scale = np.float32((end - start + 1.0) ** -0.5)
        for column in range(WIDTH):
            value = (
                np.float32(total[column]) * scale + situation_vectors[situations[section], column]
            )
            if value > 0:
                for title in range(len(scores)):
                    scores[title] += value * output[column, title]
        highest = np.float32(-np.inf)
        for title in range(len(scores)):
            if scores[title] > highest:
                best[section], highest = title + 1, scores[title]
        logits[section] = highest

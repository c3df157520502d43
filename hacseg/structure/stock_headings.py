"""The classifier that gives a section a stock heading, such as History or Data retention."""

import numpy as np

from hacseg.compiled import in_place
from hacseg.structure.keywords import Bags
from hacseg.structure.windows import Windows
from hacseg.text.analysis import Analysis
from hacseg.text.title_model import StockHeadings

WIDTH, _AT_ONCE = 32, 4
FRONT_MATTER = 0  # the first title is given by a rule; the classifier's follow it
_RAISED, _TITLE_BITS = np.float32(32), 511  # make scores positive; hold a title's number
EARLY_WORDS, EARLY_WEIGHT = 24, 2  # a section's opening words count for more


def best_stock_headings(
    analysis: Analysis,
    bags: Bags,
    windows: Windows,
    wanted: np.ndarray,
    stock: StockHeadings,
) -> tuple[np.ndarray, np.ndarray]:
    """For the wanted sections: the best heading, and the logit of its expected overlap."""
    firsts, scores = windows.firsts, np.empty(stock.output.shape[1], np.float32)
    best, logits = np.zeros(len(firsts), np.int32), np.full(len(firsts), -np.inf, np.float32)
    if stock.output.shape[1]:
        _classify(
            bags.offsets,
            bags.words,
            firsts,
            windows.situations,
            wanted,
            analysis.word_spellings,
            analysis.spellings.stock_rows,
            stock.embeddings,
            stock.situations,
            stock.output,
            np.empty(WIDTH, np.int32),
            np.empty(WIDTH + _AT_ONCE, np.int32),
            np.empty(WIDTH + _AT_ONCE, np.float32),
            scores,
            scores.view(np.int32),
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
    columns: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
    score_bits: np.ndarray,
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
            scores[title] = output[WIDTH, title] + _RAISED
        scale = np.float32((end - start + 1.0) ** -0.5)
        active = 0  # the columns that the rectifier keeps
        for column in range(WIDTH):
            value = np.float32(total[column]) * scale
            value += situation_vectors[situations[section], column]
            columns[active], values[active] = column, value
            active += value > 0
        for place in range(active, active + _AT_ONCE):
            columns[place] = values[place] = 0
        for place in range(0, active, _AT_ONCE):  # four rows at once spare most loads and stores
            rows = (
                output[columns[place]],
                output[columns[place + 1]],
                output[columns[place + 2]],
                output[columns[place + 3]],
            )
            scales = (values[place], values[place + 1], values[place + 2], values[place + 3])
            for title in range(len(scores)):
                scores[title] += (scales[0] * rows[0][title] + scales[1] * rows[1][title]) + (
                    scales[2] * rows[2][title] + scales[3] * rows[3][title]
                )
        # Positive floats order as their bits do, and a maximum of integers vectorizes.
        highest = np.int32(0)
        for title in range(len(scores)):
            highest = max(highest, np.int32(score_bits[title] & ~_TITLE_BITS | title))
        best[section] = (highest & _TITLE_BITS) + 1
        logits[section] = scores[highest & _TITLE_BITS] - _RAISED

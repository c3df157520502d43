"""tantivy beside SQLite's FTS5, the two embedded engines that the search index could stand on.

    python -m benchmarks.search_engines --data DATA --mb 100

Both index the same terms of the same paragraphs with positions, on one thread, and store no text.
Both then give the 100 best paragraphs by BM25 for any of a question's words. Times are CPU times.
"""

import argparse
import random
import sqlite3
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import tantivy

from benchmarks.search_recall import our_terms, question_sets
from benchmarks.texts import add_data_argument, each_article, first_megabytes
from hacseg.retrieval.search.terms import analyzer_for

HITS = 100


def build_tantivy(folder, texts):
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace")
    schema = builder.build()
    index = tantivy.Index(schema, str(folder))
    writer = index.writer(320_000_000, 1)
    for text in texts:
        writer.add_document(tantivy.Document(terms=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(terms):
        each = [tantivy.Query.term_query(schema, "terms", term, "freq") for term in terms]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, one) for one in each])
        return searcher.search(query, HITS, count=False).hits

    return search


def build_fts5(folder, texts):
    database = sqlite3.connect(folder / "index.sqlite")
    database.execute("pragma cache_size = -320000")
    with database:
        database.execute("create virtual table fts using fts5(terms, content='', tokenize=ascii)")
        database.executemany("insert into fts (terms) values (?)", zip(texts))
        database.execute("insert into fts (fts) values ('optimize')")
    sql = f"select rowid from fts where fts match ? order by rank limit {HITS}"
    return lambda terms: database.execute(sql, [" OR ".join(f'"{t}"' for t in terms)]).fetchall()


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--mb", type=float, default=100, help="megabytes of text")
    options = parser.parse_args()
    paragraphs = (unit for article in each_article(options.data) for unit in article.units)
    texts = (
        analyzer_for("en").analyze(pa.array(first_megabytes(paragraphs, options.mb))).to_pylist()
    )
    sets = question_sets(options.data / "retrieval").values()
    questions = random.Random(0).sample([one.text for _, own in sets for one in own], 200)
    queries = list(filter(None, our_terms(questions)))
    print("| engine | build, s | MB on disk | median query, ms | 95th percentile, ms |")
    print("| --- " * 5 + "|")
    for name, build in (("tantivy", build_tantivy), ("FTS5", build_fts5)):
        with tempfile.TemporaryDirectory() as folder:
            seconds, search = timed(build, Path(folder), texts)
            size = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
            median, high = np.percentile([1000 * timed(search, q)[0] for q in queries], [50, 95])
            print(f"| {name} | {seconds:.1f} | {size:.0f} | {median:.2f} | {high:.2f} |")


if __name__ == "__main__":
    main()

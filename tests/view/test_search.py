import itertools
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from chunk_inputs import save_tokenizer, token_counter
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import fs
from tokenizers import Tokenizer

import hacseg
from hacseg.cli import main
from hacseg.errors import InputError, SettingsError
from hacseg.retrieval.following import Follower
from hacseg.retrieval.search import passages, writing
from hacseg.retrieval.search.catalog import filtered

from .conftest import EDITED, TEXTS, run

FORMAT_1 = Path(__file__).parent.parent / "job" / "format_1"
WORDS = sorted(set(" ".join(TEXTS.values()).split()))[::40]
# Ends the process as `kill -9` would, once the first of the four indexes has committed.
KILLED_UPDATE = """import os, sys, hacseg, tantivy
tantivy.IndexWriter.wait_merging_threads = lambda writer: os._exit(9)
hacseg.open_output(sys.argv[1]).update_index()"""


@pytest.fixture(scope="module")
def out(nights):
    return hacseg.open_output(nights, 1)


def found(out, query, **options):
    return list(dict.fromkeys(span.doc_id for span in out.search(query, **options)))


def test_a_question_finds_its_answer_with_the_path_to_it(out):
    [best, *_] = out.search("What causes the tides?", max_chars=500)
    assert best.doc_id == "moon" and "tide" in best.text.lower()
    segments = out.document("moon").segments
    held = [s.heading_path for s in segments if s.start_char < best.end_char > best.start_char]
    assert best.heading_path in held
    assert set(best.chunk_ids) <= set(out.table("chunks")["chunk_id"].to_pylist())


@settings(max_examples=60)
@given(
    words=st.lists(st.sampled_from(WORDS) | st.text('"*:()-^\\ AND潮\0\ud800', max_size=8)),
    budget=st.integers(1, 3000),
)
def test_any_text_is_a_query_and_gives_the_documents_text_within_the_budget(out, words, budget):
    spans = out.search(" ".join(words), max_chars=budget)
    assert sum(len(span.text) for span in spans) <= budget
    assert [span.score for span in spans] == sorted((span.score for span in spans), reverse=True)
    for span in spans:
        assert span.text == TEXTS[span.doc_id][span.start_char : span.end_char] != ""
    for one, other in itertools.combinations(spans, 2):
        is_apart = one.end_char < other.start_char or other.end_char < one.start_char
        assert is_apart or one.doc_id != other.doc_id


def test_operators_are_only_words(out):
    for query in ("-venice", "NOT venice", "text:venice", "venice*", '(venice "', "+venice^2"):
        assert found(out, query)[0] == "venice"
    assert out.search("") == out.search("?!") == out.search("nonesuch") == []


def test_a_quoted_phrase_must_occur(out):
    spans = out.search("moon “Soldiers who had”")
    assert [span.doc_id for span in spans] == ["history"]
    assert out.search('"who soldiers had"') == out.search('"soldiers who" "tide"') == []
    assert all("the moon" in span.text.lower() for span in out.search('"the moon"', max_chars=999))


def test_each_language_has_its_own_stems_and_stop_words(out):
    assert found(out, "Meer") == found(out, "HAFEN") == ["gezeiten"]
    assert found(out, "war soldiers") == ["history"]
    assert found(out, "Wie war das mit dem Mond?") == ["gezeiten"]
    for query in ("月球引力", "球", '"北京大学"', '"京"'):
        assert found(out, query) == ["潮汐"]
    assert found(out, '"大学北京"') == found(out, "Mond", language="English") == []


def test_filters_choose_the_documents(out):
    def among(filters):
        return set(found(out, "venice moon coffee", filters=filters, max_chars=50_000))

    assert among({"year": 2004}) == among([("year", "<", "2005")]) == {"moon"}
    assert (
        among(pc.field("year") == 2006)
        == among({"doc_id": ["coffee", "venice"]})
        == {"coffee", "venice"}
    )
    assert among([("year", "=", 2006), ("tags", "!=", "c")]) == {"venice"}
    assert among({"shelf": 8}) == among([("shelf", "<", "10")]) == {"moon"}  # numbers as text
    assert among({"year": 1999}) == set()
    for filters, message in [({"yaer": 1}, "the columns are"), ({"year": "soon"}, "holds int64")]:
        with pytest.raises(InputError, match=message):
            among(filters)


def test_a_time_is_filtered_by_its_date():
    times = pa.array([0, 2 * 86_400], pa.timestamp("s", "UTC"))
    for text in ("1970-01-02", "1970-01-01T23:00-02:00"):
        assert filtered(pa.table({"at": times}), [("at", ">", text)])["at"][0] == times[1]


def test_a_budget_may_be_in_tokens(out, tmp_path):
    file = save_tokenizer("bytes", tmp_path / "tokenizer.json")
    count = token_counter(Tokenizer.from_file(file), special=False)
    spans = out.search("the tides of the moon", max_tokens=300, tokenizer=file)
    assert 200 < sum(count(span.text) for span in spans) <= 300
    with pytest.raises(SettingsError, match="tokenizer"):
        out.search("tides", max_tokens=300)


def test_without_chunks_the_passage_is_the_matching_part_of_a_segment(output):
    out = hacseg.open_output(output)
    segment = max(out.document("coffee").segments, key=lambda one: len(one.text))
    last_words = " ".join(segment.text.split()[-5:])
    [span] = out.search(f'"{last_words}"', max_chars=400)
    assert last_words in span.text and span.start_char > segment.start_char


def test_a_passage_has_its_title_and_page_or_time(files_output):
    out = hacseg.open_output(files_output)
    [best, *_] = out.search("dredging", max_chars=100)
    assert (best.title, best.end_page, best.start_time) == ("Harbour report", 3, None)
    minute, paragraph = 6, TEXTS["volcanoes"].split("\n\n")[6]
    [best] = out.search(f'"{" ".join(paragraph.split()[20:25])}"', max_chars=100)
    assert (best.start_time, best.end_time) == (60 * minute, 60 * minute + 30)


def test_an_update_indexes_only_what_changed_and_drops_what_is_gone(first_night, capsys):
    folder, publish = first_night
    earlier = hacseg.open_output(folder)
    assert found(earlier, "venice") == ["venice"]
    publish()
    for message in ("from run 1 to run 2: 2 documents", "at run 2 already"):
        assert main(["index", str(folder)]) == 0
        assert message in capsys.readouterr().out
    out = hacseg.open_output(folder)
    assert (found(out, "venice"), found(out, "zebra")) == ([], ["zebras"])
    [span] = out.search("decaffeination", max_chars=300)
    assert span.text == EDITED["coffee"][span.start_char : span.end_char]
    assert (found(earlier, "venice"), found(earlier, "zebra")) == (["venice"], [])


def test_the_index_follows_nights_without_documents_and_without_changes(spark, tmp_path):
    rows, folder = tmp_path / "rows.jsonl", tmp_path / "out"
    follower = None
    for text in (None, "Zebras have stripes.", "Zebras have stripes.", None):
        name = "zebras" if text else "broken"
        rows.write_text(json.dumps({"id": name, "text": text}))
        run(
            rows,
            folder,
            "--method",
            "paper",
            "--max-chars",
            "200",
            "--allow-shrink",
            "--allow-rejects",
        )
        out = hacseg.open_output(folder)
        follower = follower or Follower(out)
        assert follower.snapshot().output.run == out.run
        assert found(out, "zebra") == (["zebras"] if text else [])
        assert len(out.changes(table="documents")) == len(out.changes(table="chunks")) <= 1
        assert hacseg.best_spans({}, out.table("chunks"), max_chars=100) == []


def test_an_earlier_run_gets_its_own_index(first_night):
    folder, publish = first_night
    publish()
    assert found(hacseg.open_output(folder), "venice zebra") == ["zebras"]
    earlier = hacseg.open_output(folder, 1)
    assert earlier.update_index()[1:] == (2, 2)
    assert found(earlier, "venice zebra") == ["venice"]


def test_a_killed_update_leaves_the_old_index_and_the_next_one_works(first_night):
    folder, publish = first_night
    before = hacseg.open_output(folder).search("venice coffee")
    publish()
    assert subprocess.run([sys.executable, "-c", KILLED_UPDATE, folder]).returncode == 9
    old = hacseg.open_output(folder, 1)
    assert old.update_index().indexed == 0 and old.search("venice coffee") == before
    assert found(hacseg.open_output(folder), "venice zebra") == ["zebras"]


def test_a_process_that_is_stopped_after_indexing_leaks_nothing(first_night):
    script = "import os, sys, hacseg; hacseg.open_output(sys.argv[1]).update_index(); os._exit(0)"
    done = subprocess.run([sys.executable, "-c", script, first_night[0]], capture_output=True)
    assert done.returncode == 0 and b"leaked" not in done.stderr


def test_searches_at_once_build_one_index(first_night):
    with ThreadPoolExecutor(3) as pool:
        outputs = [hacseg.open_output(first_night[0]) for _ in range(3)]
        updates = list(pool.map(lambda out: out.update_index().indexed, outputs))
    assert sorted(updates) == [0, 0, len(TEXTS)]


@pytest.mark.parametrize("pattern", ["*.json", "*.arrow", "chunks/*.term", "sections/meta.json"])
def test_a_damaged_index_is_built_again(first_night, pattern):
    for file in hacseg.open_output(first_night[0]).index.folder.glob(pattern):
        file.write_bytes(b"{")
    assert found(hacseg.open_output(first_night[0]), "venice") == ["venice"]


def test_an_output_that_is_made_anew_does_not_get_the_old_index(first_night, output):
    folder = first_night[0]
    assert found(hacseg.open_output(folder), "venice") == ["venice"]
    shutil.rmtree(folder)
    shutil.copytree(output, folder, symlinks=True)
    assert found(hacseg.open_output(folder), "venice") == []


def test_the_index_is_private_and_the_output_is_only_read(first_night, tmp_path):
    folder = first_night[0]
    before = {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
    hacseg.open_output(folder, index_dir=tmp_path / "index").search("venice")
    assert before == {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
    modes = {path.stat().st_mode & 0o777 for path in (tmp_path / "index").rglob("*")}
    assert modes == {0o600, 0o700}


def test_an_output_on_s3_is_searched(nights):
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        keys = {"access_key": "dummy", "secret_key": "dummy", "region": "us-east-1"}
        s3 = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True, **keys)
        s3.create_dir("bucket")
        for name in ("runs", "commits"):
            fs.copy_files(str(nights / name), f"bucket/out/{name}", destination_filesystem=s3)
        assert found(hacseg.open_output("bucket/out", filesystem=s3), "zebra") == ["zebras"]
    finally:
        server.stop()


def test_format_1_is_searched_whatever_the_order_of_its_rows(tmp_path, monkeypatch):
    shuffled = shutil.copytree(FORMAT_1, tmp_path / "out")
    for file in shuffled.glob("runs/000002/chunks/*.parquet"):
        pq.write_table(pq.read_table(file).sort_by("chunk_id"), file, row_group_size=2)
    expected = hacseg.open_output(FORMAT_1).search("summit lava", filters=[("year", ">", 2020)])
    monkeypatch.setattr(writing, "_BATCH_BYTES", 1)
    out = hacseg.open_output(shuffled)
    assert out.search("summit lava", filters=[("year", ">", 2020)]) == expected != []


def test_the_command_prints_text_or_json(nights, capsys):
    assert main(["search", str(nights), "biting", "flies", "--where", "tags=z"]) == 0
    heading, text = capsys.readouterr().out.splitlines()
    assert heading.startswith("zebras > ") and text == "  " + EDITED["zebras"]
    assert main(["search", str(nights), "flies", "--json", "--where", "doc_id=zebras"]) == 0
    span = json.loads(capsys.readouterr().out)
    assert (span["doc_id"], span["start_char"], span["text"]) == ("zebras", 0, EDITED["zebras"])
    assert main(["search", str(nights), "flies", "--where", "year"]) == 1
    assert "a filter is written like" in capsys.readouterr().err


def test_an_items_number_stays_with_its_item():
    items = [f"{number}. " + "The vote is open to every member. " * 3 for number in (8, 9, 10, 11)]
    pieces = passages._PIECE.findall("\n".join(item + "It is secret too." for item in items))
    assert [piece.split()[0] for piece in pieces] == ["8.", "9.", "10.", "11."]

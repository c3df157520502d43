"""Accidents to the input, the network and the job itself, none of which may lose a document."""

import gzip
import json
import os
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import nights
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nights import counts, stale_ids

import hacseg
from hacseg.settings import JobSettings, Settings
from hacseg.spark import run, session
from hacseg.spark.sources import parsing

pytestmark = pytest.mark.usefixtures("spark")


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def cells(rows):
    return ("id,text\n" + "".join(f'{row["id"]},"{row["text"]}"\n' for row in rows)).encode()


def ids(rows):
    return sorted(row["id"] for row in rows)


def test_documents_stay_while_their_files_are_damaged_and_go_when_they_are_deleted(tmp_path):
    """Seven files meet an accident each, on two nights running, and are then whole again."""
    rows, input, out = nights.corpus(90), tmp_path / "in", tmp_path / "out"
    groups = (rows[at : at + 6] for at in range(0, 42, 6))
    emptied, linked, zipped, plain, quoted, corrupt, inside = groups
    for row in quoted:  # so that no line of a cut cell looks like a row without an id
        row["text"] = row["text"].replace("\n", " ")
    disk = tmp_path / "disk"
    nights.write_lines(disk / "linked.jsonl", linked)
    nights.write_lines(input / "rest.jsonl", rows[42:])
    (input / "mounted").symlink_to(disk)
    pq.write_table(pa.Table.from_pylist(inside), input / "inside.parquet")
    whole = {
        "emptied.jsonl": lines(emptied),
        "zipped.jsonl.gz": b"".join(gzip.compress(lines([row])) for row in zipped),
        "plain.jsonl": lines(plain),
        "quoted.csv": cells(quoted),
        "corrupt.jsonl": lines(corrupt) + b"always bad\n",
        "inside.parquet": (input / "inside.parquet").read_bytes(),
    }

    def night(contents, **flags):
        for name, content in contents.items():
            (input / name).write_bytes(content)
        return nights.run(input, out, **flags)

    def cut_after(count):
        members = b"".join(gzip.compress(lines([row])) for row in zipped[: count + 1])
        return {
            "quoted.csv": cells(quoted[: count + 1])[:-30],
            "zipped.jsonl.gz": members[:-150],
            "plain.jsonl": lines(plain[: count + 1])[:-30],
        }

    night(whole)
    disk.rename(tmp_path / "unmounted")
    page = pq.read_metadata(input / "inside.parquet").row_group(0).column(1).dictionary_page_offset
    damaged = bytearray(whole["inside.parquet"])
    damaged[page : page + 64] = b"\xff" * 64
    accidents = {
        "emptied.jsonl": b"",
        "inside.parquet": damaged,
        "corrupt.jsonl": lines(corrupt[1:]) + b"always bad\n",  # now a line higher
    }
    left = [row for row in rows if row != corrupt[0]]
    for count, settings in ((4, {}), (2, {"granularity": 2.0})):
        output = night(accidents | cut_after(count), **settings)
        lost = [*emptied, *linked, *inside, *zipped[count:], *plain[count:], *quoted[count:]]
        assert set(ids(lost)) <= set(stale_ids(output)) <= set(ids([*lost, *zipped]))
        assert set(stale_ids(output)) <= set(output.table("rejects")["doc_id"].to_pylist())
        nights.assert_equals_the_api(output, left, **settings)
        nights.assert_changes_are_exact(output)

    (tmp_path / "unmounted").rename(disk)
    mended = {"plain.jsonl": lines(plain[:-1]), "corrupt.jsonl": lines(corrupt[1:-1])}
    mended["corrupt.jsonl"] += b"newly bad\nalways bad\n"
    output = night(whole | mended, granularity=2.0)
    assert stale_ids(output) == [corrupt[-1]["id"]]
    nights.assert_equals_the_api(output, [row for row in left if row != plain[-1]], granularity=2.0)
    nights.assert_changes_are_exact(output)


def test_appending_widens_metadata(tmp_path):
    rows, input, out = nights.corpus(2), tmp_path / "in", tmp_path / "out"
    flags = {"metadata_columns": ["price", "shelf"], "append": True}
    nights.run(nights.write_parquet(input, [rows[0] | {"price": 4.75, "shelf": "A"}]), out, **flags)
    nights.write_parquet(input, [rows[1] | {"price": 5, "shelf": 7}])
    table = nights.run(input, out, **flags).table("documents", ["doc_id", "price", "shelf"])
    assert [tuple(row.values()) for row in nights.rows_of(table)] == [
        ("doc0", 4.75, "A"),
        ("doc1", 5.0, "7"),
    ]


@pytest.mark.parametrize(
    ("table", "message"), [("documents", "0 documents were segmented"), ("rejects", "3 inputs")]
)
def test_a_run_whose_counts_are_off_is_not_published(tmp_path, monkeypatch, table, message):
    write_files = run.write_files
    monkeypatch.setattr(
        run,
        "write_files",
        lambda *given: [w for w in write_files(*given) if w.label.table != table],
    )
    input = nights.write_parquet(tmp_path / "in", [*nights.corpus(3), {"id": "x", "text": ""}])
    with pytest.raises(hacseg.HacsegError, match=f"counts do not add up.*{message}"):
        nights.run(input, tmp_path / "out")
    assert not list((tmp_path / "out").glob("*/*"))


class FlakyWebHdfs(BaseHTTPRequestHandler):
    """Serves local files as WebHDFS does, but drops the connection on some reads."""

    def do_GET(self):
        url = urlsplit(self.path)
        path, query = Path(url.path.removeprefix("/webhdfs/v1")), dict(parse_qsl(url.query))
        code, body = 200, {"FileStatus": path.exists() and self.status(path, "")}
        if not path.exists():
            missing = {"javaClassName": "java.io.FileNotFoundException", "message": str(path)}
            code, body = 404, {"RemoteException": missing | {"exception": "FileNotFoundException"}}
        elif query["op"] == "LISTSTATUS":
            listed = (
                [(item, item.name) for item in path.iterdir()] if path.is_dir() else [(path, "")]
            )
            body = {"FileStatuses": {"FileStatus": [self.status(*item) for item in listed]}}
        elif "BLOCK" in query["op"]:
            blocks = {"fileLength": 0, "isUnderConstruction": False, "isLastBlockComplete": True}
            body = {"BlockLocations": {"BlockLocation": []}, "LocatedBlocks": blocks}
        elif query["op"] == "OPEN":
            self.server.failures[path.name] -= 1
            if self.server.failures[path.name] >= 0:
                return None  # the connection closes without an answer
            body = path.read_bytes()[int(query.get("offset", 0)) :]
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    def status(self, path, name):
        kind = "DIRECTORY" if path.is_dir() else "FILE"
        fixed = {"owner": "a", "group": "a", "permission": "755", "replication": 1, "accessTime": 0}
        size = {"length": path.stat().st_size, "blockSize": 1 << 27, "modificationTime": 0}
        return {"pathSuffix": name, "type": kind, **size, **fixed}

    def log_message(self, *arguments):
        pass


def test_a_passing_network_error_is_retried_and_a_lasting_one_fails_the_run(tmp_path):
    rows, input = nights.corpus(4), tmp_path / "in"
    nights.write_parquet(input, rows[:3])
    (input / "a.txt").write_text(rows[3]["text"])
    with ThreadingHTTPServer(("127.0.0.1", 0), FlakyWebHdfs) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"webhdfs://127.0.0.1:{server.server_port}{input}"
        try:
            server.failures = Counter({"a.txt": 1, "0.parquet": 1})
            output = nights.run(address, tmp_path / "out")
            assert counts(output, "documents", "rejects") == (4, 0)
            assert max(server.failures.values()) < 0
            server.failures = Counter({"a.txt": 1000})
            with pytest.raises(hacseg.HacsegError, match="the job failed"):
                nights.run(address, tmp_path / "other")
        finally:
            server.shutdown()


def test_a_document_that_kills_its_parser_is_named(monkeypatch):
    parse_bytes = parsing.parse_bytes
    monkeypatch.setattr(
        parsing,
        "parse_bytes",
        lambda data, *rest: parse_bytes(data, *rest) if data else os._exit(9),
    )
    parser = parsing.Parser(Settings(), JobSettings(), isolated=True)
    [bad], [good] = (parser.content_rows("a.txt", "text", content) for content in (b"", b"Bees."))
    assert (bad.source, bad.reason, good.text) == ("a.txt", parsing.CRASHED, "Bees.")


def test_the_heap_fits_a_container(tmp_path, monkeypatch):
    (tmp_path / "limited").write_text(f"{2 << 30}\n")
    (tmp_path / "unlimited").write_text("max\n")
    monkeypatch.setattr(session, "_MEMORY_LIMITS", [tmp_path / "unlimited", tmp_path / "limited"])
    assert session.heap_megabytes() == 1024

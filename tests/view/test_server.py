import socket
import threading
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

import hacseg
from benchmarks.browser import serving
from hacseg.cli import main
from hacseg.retrieval import following, listings
from hacseg.retrieval.search import updating
from hacseg.view import served_pages
from hacseg.view.server import create_app

from .conftest import EDITED, MARKUP, ODD_IDS, marked_words, small_targets, top_of
from .test_search import FORMAT_1


def client_of(folder):
    return create_app(hacseg.open_output(folder)).test_client()


def documents_with(client, query):
    return {one["doc_id"] for one in client.get(f"/api/search?q={query}").json["passages"]}


def test_a_search_leads_to_the_passage_and_back_and_on_to_the_next_run(page, first_night):
    folder, publish = first_night
    with serving(folder) as root:
        page.goto(root)
        page.keyboard.type("/what causes tides\n")
        page.wait_for_selector("#results")
        assert page.locator(".name").first.text_content().startswith("moon")
        marks = page.locator(".snippet").first.locator("mark").all_text_contents()
        assert "tide" in " ".join(marks).lower()
        page.locator(".name").first.click()
        page.wait_for_selector(".unit.selected")
        assert 0 < top_of(page, ".unit.selected") < 250 and set(marks) <= set(marked_words(page))
        page.click(".back")
        assert page.input_value("#search") == "what causes tides"

        page.fill("#search", "venice zebras Mond")
        page.fill("[name=where]", "year=2006")
        page.select_option("[name=language]", "en")
        with page.expect_navigation():
            page.click("form button")
        assert set(page.locator(".name bdi:first-child").all_text_contents()) == {"venice"}
        publish()
        page.reload()
        while page.locator("text=is being indexed").count():  # only on a busy machine
            page.reload()
        assert page.locator(".name bdi:first-child").all_text_contents() == ["zebras"]
        page.click("text=Changes")
        changes = [" ".join(row.split()) for row in page.locator("#changes li").all_inner_texts()]
        assert changes == ["added zebras", "changed coffee", "removed venice"]


def test_the_pages_show_titles_pages_times_and_what_was_not_read(page, files_output):
    page.set_viewport_size({"width": 390, "height": 720})
    expected = {
        "": ["Harbour report", "talks/volcanoes.vtt"],
        "?q=dredging+magma": ["pages 1-3", ":00-"],
        "run": ["broken.pdf", "photo.png"],
        "changes": ["Run 1 is the first"],
        "document?id=report.pdf": ["Harbour report", "3 pages", "No text was found on page 2"],
        "document?id=talks/volcanoes.vtt": ["0:00-"],
    }
    with serving(files_output) as root:
        for address, texts in expected.items():
            page.goto(root + address)
            assert [text for text in texts if text not in page.inner_text("body")] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            assert small_targets(page) == []
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(urllib.request.Request(root, headers={"Host": "other.test"}))
        assert urlsplit(root).hostname == "127.0.0.1"


def test_odd_ids_and_queries_stay_text(page, output):
    with serving(output) as root:
        page.goto(root)
        links = page.eval_on_selector_all(".name", "(all) => all.map((a) => [a.text, a.href])")
        assert [name for name, _ in links] == sorted([*ODD_IDS, "coffee", "moon"])
        for name, address in links:
            page.goto(address)
            assert page.text_content("h1") == name
        page.goto(f'{root}?q=cafe">{MARKUP}')
        assert page.input_value("#search") == f'cafe">{MARKUP}'
        assert page.locator("mark").all_text_contents() == ["café"] * len(ODD_IDS)
        assert not page.locator("img").count()


def test_the_api_walks_from_the_list_to_a_sections_text(nights, monkeypatch):
    monkeypatch.setattr(listings, "PAGE_SIZE", 4)
    client = client_of(nights)
    pages = [client.get(f"/api/documents?page={page}").json for page in (1, 2, 3, 4)]
    assert [row["doc_id"] for page in pages for row in page["rows"]] == sorted(EDITED)
    assert (pages[0]["run"], pages[0]["total"], pages[0]["pages"]) == (2, len(EDITED), 3)
    assert client.get("/api/documents?where=year<2005&language=en").json["rows"][0]["year"] == 2004
    outline = client.get("/api/outline?id=moon").json["outline"]
    parts = [client.get(f"/api/section?id=moon&section={s['section_id']}").json for s in outline]
    assert "".join(part["text"] for part in parts) == EDITED["moon"]
    spans = hacseg.open_output(nights).search("tides", max_chars=700)
    assert client.get("/api/search?q=tides&max_chars=700").json["passages"] == [
        span.to_dict() for span in spans
    ]
    assert client.get("/api/changes").json["counts"]["document"]["removed"] == 1
    assert client.get("/api/run").json["counts"]["documents"] == len(EDITED)


def test_pages_of_results_leave_no_section_out_and_repeat_none(nights, monkeypatch):
    def links(page):
        html = client_of(nights).get(f"/?q=water&page={page}").text
        return [
            part.partition("&amp;to=")[0].rpartition("id=")[2] for part in html.split("<li>")[1:]
        ]

    everything = links(1)
    monkeypatch.setattr(served_pages, "_RESULTS_A_PAGE", 3)
    paged = [link for page in range(1, 9) for link in links(page)]
    assert sorted(paged) == sorted(everything) and len(set(paged)) == len(paged) > 3


def test_mistakes_get_a_status_and_a_reason(nights):
    client = client_of(nights)
    for address, status, reason in [
        ("/api/search?q=x&max_chars=lots", 400, "whole number"),
        ("/api/search?q=x&max_chars=9999999", 400, "whole number"),
        ("/api/search?q=x&max_tokens=9", 400, "give max_chars"),
        ("/api/documents?where=colour=red", 400, "cannot filter by"),
        ("/api/outline?id=venice", 404, "no document"),
        ("/api/section?id=moon&section=x", 404, "no section"),
        ("/document?id=venice", 404, "no document"),
        ("/?q=x&where=year=soon", 400, "holds int64"),
        ("/?language=Elvish", 400, "unknown language"),
    ]:
        response = client.get(address)
        assert (response.status_code, reason in response.text) == (status, True), address
    assert client.post("/api/search").status_code == 405
    assert client.get("/", headers={"Host": "localhost.other.test"}).status_code == 400


def test_a_removed_document_is_hidden_while_the_next_run_is_indexed(first_night, monkeypatch):
    folder, publish = first_night
    client, may_write, write = client_of(folder), threading.Event(), updating.write_documents
    assert documents_with(client, "venice zebra") == {"venice"}
    monkeypatch.setattr(following, "_PATIENCE", 0)
    monkeypatch.setattr(updating, "write_documents", lambda *a: may_write.wait() and write(*a))
    publish()
    try:
        assert documents_with(client, "venice zebra honeybees") == {"honeybees"}
        assert "is being indexed" in client.get("/").text
    finally:
        may_write.set()
    while client.get("/api/search").json["is_behind"]:
        pass
    assert documents_with(client, "venice zebra") == {"zebras"}


def test_format_1_is_served():
    client = client_of(FORMAT_1)
    for address, text in [
        ("/?q=lava", "<mark>lava</mark>"),
        ("/document?id=doc1", "summit"),
        ("/run", "1 input could not be segmented"),
        ("/changes", "Changes from run 1 to run 2"),
        ("/api/outline?id=doc1", '"origin"'),
    ]:
        assert text in client.get(address).text


def test_a_port_in_use_gets_one_line(output, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", str(output), "--port", str(taken.getsockname()[1])]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "see --port" in line

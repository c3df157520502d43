import json
import shutil

from bs4 import BeautifulSoup

import hacseg
from hacseg.cli import main
from notebooks.sample_runs import CORPUS

from .conftest import MARKUP, ODD_IDS, small_targets


def view(path, folder, *flags):
    return main(["view", str(path), "--html", str(folder), *flags])


def listed(folder):
    index = BeautifulSoup((folder / "index.html").read_text("utf-8"), "html.parser")
    return [entry["id"] for entry in json.loads(index.find(id="data").string)]


def test_a_search_leads_to_the_section(page, output, tmp_path):
    assert view(output, tmp_path) == 0
    page.goto((tmp_path / "index.html").as_uri())
    assert page.text_content("#count") == "8 documents"
    assert page.locator(".figures dd").first.text_content() == "8"
    page.keyboard.type("/CAFE")
    assert page.text_content("#count") == "6 of 8 documents"
    page.fill("#search", "moon nonesuch")
    assert page.text_content("#count") == "0 of 8 documents"
    segment = hacseg.open_output(output).document("moon").segments[-1]
    page.fill("#search", " ".join([segment.title, *segment.keywords]))
    page.locator(".sections a").last.click()
    page.wait_for_selector(".unit.selected")
    assert "\n\n".join(page.locator(".unit.selected").all_text_contents()) == segment.text.strip()
    page.click(".back")
    assert page.text_content("h1") == "Run 1 of out"
    for _ in ("went back", "reloaded"):
        assert page.input_value("#search").startswith(segment.title)
        assert page.text_content("#count") == "1 of 8 documents"
        page.reload()
    assert small_targets(page) == []


def test_the_search_matches_the_starts_of_words_and_ranks(page, tmp_path):
    (tmp_path / "notes").mkdir()
    for name, title in {"a": "Syntax", "b": "Taxonomy", "c": "Income tax", "tax": "Money"}.items():
        (tmp_path / "notes" / f"{name}.md").write_text(f"## Start\n\nHello.\n\n## {title}\n\nBye.")
    assert view(tmp_path / "notes", tmp_path / "site") == 0
    page.goto((tmp_path / "site" / "index.html").as_uri())
    page.fill("#search", "tax")
    assert page.locator(".name").all_text_contents() == ["tax.md", "c.md", "b.md"]


def test_a_folder_gets_pages_for_all_but_its_bad_files(files, tmp_path, capsys):
    folder = shutil.copytree(files, tmp_path / "files")
    for _ in ("first", "with its own pages in the folder"):
        assert view(folder, folder / "site") == 1
        assert "1 of the files in" in capsys.readouterr().err
        assert listed(folder / "site") == ["report.pdf", "talks/volcanoes.vtt"]


def test_a_few_hundred_documents_all_get_pages(tmp_path):
    lines = (json.dumps({"id": number, "text": "A note."}) for number in range(269))
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    assert view(tmp_path / "rows.jsonl", tmp_path / "site", "--method", "paper") == 0
    assert len(listed(tmp_path / "site")) == 269


def test_ids_and_rejects_stay_text_and_each_id_has_its_own_page(page, output, tmp_path):
    view(output, tmp_path / "site")
    page.goto((tmp_path / "site" / "index.html").as_uri())
    assert page.text_content("#rejects td") == "<b>bad</b>"
    assert not page.locator("img, b").count()
    links = page.eval_on_selector_all(".name", "(all) => all.map((a) => [a.textContent, a.href])")
    assert sorted(name for name, _ in links) == sorted([*ODD_IDS, "coffee", "moon"])
    for name, address in links:
        page.goto(address)
        assert page.text_content("h1") == name
    pages = list((tmp_path / "site" / "documents").iterdir())
    assert len({file.name.lower() for file in pages}) == 8 == len(list(tmp_path.rglob("*.*"))) - 1


def test_a_limit_is_stated_and_a_selection_replaces_earlier_pages(output, tmp_path, capsys):
    view(output, tmp_path, "--limit", "3")
    assert "`hacseg serve` shows them all" in capsys.readouterr().err
    assert listed(tmp_path) == ["../../up", MARKUP, "CON"]
    text = BeautifulSoup((tmp_path / "index.html").read_text("utf-8"), "html.parser").text
    assert "cover 3 of the run's 8 documents" in " ".join(text.split())
    pages = tmp_path / "documents"
    (pages / "my copy.html").write_bytes(next(pages.iterdir()).read_bytes())
    (pages / "mine-0123456789abcdef.html").write_text("mine")
    view(output, tmp_path, "--ids", "moon", "coffee")
    assert listed(tmp_path) == ["moon", "coffee"]
    names = sorted(file.stem.partition("-")[0] for file in pages.iterdir())
    assert names == ["coffee", "mine", "moon", "my copy"]


def test_someone_elses_index_is_left_alone(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert view(CORPUS / "moon.txt", tmp_path) == 1
    assert "was not written by hacseg" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_one_file_gives_one_page(tmp_path, capsys):
    assert view(CORPUS / "lighthouses.html", tmp_path) == 0
    assert capsys.readouterr().out == f"Open {tmp_path / 'index.html'}\n"
    [file] = tmp_path.iterdir()
    assert "Pharos of Alexandria" in file.read_text("utf-8")


def test_a_file_of_rows_gets_pages_for_all_but_its_bad_rows(rows, tmp_path, capsys):
    assert view(rows, tmp_path) == 1
    assert "1 of its rows could not be segmented; for the rest, open" in capsys.readouterr().err
    assert listed(tmp_path) == ["coffee", "moon", *ODD_IDS]


def test_a_mistake_gets_one_line_and_writes_nothing(output, tmp_path, capsys):
    mistakes = {
        "no document 'sun'": [output, "--ids", "moon", "sun"],
        "no document 'x'": [CORPUS / "moon.txt", "--ids", "x"],
        "no finished run": [tmp_path],
        "limit must be at least 1": [output, "--limit", "0"],
    }
    capsys.readouterr()
    for message, (path, *flags) in mistakes.items():
        assert view(path, tmp_path / "site", *flags)
        [line] = capsys.readouterr().err.splitlines()
        assert message in line
    assert not list(tmp_path.iterdir())

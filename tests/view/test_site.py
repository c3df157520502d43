import json

from bs4 import BeautifulSoup

import hacseg
from hacseg.cli import main
from notebooks.sample_runs import CORPUS

from .conftest import MARKUP, ODD_IDS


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


def test_a_limit_is_stated_and_a_selection_replaces_earlier_pages(output, tmp_path):
    view(output, tmp_path, "--limit", "3")
    assert listed(tmp_path) == ["../../up", MARKUP, "CON"]
    assert "cover 3 of the run's 8 documents" in (tmp_path / "index.html").read_text("utf-8")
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

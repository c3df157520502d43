"""Word: the text is what a reader sees on the page."""

import io
import zipfile

import docx
import pytest

from hacseg.errors import InputError
from tests.reading import (
    HEADING,
    PROSE,
    TABLE,
    TIDES,
    WAVES,
    WHOLE,
    headings,
    parse,
    pieces,
    zipped,
)

SCHEMAS = "http://schemas.openxmlformats.org/"
NAMESPACES = (
    f'xmlns:w="{SCHEMAS}wordprocessingml/2006/main" xmlns:m="{SCHEMAS}officeDocument/2006/math" '
    f'xmlns:r="{SCHEMAS}officeDocument/2006/relationships"'
)


def word_file(body, files=None, namespaces=NAMESPACES, **parts):
    """Each keyword is a part's kind and the XML inside its root."""
    members = {
        f"word/{kind}.xml": f"<w:{kind} {namespaces}>{parts[kind]}</w:{kind}>" for kind in parts
    }
    members |= {f"word/{name}": data for name, data in (files or {}).items()}
    links = "".join(
        f'<Relationship Id="{name[5:]}" Type="kinds/{name[5:-4]}" Target="/{name}"/>'
        for name in (*members, "word/lost.png")
    )
    members["word/_rels/document.xml.rels"] = f"<Relationships>{links}</Relationships>"
    members["word/document.xml"] = f"<w:document {namespaces}><w:body>{body}</w:body></w:document>"
    return zipped(members)


def read(body, files=None, **parts):
    return parse(word_file(body, files, **parts), "a.docx")


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, properties=""):
    runs = (text if text.startswith("<") else run(text) for text in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def item(text, list_id=1, level=0):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return paragraph(text, properties=numbering)


def math(xml):
    return f"<m:oMath>{xml.replace('[', '<m:r><m:t>').replace(']', '</m:t></m:r>')}</m:oMath>"


RAISED, HEADING_1 = '<w:vertAlign w:val="superscript"/>', '<w:pStyle w:val="Heading1"/>'
NUMBERING = """<w:abstractNum w:abstractNumId="3">
    <w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Part %1"/>
      </w:lvl>
    <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/>
      </w:lvl></w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="3"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="3"/>
      <w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>"""


def test_styles_become_blocks():
    file = docx.Document()
    file.core_properties.title = "Almanac"
    file.styles.add_style("Kapitel", 1).base_style = file.styles["Heading 2"]
    file.add_heading("Top", 1)
    file.add_paragraph("One\tline").add_run(" bold").bold = True
    file.add_paragraph("")
    file.add_paragraph("Two")
    file.add_paragraph("Derived", "Kapitel")
    for style in ("List Bullet", "List Number", "List Number"):
        file.add_paragraph("a", style)
    for index, cell in enumerate(file.add_table(2, 2)._cells):
        cell.text = str(index)
    file.save(stream := io.BytesIO())
    document = parse(stream.getvalue(), "a.docx")
    assert document.properties[:2] == ("Almanac", "docx")
    assert pieces(document) == [
        (HEADING, 1, "Top"),
        (PROSE, 0, "One\tline bold\n\nTwo"),
        (HEADING, 2, "Derived"),
        (WHOLE, 0, "a\n1. a\n2. a"),
        (TABLE, 1, "0\t1\n2\t3"),
    ]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", run("-", RAISED), run("9", RAISED), " m"], "10^-9 m"),
        (["a", run("b", "<w:vanish/>"), run("c", '<w:rStyle w:val="Secret"/>')], "a"),
        (["a", f"<w:del>{run('b')}</w:del><w:ins>{run('c')}</w:ins>"], "ac"),
        (["5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"], "5 μg"),
        (["In 1953", '<w:r><w:footnoteReference w:id="7"/></w:r>'], "In 1953[1]\n\n[1] A flood."),
        (["2", math("<m:f><m:num>[3]</m:num><m:den>[a+b]</m:den></m:f>")], "2 3/(a+b)"),
        ([math("<m:sSup><m:e>[v]</m:e><m:sup>[2]</m:sup></m:sSup>[t]")], "v^2 t"),
        ([math("<m:rad><m:deg/><m:e><m:d><m:e>[g]</m:e></m:d></m:e></m:rad>")], "√(g)"),
    ],
)
def test_the_text_is_what_a_reader_sees(runs, text):
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    footnotes = f'<w:footnote w:id="7">{paragraph("A flood.")}</w:footnote>'
    assert read(paragraph(*runs), styles=styles, footnotes=footnotes).text == text


def test_paragraphs_have_their_numbers_and_numbered_prose_is_prose():
    items = [item("a"), item("b", level=1), item("c", level=1), item("d"), item("e", level=1)]
    text = read("".join([*items, item("f", list_id=2), item("g", 2)]), numbering=NUMBERING).text
    assert text == "Part I a\nI.a) b\nI.b) c\nPart II d\nII.a) e\nPart IX f\nPart X g"
    [(kind, _, text)] = pieces(read(item(TIDES) * 12, numbering=NUMBERING))
    assert (kind, text.count("\n\n")) == (PROSE, 11)


def test_each_value_stays_in_its_column():
    def cell(*texts, span=1):
        properties = f'<w:tcPr><w:gridSpan w:val="{span}"/></w:tcPr>'
        return f"<w:tc>{properties}{''.join(map(paragraph, texts))}</w:tc>"

    rows = [
        cell("Boat") + cell("Out") + cell("Back"),
        cell("Night", "ferry", span=2) + f"<w:sdt><w:sdtContent>{cell('7')}</w:sdtContent></w:sdt>",
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("5") + cell(""),
    ]
    table = "<w:tbl><w:tr>" + "</w:tr><w:tr>".join(rows) + "</w:tr></w:tbl>"
    assert pieces(read(table)) == [(TABLE, 1, "Boat\tOut\tBack\nNight ferry\t\t7\n\t5\t")]


def test_a_text_box_is_a_paragraph_of_its_own():
    box = f"<w:r><w:pict><w:txbxContent>{paragraph('Wear boots')}</w:txbxContent></w:pict></w:r>"
    document = read(paragraph(box, "Tides", properties=HEADING_1))
    assert pieces(document) == [(HEADING, 1, "Tides"), (PROSE, 0, "Wear boots")]


def test_bold_and_larger_lines_are_headings_where_there_are_no_others():
    lines = [run("The sea", '<w:sz w:val="36"/>'), run("Tides", "<w:b/>"), TIDES]
    lines += [run("Keep off the rocks.", "<w:b/>"), WAVES]
    body = "".join(map(paragraph, lines)) + item(run("Waves", "<w:b/>")) + paragraph(WAVES)
    found = headings(read(body, numbering=NUMBERING))
    assert found == [(1, "The sea"), (2, "Tides"), (2, "Part I Waves")]
    assert headings(read(paragraph("A", properties=HEADING_1) * 2 + body)) == [(1, "A")] * 2


def test_embedded_files_are_read_in_place():
    files = {
        "a.htm": "<h2>Page</h2>",
        "b.docx": word_file(paragraph("Word")),
        "c.txt": "Text",
        "d.mht": "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>1=3D1",
    }
    body = "".join(f'<w:altChunk r:id="{name}"/>' for name in files)
    assert read(body + paragraph("End"), files).text.split() == [
        "Page",
        "Word",
        "Text",
        "1=1",
        "End",
    ]


def test_strict_open_xml_is_read():
    strict = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'
    assert parse(word_file(paragraph(TIDES), namespaces=strict), "a.docx").text == TIDES


def test_pictures_do_not_count_against_the_size_limit():
    data = word_file(paragraph(TIDES), {"photo.png": bytes(2_000_000)})
    assert parse(data, "a.docx", max_document_mb=1).text == TIDES


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: word_file(" " * 2_000_000), "unpacked.*limit"),
        (lambda: word_file('<w:altChunk r:id="a.txt"/>' * 30, {"a.txt": "a" * 99_000}), "unpacked"),
        (
            lambda: word_file('<w:altChunk r:id="a.rtf"/>', {"a.rtf": "{\\rtf1}"}),
            "embeds word/a.rtf",
        ),
        (lambda: word_file("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "broken Word"),
        (lambda: word_file("")[:200], "broken Word"),
        (lambda: zipped({"word/document.xml": "<document/>"}), "has no body"),
        (lambda: zipped({"word/document.xml": "<a/>"}, zipfile.ZIP_BZIP2), "does not allow"),
        (lambda: b"\xd0\xcf\x11\xe0", "encrypted"),
    ],
)
def test_a_bad_file_names_the_cause(make, reason):
    with pytest.raises(InputError, match=reason):
        parse(make(), "a.docx", max_document_mb=1)

"""An e-mail's subject and body. Attachments are not read."""

import codecs
import email.header
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import Message
from email.parser import BytesParser

from hacseg.errors import InputError
from hacseg.formats.decoding import decode
from hacseg.formats.extracted import LONGEST_TITLE, ExtractedText, titled
from hacseg.settings import Settings
from hacseg.text.document import Document

MOST_PARTS = 1000
_LONGEST_HEADER = 20_000  # characters of it that are read; the library is quadratic in them
_FLOWED_BREAK = re.compile(r"(?<!^--) \n(?=[^\n>])", re.MULTILINE)


def parse_mail(data: bytes, settings: Settings) -> Document:
    message = parse_message(data)
    if not any(name in message for name in ("From", "To", "Subject", "Date", "Content-Type")):
        raise InputError("not an e-mail: it has none of the usual headers")
    subject = _subject(message, settings)
    parts = list(_text_parts(message))
    if any(part.get_content_subtype() == "html" for part in parts):
        extracted = ExtractedText()
        add_body(extracted, message, settings)
        extracted.open_with_heading(subject, level=1)
        return extracted.document(subject)
    # Without blocks it is plain text, whose headings the core finds.
    texts = [subject, *(_text(part, settings).strip("\n") for part in parts)]
    return Document("\n\n".join(filter(None, texts)), properties=titled(subject))


def parse_message(data: bytes) -> Message:
    if len(re.findall(rb"\nContent-Type:", data, re.IGNORECASE)) > MOST_PARTS:
        raise InputError(f"an e-mail with over {MOST_PARTS:,} parts")
    return BytesParser(_ShortHeaders).parsebytes(data.removeprefix(codecs.BOM_UTF8).lstrip())


def add_body(extracted: ExtractedText, message: Message, settings: Settings) -> None:
    from hacseg.formats.html import add_page, parse_tree

    for part in _text_parts(message):
        if part.get_content_subtype() == "html":
            add_page(extracted, parse_tree(_text(part, settings)))
        else:
            extracted.add(_text(part, settings).strip())


class _ShortHeaders(Message):
    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_LONGEST_HEADER])


def _text_parts(part: Message) -> Iterator[Message]:
    """What a mail reader shows: of alternatives the last, which is the richest."""
    kind = part.get_content_type()
    if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise InputError("an encrypted e-mail, or one sealed in its signature")
    inner = part.get_payload() if part.is_multipart() else []
    children = [child for child in inner if isinstance(child, Message)]
    if kind == "multipart/alternative":
        versions = (list(_text_parts(child)) for child in reversed(children))
        yield from next((parts for parts in versions if any(map(_has_text, parts))), [])
    elif children and kind != "message/delivery-status":
        for child in children[:1] if kind == "multipart/related" else children:
            is_forwarded = child.get_content_maintype() == "message"
            if is_forwarded or child.get_content_disposition() != "attachment":
                yield from _text_parts(child)
    elif kind in ("text/plain", "text/html") or kind.startswith("multipart/"):
        yield part


def _has_text(part: Message) -> bool:
    return bool(_content(part).strip())


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(part: Message, settings: Settings) -> str:
    is_html = part.get_content_subtype() == "html"
    text = _decoded(_content(part), part.get_content_charset(), settings, is_html)
    text = text.replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        return _FLOWED_BREAK.sub("" if str(part.get_param("delsp")).lower() == "yes" else " ", text)
    return text


def _subject(message: Message, settings: Settings) -> str:
    pieces = email.header.decode_header(message.get("Subject", ""))
    texts = (
        piece if isinstance(piece, str) else _decoded(piece, charset, settings)
        for piece, charset in pieces
    )
    return " ".join("".join(texts).split())[:LONGEST_TITLE]


def _decoded(data: bytes, charset: str | None, settings: Settings, is_html: bool = False) -> str:
    """The stated charset takes the place of the `encoding` setting."""
    try:
        name = codecs.lookup(charset or "ascii").name
        "a".encode(name)  # some codecs are not for text
    except (LookupError, ValueError):
        name = "ascii"
    if name.startswith(("iso2022", "utf-7", "hz")):  # their bytes would pass for UTF-8
        return data.decode(name, "replace")
    stated = settings if name in ("ascii", "utf-8") else replace(settings, encoding=name)
    return decode(data, stated, is_html)

"""XML, and the zip archives that hold it, read within limits and without opening anything else."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from hacseg.errors import InputError
from hacseg.formats.limits import MOST_ELEMENTS, refuse_many_elements
from hacseg.settings import Settings

Element = Any  # of lxml, which has no type annotations
_SMALLEST_COST = 10_000  # bytes; a million reads of an empty member would take long, too


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """The root element. No DTD is loaded, and entities are left as they are."""
    if len(data) > MOST_ELEMENTS:
        refuse_many_elements(data.count(b"<") - data.count(b"</"))
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    return etree.fromstring(data.lstrip(), parser)


class Budget:
    """How much more a file, with any files inside it, may unpack."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._bytes_left = settings.max_document_bytes + 10 * _SMALLEST_COST

    def spend(self, size: int) -> None:
        self._bytes_left -= max(size, _SMALLEST_COST)
        if self._bytes_left < 0:
            raise InputError(f"unpacked, it is {self.settings.too_large}")


class Archive:
    """A zip file's members by name, in any case. Only what is read counts against the budget."""

    def __init__(self, data: bytes, budget: Budget) -> None:
        self.budget = budget
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {
            member.filename.replace("\\", "/").lstrip("/").lower(): member
            for member in self._zip.infolist()
        }

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def read(self, name: str) -> bytes:
        if name not in self:
            raise ValueError(f"it lacks {name}")
        member = self._members[name.lower()]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed by a method that the format does not allow")
        self.budget.spend(member.file_size)
        with self._zip.open(member) as stream:
            return stream.read(member.file_size)  # without a size, a false one is not noticed

    def resolve(self, source: str, address: str) -> str:
        """The name of the member that an address in the member `source` points to."""
        path = posixpath.join(posixpath.dirname(source), address.partition("#")[0])
        name = posixpath.normpath(path).lstrip("/")
        return name if name in self else unquote(name)

"""Streams the opening tags of an XML file. No entity is expanded, and no other file opened."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.parsers import expat

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.limits import Limit

CHUNK = 2**20
XML_BYTES = Limit(256 * 2**20, "bytes of XML")
# A tag's size is limited, since expat rescans an unfinished tag with each chunk, in quadratic time.
_TAG_BYTES = Limit(4 * CHUNK, "bytes in one tag")


class XmlTag(NamedTuple):
    line: int
    name: str
    attributes: dict[str, str]


def xml_tags(chunks: Iterable[bytes | str], path: str) -> Iterator[XmlTag]:
    parser = expat.ParserCreate()
    tags: list[XmlTag] = []

    def opened(name: str, attributes: dict[str, str]) -> None:
        tags.append(XmlTag(parser.CurrentLineNumber, name, attributes))

    def refuse_doctype(*_: object) -> None:
        message = "has a DOCTYPE, which could declare entities; remove it"
        raise InputError(path, parser.CurrentLineNumber, message)

    parser.StartElementHandler = opened
    parser.StartDoctypeDeclHandler = refuse_doctype
    fed = 0
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            fed += len(chunk)
            place = Place(path, parser.CurrentLineNumber)
            XML_BYTES.check(fed, place)
            _TAG_BYTES.check(fed - parser.CurrentByteIndex, place)
            yield from tags
            tags.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(
            path, error.lineno, f"is not XML: {expat.ErrorString(error.code)}"
        ) from None
    except (LookupError, ValueError) as error:  # an unknown or bad encoding
        raise InputError(path, 1, f"is not XML: {error}") from None
    yield from tags

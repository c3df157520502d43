"""Where a section or passage is, as a reader would cite it and as a page's address."""

from collections.abc import Sequence
from itertools import groupby

from hacseg.display.contents import clock_time
from hacseg.pipeline.pieces import Section
from hacseg.retrieval.spans import Span


def page_or_time(part: Section | Span) -> str:
    """Such as `pages 3-4` or `12:05-12:40`; empty in a document that has neither."""
    if part.start_page and part.end_page:
        return page_ranges(range(part.start_page, part.end_page + 1))
    if part.start_time is not None and part.end_time is not None:
        return f"{clock_time(part.start_time)}-{clock_time(part.end_time)}"
    return ""


def page_ranges(pages: Sequence[int]) -> str:
    """`pages 1-3, 7` for 1, 2, 3 and 7."""
    runs = [
        [page for _, page in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])
    ]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"page{'s' * (len(pages) > 1)} {listed}"


def trail(span: Span, separator: str) -> str:
    """A passage's heading path, without untitled sections and the title that names its document."""
    path = span.heading_path[1:] if span.heading_path[:1] == [span.title] else span.heading_path
    return separator.join(filter(None, path))

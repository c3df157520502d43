"""The limit on markup that HTML and XML share."""

from hacseg.errors import InputError

MOST_ELEMENTS = 2_000_000  # each takes about 1 kB of memory while it is read


def refuse_many_elements(count: int) -> None:
    if count > MOST_ELEMENTS:
        raise InputError(f"its markup has over {MOST_ELEMENTS:,} elements")

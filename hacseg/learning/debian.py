"""Labelled documents from Debian 12's documentation packages.

Run `python -m hacseg.learning.debian OUTDIR` on Debian, after `apt-get update`. Packages are
downloaded and unpacked, never installed.
"""

# ruff: noqa: E501  (a collection a line)

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hacseg.learning import manuals

MOST_BYTES = {"en": 2_000_000}
MOST_BYTES_TRANSLATED = 900_000


class Collection(NamedTuple):
    """Pages of one package, with the licence that its copyright file gives them.

    `pages` holds globs under /usr/share, parted by spaces. `{}` in them stands for each of `tags`,
    whose first two letters are the language. A glob that ends in `+` names a manual's first page,
    from which the others are linked. One that ends in `&` names short pages, which are joined.
    """

    name: str
    package: str
    licence: str
    pages: str
    tags: str = "en"


# fmt: off
COLLECTIONS = [Collection(*row) for row in [
    ("anarchist-faq", "anarchism", "GPL-2", "doc/anarchism/html/sec*.html"),
    ("apache", "apache2-doc", "Apache-2.0", "doc/*/manual/{}/*.html doc/*/manual/{}/[hrsv]*/*.html", "en fr tr ko ja"),
    *(("aptitude", f"aptitude-doc-{tag}", "GPL-2+", "doc/aptitude/html/{}/index.html+", tag) for tag in ("en", "es", "ru", "cs", "fi")),
    ("backgammon", "gnubg-data", "GPL-3+", "doc/gnubg/*.html"),
    ("bind", "bind9-doc", "MPL-2.0", "doc/*/arm/chapter*.html doc/*/arm/dnssec-guide.html"),
    *(("debian-edu", f"debian-edu-doc-{tag}", "GPL-2+", "doc/*/*bookworm-manual.html", tag) for tag in ("en", "da", "de", "es", "fr", "nl")),
    ("debian-faq", "debian-faq", "copies and changes allowed under the same notice", "doc/debian/FAQ/*.html"),
    *(("debian-faq", f"debian-faq-{tag}", "copies and changes allowed under the same notice", "doc/debian/FAQ/{}/*.html", tag) for tag in ("ko", "ru")),
    ("debian-handbook", "debian-handbook", "GPL-2+ or CC-BY-SA-3.0", "doc/*/html/{}/index.html+", "en-US de-DE es-ES fr-FR it-IT pt-BR ru-RU ja-JP zh-CN nb-NO ca-ES id-ID ar-MA fa-IR pl-PL tr-TR vi-VN sv-SE"),
    ("debian-install", "installation-guide-amd64", "GPL-2", "doc/*/{}/index.html+", "en de fr es it ja nl sv el ko ro ru pt zh_CN cs da id vi"),
    ("debian-policy", "debian-policy", "GPL-2+", "doc/*/policy.html/ch-*.html doc/*/fhs/*.html"),
    *(("debian-reference", f"debian-reference-{tag}", "GPL-2+", "debian-reference/ch*.html", tag) for tag in ("en", "de", "es", "fr", "it", "ja", "pt", "zh-cn")),
    ("developers-reference", "developers-reference", "GPL-2", "developers-reference/[!i]*.html"),
    *(("developers-reference", f"developers-reference-{tag}", "GPL-2", "developers-reference/{}/[!i]*.html", tag) for tag in ("de", "fr", "ru")),
    ("django", "python-django-doc", "BSD-3-Clause", "doc/*/html/topics/**/*.html doc/*/html/[fim][ani]*/**/*.html doc/*/html/howto/*.html"),
    ("exim", "exim4-doc-html", "GPL-2+", "doc/*/spec_html/ch-*.html doc/*/spec_html/filter*.html"),
    ("freedombox", "freedombox-doc-es", "CC-BY-SA-4.0", "freedombox/manual/es/freedombox-manual*.html", "es"),
    ("git", "git-doc", "GPL-2", "doc/git-doc/user-manual.html doc/git-doc/git[a-z]*.html doc/git-doc/technical/*.html"),
    ("gimp", "gimp-help-el", "GFDL-1.2+", "gimp/2.0/help/el/index.html+", "el"),
    ("gnome", "gnome-user-docs", "CC-BY-SA-3.0", "help/C/gnome-help/*.page&"),
    ("gnome", "gnome-user-docs", "CC-BY-SA-3.0", "help/{}/gnome-help/*.page&", "cs de el es fa fi fr gu hr hu id ko lv mr nl pl pt_BR ru sr sv ta uk vi"),
    ("gnu-standards", "gnu-standards", "GFDL-1.3+", "doc/*/*.html"),
    ("grisbi", "grisbi-common", "GPL-2+", "doc/grisbi/{}/*.html", "fr"),
    ("kicad", "kicad-doc-en", "GPL-2+ or CC-BY-SA-3.0", "doc/kicad/help/en/*.html"),
    *(("kicad", f"kicad-doc-{tag}", "GPL-2+ or CC-BY-SA-3.0", "doc/kicad/help/{}/*.html", tag) for tag in ("pl", "ru")),
    ("ledger", "ledger", "BSD-3-Clause", "doc/ledger/ledger3.html"),
    *(("libreoffice", f"libreoffice-help-{tag}", "MPL-2.0", "libreoffice/help/{}/text/s*/guide/[!m]*.html&", tag) for tag in ("ko", "pl", "ru", "tr")),
    ("lilypond", "lilypond-doc-html", "GFDL-1.3+", "doc/*/html/*/essay-big*.html doc/*/html/*/learning-big*.html doc/*/html/*/notation-big*.html"),
    *(("lilypond", f"lilypond-doc-html-{tag}", "GFDL-1.3+", "doc/*/html/*/essay-big*.html doc/*/html/*/learning-big*.html doc/*/html/*/usage-big*.html", tag) for tag in ("de", "es", "fr", "it")),
    ("linux", "linux-doc-6.1", "GPL-2", "doc/*/html/process/*.html doc/*/html/admin-guide/[mp]m/*.html doc/*/html/scheduler/*.html doc/*/html/RCU/**/*.html doc/*/html/power/*.html doc/*/html/locking/*.html doc/*/html/admin-guide/*.html"),
    ("linux", "linux-doc-6.1", "GPL-2", "doc/*/html/translations/{}/**/*.html", "it_IT zh_CN"),
    ("llvm", "llvm-14-doc", "Apache-2.0 with LLVM exceptions", "doc/*/html/tutorial/**/*.html doc/*/html/[B-H]*.html"),
    ("mutt", "mutt", "GPL-2+", "doc/mutt/html/[agmost]*.html"),
    ("pandas", "python-pandas-doc", "BSD-3-Clause", "doc/*/html/user_guide/*.html"),
    ("png-guide", "png-definitive-guide", "GFDL-1.1+", "doc/*/html/chapter*.html"),
    ("postfix", "postfix-doc", "EPL-2.0 or IPL-1.0", "doc/postfix/html/*README.html"),
    ("postgresql", "postgresql-doc-15", "PostgreSQL", "doc/*/html/index.html+"),
    ("povray", "povray-doc", "CC-BY-SA-3.0", "doc/povray/html/t2_*.html"),
    ("python", "python3.11-doc", "PSF-2.0", "doc/python3.11/html/howto/*.html doc/python3.11/html/tutorial/*.html doc/python3.11/html/faq/*.html doc/python3.11/html/extending/*.html"),
    ("r", "r-doc-html", "GPL-2", "R/doc/manual/R-[a-z]*.html"),
    ("rust", "rust-doc", "MIT or Apache-2.0", "doc/*/html/book/ch*.html doc/*/html/nomicon/print.html doc/*/html/embedded-book/print.html"),
    ("scikit-learn", "python-sklearn-doc", "BSD-3-Clause", "doc/*/html/modules/*.html doc/*/html/tutorial/**/*.html"),
    ("scipy", "python-scipy-doc", "BSD-3-Clause", "doc/*/html/tutorial/*.html"),
    ("sqlite", "sqlite3-doc", "public domain", "doc/sqlite3/[!crs]*.html"),
    ("wireshark", "wireshark-doc", "GPL-2+", "doc/wireshark/ws?g_html_chunked/index.html+"),
]]
# fmt: on


def build(output: Path, unpacked: Path) -> None:
    """Write every collection. `unpacked` keeps the packages, a folder each."""
    output.mkdir(parents=True, exist_ok=True)
    seen: set[str] = set()
    for collection in COLLECTIONS:
        share = fetch(collection.package, unpacked) / "usr" / "share"
        for tag in collection.tags.split():
            language = tag[:2]
            documents = list(_documents(share, collection.pages.replace("{}", tag), language))
            random.Random(0).shuffle(documents)
            name = f"{collection.name}_{language}"
            room = MOST_BYTES.get(language, MOST_BYTES_TRANSLATED)
            lines: list[bytes] = []
            for document in documents:
                units = [unit for unit in document["units"] if len(unit) > 60]
                if room > 0 and len(seen.intersection(units)) < 0.3 * len(units):
                    seen.update(units)
                    line = json.dumps({"id": f"{name}-{len(lines)}"} | document, ensure_ascii=False)
                    lines.append(line.encode() + b"\n")
                    room -= len(lines[-1])
            data = b"".join(lines)
            if lines:
                (output / f"{name}.jsonl.gz").write_bytes(gzip.compress(data, 6, mtime=0))
            print(f"{name}: {len(lines)} documents, {len(data) / 1e6:.1f} MB, {collection.licence}")


def fetch(package: str, unpacked: Path) -> Path:
    """The folder of a package, which is downloaded and unpacked if it is not there yet."""
    folder = unpacked / package
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=unpacked) as work:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(work).glob("*.deb"), "x"], cwd=work, check=True)
            Path(work, "x").rename(folder)
    return folder


def _documents(share: Path, pages: str, language: str) -> Iterator[dict[str, Any]]:
    for pattern in pages.split():
        # Links stand in for untranslated pages.
        found = sorted(share.glob(pattern.rstrip("+&")))
        paths = [path for path in found if path.is_file() and not path.is_symlink()]
        if pattern.endswith("&"):
            books = iter([manuals.read_short_pages(paths, language)])
        else:
            books = map(manuals.read_linked_pages if "+" in pattern else manuals.read_page, paths)
        for pieces in books:
            yield from manuals.labelled_documents(pieces, language)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the .jsonl.gz files")
    parser.add_argument("--cache", type=Path, help="keep the unpacked packages in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        unpacked = arguments.cache or Path(temporary)
        unpacked.mkdir(parents=True, exist_ok=True)
        build(arguments.output, unpacked)


if __name__ == "__main__":
    main()

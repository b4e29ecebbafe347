"""check_page.py PAGE SOURCE: the page must show the source as text, and load nothing."""

import sys
from html.parser import HTMLParser
from pathlib import Path

TAGS = """html meta title style main aside section nav div h1 h2 small p
table tr th td a b code span"""
ATTRIBUTES = "lang charset name content http-equiv id class href title scope colspan"


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.faults: list[str] = []
        self.ids: set[str] = set()
        self.links: set[str] = set()
        self.texts: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in TAGS.split():
            self.faults.append(f"has the tag {tag}")
        for name, value in attrs:
            if name not in ATTRIBUTES.split():
                self.faults.append(f"has the attribute {name}")
            elif name == "id":
                self.ids.add(f"#{value}")
            elif name == "href":
                self.links.add(str(value))

    def handle_data(self, data: str) -> None:
        self.texts.add(data)


def main(page_path: str, source_path: str) -> None:
    page = Page()
    page.feed(Path(page_path).read_text(encoding="utf-8"))
    lines = Path(source_path).read_text(encoding="utf-8-sig", errors="replace")
    wanted = {source_path, *filter(None, lines.splitlines())}
    page.faults += [f"lacks the text {text}" for text in wanted - page.texts]
    page.faults += [f"links to {link}" for link in page.links - page.ids]
    if not page.links:
        page.faults.append("has no link")
    if page.faults:
        sys.exit("\n".join(f"error: the page {fault}" for fault in page.faults))


if __name__ == "__main__":
    main(*sys.argv[1:])

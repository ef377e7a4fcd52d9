from tests.support.reference import DOCS, PAGES, current

for name in PAGES:
    (DOCS / name).write_text(current(name), encoding="utf-8", newline="\n")

from tests.support.reference import DOCS, PAGES, current, typescript

for name in PAGES:
    (DOCS / name).write_text(current(name), encoding="utf-8", newline="\n")
typescript.FILE.write_text(typescript.current(), encoding="utf-8", newline="\n")

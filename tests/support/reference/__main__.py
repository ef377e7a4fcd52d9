from memwell.operations import tool_sets
from tests.support.reference import DOCS, PAGES, current, tool_list, typescript

tool_sets.FILE.write_text(tool_list.current(), encoding="utf-8", newline="\n")
for name in PAGES:
    (DOCS / name).write_text(current(name), encoding="utf-8", newline="\n")
typescript.FILE.write_text(typescript.current(), encoding="utf-8", newline="\n")

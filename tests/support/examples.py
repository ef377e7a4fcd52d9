"""Running a page's examples, in this process and in order.

In a `console` block, a line that starts with `$` is a command, and the lines below it are what a terminal shows. The
output of `cat FILE` becomes that file. What a `python` block prints is in the `text` block after it.
"""

import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from markdown_it import MarkdownIt

from memwell import cli

_ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f-]{27})?\b")
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d[-:.\d]+Z?)?")
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_SHOWN_HOME = "/home/you"


class Screen(io.StringIO):
    """Not being a terminal, stderr gets no progress bars."""

    def __init__(self, written, *, is_terminal):
        super().__init__()
        self.write, self.isatty = written.write, lambda: is_terminal


def fences(page):
    """The language and text of each code block."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def run_page(page):
    """Yield each example, with the output that the page shows and the output that it gives."""
    blocks, ids = fences(page), {}
    for (language, text), (following, printed) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if language == "python":
            yield text, printed if following == "text" else "", _output_of(exec, text, {})
        elif language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                words = shlex.split(_with_ids(command, ids))
                given = _output_of(_run, words, shown).replace(str(Path.home()), _SHOWN_HOME).replace("\\", "/")
                # An id stands for the one in its place where it was first shown.
                for ours, real in zip(_ID.findall(shown), _ID.findall(given), strict=False):
                    ids.setdefault(ours[:8], real[:8])
                yield command, _with_ids(shown, ids), given


def comparable(output):
    """Without times, the tails of ids, and the spaces and rules that lay a table out."""
    output = _ID.sub(lambda id: id[0][:8], _TIME.sub("TIME", re.sub(r"undo [0-9a-f]{12}", "undo ID", output)))
    return [" ".join(line.split()) for line in output.splitlines() if line.strip("─ ")]


def _with_ids(text, ids):
    return _ID.sub(lambda id: ids.get(id[0][:8], id[0]), text)


def _output_of(function, *arguments):
    written = io.StringIO()
    with redirect_stdout(Screen(written, is_terminal=True)), redirect_stderr(Screen(written, is_terminal=False)):
        function(*arguments)
    return _STYLE.sub("", written.getvalue())


def _run(words, shown):
    match words:
        case ["memwell", *arguments]:
            if code := cli.run(arguments):
                print(f"(exit code {code})")
        case ["cat", name]:
            Path(name).write_text(shown, encoding="utf-8")
            print(shown, end="")
        case ["rm", "-f", *names]:
            for name in names:
                Path(name).expanduser().unlink(missing_ok=True)
        case _:
            raise NotImplementedError(f"An example cannot run {words[0]}; put it in an `sh` block")

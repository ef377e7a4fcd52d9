"""What only the client's checkout can tell.

The server has no files of the project. When a write needs them, it stops before it has changed anything and asks. The
client looks, and repeats the call with the answer. So a note and its stamp are stored together or not at all.
"""

import hashlib
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, BaseModel, Field
from typing_extensions import TypedDict

from memwell.text.code_names import names_in
from memwell.workspace import code


def _inside(path: str) -> str:
    if (normal := code.within(None, path)) is None:
        raise ValueError("Must be a path from the project's root")
    return normal


_Path = Annotated[str, Field(min_length=1, max_length=4096), AfterValidator(_inside)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]
# Two checksums and the names of code, as `workspace.code` writes them.
_Checksums = Annotated[
    dict[_Path, Annotated[str, Field(pattern=r"^[0-9a-f]{8}-\d+( [^\x00-\x1f]+)?$", max_length=1000)]],
    Field(max_length=50),
]


class Stamp(TypedDict):
    project: str
    branch: NotRequired[str]
    commit: NotRequired[Commit]
    checksums: NotRequired[_Checksums]


class Question(BaseModel):
    title: str = ""
    content: str = ""
    files: list[_Path] = []
    finds_paths: bool = False
    # The commit of the note's last stamp, from which renames are followed.
    since: Commit | Literal[""] = ""
    # If given, the question is only whether the code has moved since.
    stamp: Stamp | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class Answer(BaseModel):
    # The files of the project that the text names.
    named: Annotated[list[_Path], Field(max_length=20)] = []
    checksums: _Checksums = {}
    has_moved: bool = False


class AskTheClient(Exception):
    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question


def look_up(checkout: code.Checkout, question: Question) -> Answer:
    if question.stamp:
        return Answer(has_moved=code.has_moved(checkout.labels_of(dict(question.stamp))))
    named = code.files_named(checkout.project.root, question.content) if question.finds_paths else []
    files = list(dict.fromkeys([*question.files, *named]))
    stamp: dict[str, Any] = (
        checkout.stamp(files, names_of_code(question.title, question.content, files), question.since) or {}
    )
    return Answer(named=named, checksums=stamp.get("checksums", {}))


def names_of_code(title: str | None, content: str, files: list[str]) -> dict[str, bool]:
    file_names = frozenset(file.rpartition("/")[2] for file in files)
    return names_in(f"{title or ''}\n{content}", file_names) if files else {}

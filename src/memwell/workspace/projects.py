"""Which project a folder belongs to, and which namespace that project gets.

Hooks ask on every prompt, so repositories are found by reading git's files. Git itself is started
only to compare histories.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from memwell.log import log
from memwell.workspace import folders

CONFIG_FILE = Path(".mcp-memory", "config.json")

_GIT_TIMEOUT_SECONDS = 5


class Project(NamedTuple):
    root: Path
    name: str
    namespace: str | None  # fixed by a `projects` entry; None leaves it to `claim_for`
    path: str  # the main worktree, or the root when there is no repository
    origin: str | None  # the same for every spelling of one remote, and without credentials
    watch: tuple[str, ...] = ()  # globs of the files that are to stay in step with what was ingested
    is_unmarked: bool = False  # only a working folder, which may turn out to lie within another project


class ProjectEntry(NamedTuple):
    """A project that the config file lists."""

    root: Path
    namespace: str | None
    watch: tuple[str, ...] = ()


class Repository(NamedTuple):
    root: Path
    main_worktree: Path
    config_file: Path
    origin: str | None


class Claim(NamedTuple):
    """What the store remembers about one path, in order to recognise its project later."""

    namespace: str
    path: str
    origin: str | None
    root_commit: str | None


def real_path(path: Path) -> Path:
    """`path` with its links followed. Unlike `Path.resolve`, a loop of links is no error."""
    return Path(os.path.realpath(path))


def find_project(start: Path, home: Path, entries: Sequence[ProjectEntry] = ()) -> Project | None:
    """The first entry that contains `start`, else its repository, else the folder with a project config.

    Failing those, it is the nearest folder with a manifest such as package.json, or else `start` itself.
    """
    repository = find_repository(start, home)
    places = [start]
    if repository:
        # An entry for the main worktree covers the other worktrees too, wherever they lie.
        places.append(repository.main_worktree / start.relative_to(repository.root))
    for entry in entries:
        if any(place.is_relative_to(entry.root) for place in places):
            return _listed_project(entry, repository)
    if repository:
        return _repository_project(repository)
    for folder in _folders_upward(start, home):
        if os.access(folder / CONFIG_FILE, os.F_OK):
            return _folder_project(folder)
    return _working_folder(start, home)


def enclosing_project(project: Project, claims: Sequence[Claim]) -> Project:
    """An unmarked folder is part of the nearest plain folder, at or above it, that has memories already."""
    if not project.is_unmarked:
        return project
    claimed = {claim.path for claim in claims if not (claim.origin or claim.root_commit)}
    if project.path in claimed:
        return project
    above = (folder for folder in project.root.parents if str(folder) in claimed and not folders.is_collection(folder))
    return next(map(_folder_project, above), project)


def find_repository(start: Path, home: Path) -> Repository | None:
    """The innermost git repository around `start`."""
    for folder in _folders_upward(start, home):
        if git_dir := _git_dir(folder):
            return _repository(folder, git_dir)
    return None


def deciding_files(start: Path, home: Path) -> list[Path]:
    """The files whose appearance, change or removal can alter the project of `start`."""
    repository = find_repository(start, home)
    files = []
    for folder in _folders_upward(start, home):
        files.append(folder / ".git")
        if repository is None:
            files += (folder / name for name in (CONFIG_FILE, *folders.MANIFESTS))
        elif folder == repository.root:
            return [*files, repository.config_file]
    return files


def branch_and_commit(project: Project) -> tuple[str | None, str | None]:
    """The branch that is checked out, and its commit."""
    git_dir = nearest_git_dir(project.root)
    if git_dir is None:
        return None, None
    head = _read(git_dir / "HEAD")
    if not head.startswith("ref: refs/heads/"):
        return None, head or None
    ref = head.removeprefix("ref: ")
    # A repository in git's reftable format has only this placeholder in HEAD.
    if ref.endswith("/.invalid"):
        return None, None
    shared_dir = git_dir / _read(git_dir / "commondir")
    return ref.removeprefix("refs/heads/"), _read(shared_dir / ref) or _packed_commit(shared_dir, ref)


def root_commit(project: Project) -> str | None:
    """The oldest commit without a parent. None without git, a repository or commits."""
    roots = _root_commits(project)
    return roots[0] if roots else None


def claim_for(project: Project, claims: Sequence[Claim]) -> Claim:
    """The claim that the store should hold for this project's path. Save it unless it is in `claims`."""
    claim = _renewed_claim(project, claims) or _clone_claim(project, claims) or _new_claim(project, claims)
    return claim._replace(namespace=project.namespace or claim.namespace)


def _folders_upward(start: Path, home: Path) -> Iterator[Path]:
    # Stop below the home folder. A dotfiles repository or config file there would make everything one project.
    for folder in (start, *start.parents):
        if folder in (home, folder.parent):
            return
        yield folder


def _working_folder(start: Path, home: Path) -> Project | None:
    temporary = folders.temporary_folders()
    upward = list(takewhile(lambda folder: folder not in temporary, _folders_upward(start, home)))
    if not upward or not os.path.isdir(start) or folders.belongs_to_a_program(start, home):  # noqa: PTH112
        return None
    # A name that is not UTF-8 could not be stored.
    if str(start).encode(errors="replace").decode() != str(start):
        return None
    if marked := next(filter(folders.has_manifest, upward), None):
        return _folder_project(marked)
    return _folder_project(start)._replace(is_unmarked=True)


def _folder_project(folder: Path) -> Project:
    return Project(folder, folder.name or "root", None, str(folder), None)


def _repository_project(repository: Repository) -> Project:
    main = repository.main_worktree
    return Project(repository.root, main.name.removesuffix(".git"), None, str(main), repository.origin)


def _listed_project(entry: ProjectEntry, repository: Repository | None) -> Project:
    if repository and entry.root in (repository.root, repository.main_worktree):
        project = _repository_project(repository)
    elif own := _git_dir(entry.root):
        project = _repository_project(_repository(entry.root, own))
    else:
        # Listing one folder of a monorepo sets it apart, so it does not take the repository's identity.
        project = _folder_project(entry.root)
        is_in_main = repository and entry.root.is_relative_to(repository.main_worktree)
        if repository and is_in_main and not entry.root.is_relative_to(repository.root):
            project = project._replace(root=repository.root / entry.root.relative_to(repository.main_worktree))
    return project._replace(namespace=entry.namespace, watch=entry.watch)


def _read(path: Path) -> str:
    """The text of one of git's files; empty if there is none."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except (OSError, ValueError):
        return ""


def _git_dir(folder: Path) -> Path | None:
    git_dir = folder / ".git"
    # In a linked worktree or a submodule, .git is a file that points to the real folder.
    if pointer := _read(git_dir):
        git_dir = folder / pointer.removeprefix("gitdir:").strip()
    return real_path(git_dir) if _read(git_dir / "HEAD") else None


def shared_git_dir(folder: Path) -> Path | None:
    """The folder that all worktrees of a repository share. None unless `folder` is the top of one."""
    git_dir = _git_dir(folder)
    return real_path(git_dir / _read(git_dir / "commondir")) if git_dir else None


def nearest_git_dir(start: Path) -> Path | None:
    for folder in (start, *start.parents[:-1]):
        if git_dir := _git_dir(folder):
            return git_dir
    return None


def _packed_commit(shared_dir: Path, ref: str) -> str | None:
    """The commit of `ref` in packed-refs, where each line is a commit, a space and a reference."""
    before_ref = f"{_read(shared_dir / 'packed-refs')}\n".rpartition(f" {ref}\n")[0]
    return before_ref.rpartition("\n")[2] or None


def _repository(root: Path, git_dir: Path) -> Repository:
    shared_dir = real_path(git_dir / _read(git_dir / "commondir"))
    config = _git_config(_read(shared_dir / "config"))
    if shared_dir == git_dir:
        main = root
    elif worktree := config.get("core.worktree"):  # a linked worktree of a submodule
        main = real_path(shared_dir / worktree)
    else:
        # A hidden folder such as `.git` or `.bare` lies in the main worktree. A bare repository stands in for one.
        main = shared_dir.parent if shared_dir.name.startswith(".") else shared_dir
    url = config.get("remote.origin.url")
    return Repository(root, main, shared_dir / "config", _normalized_origin(url, main) if url else None)


def _git_config(text: str) -> dict[str, str]:
    """The first value of each `section.subsection.key`, as git fetches from a remote's first URL."""
    values: dict[str, str] = {}
    section = ""
    for line in text.splitlines():
        if header := re.match(r'\s*\[([\w.-]+)(?:\s+"(.*)")?\]', line):
            section = header[1].lower() + (f".{header[2]}" if header[2] else "")
        elif setting := re.match(r'\s*([\w-]+)\s*=((?:"[^"]*"|[^"#;])*)', line):
            value = setting[2].strip().replace('"', "").replace("\\\\", "\\")
            values.setdefault(f"{section}.{setting[1].lower()}", value)
    return values


def _normalized_origin(url: str, main_worktree: Path) -> str:
    """`host/path` for a remote, or the absolute path of a repository on this machine."""
    url = url.removeprefix("file://")
    # Ports are dropped because one server has different ones for SSH and HTTPS.
    remote = re.match(r"[\w+.-]+://(?:.*@)?(\[.*\]|[^:/]*)(?::\d*)?([^?]*)", url)
    # The scp spelling. Its host needs two characters, since `C:` is a Windows drive.
    remote = remote or re.match(r"(?:[^/]*@)?([^:/]{2,}):(.*)", url)
    if remote:
        return _without_git_suffix(f"{remote[1]}/{remote[2].strip('/')}".lower())
    return _without_git_suffix(str(real_path(main_worktree / url)))


def _without_git_suffix(location: str) -> str:
    return location.removesuffix(".git").rstrip("/\\")


def _root_commits(project: Project) -> list[str] | None:
    return _commits(project, "--max-parents=0", "--reverse")


def _commits(project: Project, *options: str) -> list[str] | None:
    """The commits of every branch that `options` select. None when git cannot tell."""
    git_dir = _git_dir(project.root)
    if git_dir is None:
        return None
    import subprocess  # Slow to import, and most hook runs never get here.

    command = ["git", f"--git-dir={git_dir}", "rev-list", "--all", *options]
    try:
        # Our own stdin carries the MCP protocol, so git must not inherit it.
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_GIT_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError) as error:
        log("debug", "git_history_unreadable", path=project.path, error=error)
        return None
    return result.stdout.decode().split()


def _renewed_claim(project: Project, claims: Sequence[Claim]) -> Claim | None:
    """The claim on this path, brought up to date, unless another repository has moved in."""
    held = next((claim for claim in claims if claim.path == project.path), None)
    if held is None or (project.origin and project.origin == held.origin):
        return held
    roots = _root_commits(project)
    if roots is None:
        return held if held.root_commit else held._replace(origin=project.origin)
    if held.root_commit and not _has_commit_in_history(project, roots, held.root_commit):
        return None
    return Claim(held.namespace, project.path, project.origin, roots[0] if roots else None)


def _has_commit_in_history(project: Project, roots: Sequence[str], commit: str) -> bool:
    # The old root commit may have been amended, or have gained parents when a shallow clone was deepened.
    return commit in roots or commit in (_commits(project, "--reflog") or ())


def _clone_claim(project: Project, claims: Sequence[Claim]) -> Claim | None:
    """The claim of a repository with the same origin, or of one that was cloned from or to this one."""
    elsewhere = [claim for claim in claims if claim.path != project.path]
    ours = {project.origin} - {None}
    # If another repository held this path, the clones that point here are clones of that one.
    if len(elsewhere) == len(claims):
        ours.add(_without_git_suffix(project.path))
    for claim in elsewhere:
        if ours & {claim.origin, _without_git_suffix(claim.path)}:
            return Claim(claim.namespace, project.path, project.origin, claim.root_commit)
    return None


def _new_claim(project: Project, claims: Sequence[Claim]) -> Claim:
    commit = root_commit(project)
    # Repositories made from one template share a root commit, so another origin rules a namespace out.
    foreign = {claim.namespace for claim in claims if project.origin and claim.origin}
    for claim in claims:
        if claim.namespace not in foreign and _has_moved_from(claim, project, commit):
            return Claim(claim.namespace, project.path, project.origin, commit)
    return Claim(_unused_namespace(project, commit, claims), project.path, project.origin, commit)


def _has_moved_from(claim: Claim, project: Project, commit: str | None) -> bool:
    if claim.root_commit or claim.origin:
        return commit is not None and claim.root_commit == commit
    # A folder without history is known only by its name, and by being gone from where it was.
    return Path(claim.path).name == project.name and not os.access(claim.path, os.F_OK)


def _unused_namespace(project: Project, commit: str | None, claims: Sequence[Claim]) -> str:
    # The suffix comes from the repository's identity, so that it gets the same one if its claim is lost.
    identity = os.fsencode(project.origin or commit or project.path)
    taken = {claim.namespace for claim in claims}
    name, checksum = project.name, 0
    while name in taken:
        checksum = zlib.crc32(identity, checksum)
        name = f"{project.name}-{checksum >> 8:06x}"
    return name

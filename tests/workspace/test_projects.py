import os
import shutil
import subprocess

import pytest

from memwell.workspace.projects import Claim, Project, ProjectEntry, claim_for, find_project, root_commit

ORIGIN = "https://example.com/acme/web.git"
OTHER_ORIGIN = "https://example.com/blog/web.git"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / ".gitconfig").write_text(
        '[user]\nname = Ana\nemail = ana@example.com\n[protocol "file"]\nallow = always\n'
    )
    return tmp_path


@pytest.fixture
def namespace(home):
    """Opens a folder as a store would, which keeps one claim for each path."""
    claims = {}

    def of(folder, entries=()):
        project = find_project(folder, home, entries)
        claim = claims[project.path] = claim_for(project, list(claims.values()))
        assert claim.path == project.path
        assert claim_for(project, list(claims.values())) == claim
        return claim.namespace

    return of


def git(folder, *arguments):
    result = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return result.stdout.strip()


def commit(folder, message):
    git(folder, "commit", "--allow-empty", "-m", message)


def repository(folder, origin=None, first_commit=True):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    if first_commit:
        commit(folder, f"Start {folder}" if first_commit is True else first_commit)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def clone(source, target, origin=None, *options):
    git(source, "clone", *options, source.as_uri(), target)
    if origin:
        git(target, "remote", "set-url", "origin", origin)
    return target


def with_config(folder):
    (folder / ".mcp-memory").mkdir(parents=True)
    (folder / ".mcp-memory/config.json").write_text("{}")
    return folder


def test_a_repository_is_found_from_a_subfolder_without_git(home, monkeypatch):
    web = repository(home / "web", ORIGIN)
    monkeypatch.setenv("PATH", "")
    assert find_project(web / "src/api", home) == Project(web, "web", None, str(web), "example.com/acme/web")


def test_a_worktree_has_its_own_root_and_the_identity_of_the_main_one(home):
    web = repository(home / "web", ORIGIN)
    git(web, "worktree", "add", home / "fix")
    assert find_project(home / "fix", home) == find_project(web, home)._replace(root=home / "fix")


@pytest.mark.parametrize("bare", ["web.git", "web/.bare"])
def test_worktrees_of_a_bare_repository_share_its_name(home, namespace, bare):
    clone(repository(home / "source"), home / bare, ORIGIN, "--bare")
    for name in ("one", "two"):
        git(home / bare, "worktree", "add", home / name)
        assert namespace(home / name) == "web"


def test_a_submodule_is_a_project_of_its_own(home):
    web = repository(home / "web", ORIGIN)
    git(web, "submodule", "add", repository(home / "library"), "ui")
    git(web / "ui", "worktree", "add", home / "ui-fix")
    expected = Project(web / "ui", "ui", None, str(web / "ui"), str(home / "library"))
    assert find_project(web / "ui", home) == expected
    assert find_project(home / "ui-fix", home) == expected._replace(root=home / "ui-fix")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/acme/web",
        "https://ana:made-up@Example.com:8443/Acme/web.git/",
        "https://ana:m@de/u#p@example.com/acme/web.git?token=made-up",
        "git@example.com:acme/web.git",
        "example.com:/acme/web",
        "ssh://git@example.com:2222/acme/web.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_origin(home, url):
    web = repository(home / "web", url, first_commit=None)
    assert find_project(web, home).origin == "example.com/acme/web"


def test_the_home_folder_is_no_project(home):
    with_config(repository(home))
    assert find_project(home, home) is None
    assert find_project(home / "Downloads", home) is None
    assert find_project(home.parents[-1], home) is None


def test_a_stray_git_entry_is_no_repository(home):
    (home / "empty/.git").mkdir(parents=True)
    (home / "stale").mkdir()
    (home / "stale/.git").write_text("gitdir: ../gone")
    assert find_project(home / "empty", home).is_unmarked
    assert find_project(home / "stale", home).is_unmarked


def test_a_folder_with_a_config_is_a_project(home):
    notes = with_config(home / "notes")
    assert find_project(notes / "drafts", home) == Project(notes, "notes", None, str(notes), None)


def test_the_first_entry_that_contains_the_folder_wins(home, namespace):
    web = repository(home / "code/web")
    assert namespace(web) == "web"
    entries = [ProjectEntry(home / "code/we", "no"), ProjectEntry(web, "shop"), ProjectEntry(home, "all")]
    git(web, "worktree", "add", home / "fix")
    assert namespace(web / "src", entries) == namespace(home / "fix", entries) == "shop"
    assert namespace(home / "code", entries) == "all"


def test_a_listed_subfolder_is_apart_from_its_repository(home, namespace):
    web = repository(home / "web", ORIGIN)
    entries = [ProjectEntry(web / "billing", None)]
    assert [namespace(web, entries), namespace(web / "billing/src", entries)] == ["web", "billing"]


def test_the_root_commit_needs_git_and_a_commit(home, monkeypatch):
    web = repository(home / "web", first_commit=None)
    project = find_project(web, home)
    assert root_commit(project) is None
    commit(web, "First")
    first = git(web, "rev-parse", "HEAD")
    commit(web, "Second")
    assert root_commit(project) == first
    monkeypatch.setenv("PATH", "")
    assert root_commit(project) is None


def test_git_is_not_asked_when_path_or_origin_settle_it(home):
    project = find_project(repository(home / "web", ORIGIN), home)
    known = Claim("shop", project.path, project.origin, "a commit that git would deny")
    assert claim_for(project, [known]) == known
    assert claim_for(project, [known._replace(path=str(home / "clone"))]) == known


def test_clones_share_a_namespace(home, namespace):
    web = repository(home / "web", ORIGIN)
    remote = clone(web, home / "remote", "git@example.com:acme/web")
    local = clone(web, home / "local")
    assert [namespace(web), namespace(remote), namespace(local)] == ["web"] * 3


def test_a_local_clone_may_be_seen_before_its_source(home, namespace):
    web = repository(home / "web", ORIGIN)
    assert [namespace(clone(web, home / "copy")), namespace(web)] == ["copy"] * 2


@pytest.mark.parametrize("origin", [None, ORIGIN])
def test_a_namespace_survives_a_move(home, namespace, origin):
    web = repository(home / "web", origin)
    assert namespace(web) == "web"
    assert namespace(web.rename(home / "site")) == "web"


def test_a_folder_without_history_survives_a_move_but_does_not_share_with_a_namesake(home, namespace):
    assert namespace(with_config(home / "old/notes")) == "notes"
    assert namespace(with_config(home / "other/notes")).startswith("notes-")
    assert namespace((home / "old").rename(home / "new") / "notes") == "notes"


def test_a_namespace_survives_a_first_commit_a_first_remote_and_renames(home, namespace):
    web = repository(home / "web", first_commit=None)
    assert namespace(web) == "web"
    for change in (
        "commit --allow-empty -m First",
        "commit --allow-empty --amend -m Reworded",
        "checkout --orphan pages",
        "commit --allow-empty -m Pages",
        f"remote add origin {ORIGIN}",
        "remote set-url origin https://example.com/acme/site.git",
        "remote rename origin upstream",
    ):
        git(web, *change.split())
        assert namespace(web) == "web", change


def test_a_shallow_clone_seen_first_does_not_confuse_a_later_rename(home, namespace):
    web = repository(home / "web", ORIGIN)
    commit(web, "Second")
    assert namespace(clone(web, home / "shallow", ORIGIN, "--depth=1")) == namespace(web) == "shallow"
    git(web, "remote", "set-url", "origin", OTHER_ORIGIN)
    assert namespace(web) == "shallow"


def test_a_namespace_survives_the_loss_of_git(home, namespace, monkeypatch):
    web = repository(home / "web")
    assert namespace(web) == "web"
    monkeypatch.setenv("PATH", "")
    assert namespace(web) == "web"


@pytest.mark.parametrize("origins", [(None, None), (ORIGIN, None), (ORIGIN, OTHER_ORIGIN)])
def test_an_unrelated_repository_with_the_same_name_gets_a_suffix(home, namespace, origins):
    acme, blog = repository(home / "acme/web", origins[0]), repository(home / "blog/web", origins[1])
    assert namespace(acme) == "web"
    assert namespace(blog).startswith("web-")
    assert namespace(acme) == "web"


@pytest.mark.parametrize("first_commit", [None, "Another history"])
@pytest.mark.parametrize("origins", [(None, None), (ORIGIN, OTHER_ORIGIN)])
def test_an_unrelated_repository_at_the_same_path_starts_afresh(home, namespace, origins, first_commit):
    web = repository(home / "web", origins[0])
    assert namespace(web) == namespace(clone(web, home / "copy")) == "web"
    shutil.rmtree(web)
    assert namespace(repository(web, origins[1], first_commit)).startswith("web-")


def test_repositories_from_one_template_stay_apart(home, namespace):
    draft = repository(home / "draft")
    assert namespace(draft) == "draft"
    shop = draft.rename(home / "shop")
    git(shop, "remote", "add", "origin", ORIGIN)
    assert namespace(shop) == "draft"
    assert namespace(clone(shop, home / "blog", OTHER_ORIGIN)) == "blog"

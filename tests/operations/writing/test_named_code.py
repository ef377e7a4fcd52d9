"""A note counts as changed when the code that it names has changed."""

import pytest

from memwell.workspace import code
from tests.support.agent import git, repository, write

# In each file, KEPT is in the code that the note names, and OTHER is outside it.
CASES = {
    "pay.py": (
        "Never call charge_card twice for one order.",
        'def log():\n    return OTHER\n\n@retry\ndef charge_card(\n    order,\n):\n    sql = """\nSELECT (\n"""\n\n'
        "    return KEPT\n\nx = charge_card(OTHER)\n",
    ),
    "decorated.py": ("The function settle must be idempotent.", "@retry(KEPT)\nasync def settle(): ...\nx = OTHER\n"),
    "cart.py": (
        "Cart.total leaves out the tax.",
        "class Cart:\n    def add(self):\n        OTHER\n    def total(self):\n        KEPT\n"
        "class Bill:\n    def total(self):\n        OTHER\n",
    ),
    "limits.py": (
        "LIMITS are in euros.",
        "LIMITS: dict[str, int] = {\n    'a': KEPT,\n}\nRATE = LIMITS['a'] * OTHER\n",
    ),
    "env.py": ("STRIPE_KEY has to be set.", "import OTHER\nkey = os.environ.get('STRIPE_KEY', KEPT)\n"),
    "pay.ts": (
        "chargeCard() rounds down.",
        "export const chargeCard = async (a: A) => {\n  log('}');\n  return KEPT;\n};\nchargeCard(OTHER);\n",
    ),
    "cart.js": (
        "The method total rounds down.",
        "class Cart {\n  total() {\n    return KEPT;\n  }\n  add() {\n    total(OTHER);\n    return OTHER;\n  }\n}\n",
    ),
    "pay.go": (
        "Charge needs a deadline.",
        "func (s *Server) Charge(c Ctx) (int, error) {\n\treturn KEPT\n}\n\nfunc main() {\n\ts.Charge(OTHER)\n}\n",
    ),
    "pay.rs": (
        "Ledger::post can panic.",
        "impl<'a> Ledger<'a> {\n    pub fn post<T>(&'a self, t: T)\n    where\n        T: Ord,\n    {\n        KEPT\n"
        "    }\n    fn other() { OTHER }\n}\n",
    ),
    "Pay.java": (
        "chargeCard is not thread-safe.",
        "class Pay {\n  public List<A> chargeCard(int a) throws E {\n    return KEPT;\n  }\n"
        "  void b() { chargeCard(OTHER); }\n}\n",
    ),
    "pay.c": ("free_list leaks.", "static int\nfree_list(int *a)\n{\nreturn KEPT;\n}\nint b = free_list(OTHER);\n"),
    "Pay.cs": ("MaxTries is low.", "class P\n{\n    private const int MaxTries = KEPT;\n    int b = OTHER;\n}\n"),
    "pay.rb": ("Pay#refund! logs.", "class Pay\n  def refund!\n    KEPT\n  end\n  def b\n    OTHER\n  end\nend\n"),
    "ship.sh": ("upload_all needs a VPN.", "upload_all() {\n  echo ${#a} KEPT\n}\nupload_all OTHER\n"),
    "ci.yaml": ("Keep replicas odd.", "web:\n  replicas:\n  - KEPT\n  image: OTHER\n"),
    "package.json": ("react is pinned.", '{\n  "dependencies": {\n    "vue": "OTHER",\n    "react": "KEPT"\n  }\n}\n'),
    "app.toml": ("tool.ruff is strict.", "[tool.ruff]\nline = KEPT\n\n[tool.mypy]\nline = OTHER\n"),
    "db.sql": ("order_items is huge.", "CREATE TABLE IF NOT EXISTS order_items (\n  KEPT INT\n);\nSELECT OTHER;\n"),
    "Makefile": ("Run `deploy` from main.", "deploy: build\n\techo KEPT\n\ntest:\n\techo OTHER\n"),
}


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
    return folder


def test_only_the_named_code_counts(project, memory, remember):
    statuses = {}
    for name, (note, text) in CASES.items():
        write(project / name, text)
        id = remember(note, files=[name])
        edits = [text.replace("OTHER", "NEW"), f"\n{text}".replace("\n", "\r\n"), text.replace("KEPT", "NEW"), ""]
        statuses[name] = []
        for edited in edits:
            (project / name).write_bytes(edited.encode())
            statuses[name].append(memory.get(id)["code_status"])
    assert statuses == {name: ["unchanged", "unchanged", "changed", "changed"] for name in CASES}


def test_a_comment_in_a_long_file_changes_only_a_note_on_the_whole_file(project, memory, remember):
    text = "".join(f"def step_{number}():\n    return {number}\n" for number in range(1_000))
    write(project / "api" / "steps.py", text)
    notes = [remember(f"{words}; see api/steps.py.") for words in ("step_7 is slow", "step_999 ends it", "Generated")]
    write(project / "api" / "steps.py", f"{text}    # Unlike step_7()\n# The end\n")
    assert [memory.get(id)["code_status"] for id in notes] == ["unchanged", "unchanged", "changed"]
    git(project, "add", ".")
    git(project, "commit", "-m", "Add steps")
    git(project, "mv", "api/steps.py", "steps.py")
    write(project / "steps.py", text.replace("return 999", "return 0"))
    assert [memory.get(id)["code_status"] for id in notes] == ["unchanged", "changed", "changed"]


def test_in_a_tied_folder_only_the_file_with_the_named_code_counts(project, memory, remember):
    id = remember("LIMIT is in euros.", files=["api"])
    write(project / "api" / "orders.py", "RETRIES = 4\n")
    assert memory.get(id)["code_status"] == "unchanged"
    write(project / "api" / "refunds.py", "LIMIT = 900\n")
    assert (memory.get(id)["code_status"], memory.get(id)["code_files"]) == ("changed", ["api/refunds.py"])


def test_a_stamp_of_the_whole_file_is_still_compared_and_followed(project, memory, remember, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(code, "_file_stamp", lambda file, names: "4135ef01-12")
        id = remember("LIMIT is in euros.", files=["api/refunds.py"])
    git(project, "mv", "api/refunds.py", "refunds.py")
    assert memory.get(id)["code_status"] == "unchanged"
    write(project / "refunds.py", "LIMIT = 500\nRATE = 2\n")
    assert memory.get(id)["code_status"] == "changed"


def test_a_search_by_a_file_s_new_name_finds_its_note(project, memory, remember):
    id = remember("Money is counted in cents.", files=["api/refunds.py"])
    remember("Returns are free in the first week.")
    git(project, "mv", "api/refunds.py", "api/returns.py")
    best = memory.search("api/returns.py")["results"][0]
    assert (best["id"], best["code_status"], best["code_files"]) == (id, "unchanged", ["api/returns.py"])

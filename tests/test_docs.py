from memwell.operations import OPERATIONS
from memwell.settings.options import CONFIG_KEYS, VARIABLES
from tests.support.tool_reference import PAGE, page


def test_the_tool_reference_is_up_to_date():
    written = PAGE.read_text(encoding="utf-8")
    assert written == page(), "run `make docs`"
    assert [name for name in OPERATIONS if f"### {name}\n" not in written] == []


def test_every_setting_is_documented():
    written = PAGE.with_name("settings.md").read_text(encoding="utf-8")
    assert [option.name for option in (*VARIABLES, *CONFIG_KEYS) if f"| `{option.name}` |" not in written] == []

from memwell.http.endpoints import ENDPOINTS
from memwell.http.replies import STATUSES
from memwell.operations import OPERATIONS
from memwell.settings.options import CONFIG_KEYS, HTTP_VARIABLES, VARIABLES
from tests.support.tool_reference import PAGE, VECTOR_PAGE, page, vector_page


def test_the_tool_reference_is_up_to_date():
    written = PAGE.read_text(encoding="utf-8")
    assert written == page(), "run `make docs`"
    assert VECTOR_PAGE.read_text(encoding="utf-8") == vector_page(), "run `make docs`"
    assert [name for name in OPERATIONS if f"### {name}\n" not in written] == []


def test_every_setting_is_documented():
    written = PAGE.with_name("settings.md").read_text(encoding="utf-8")
    options = (*VARIABLES, *HTTP_VARIABLES, *CONFIG_KEYS)
    assert [option.name for option in options if f"| `{option.name}` |" not in written] == []


def test_every_endpoint_and_error_code_is_documented():
    written = PAGE.with_name("http.md").read_text(encoding="utf-8")
    names = [*(f"{endpoint.method} {endpoint.path}" for endpoint in ENDPOINTS), *STATUSES]
    assert [name for name in names if f"`{name}`" not in written] == []

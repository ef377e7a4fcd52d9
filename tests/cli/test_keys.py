import re

import pytest

CREATE = ("keys", "create", "--principal", "ana", "--namespaces")


def test_a_token_is_shown_once_and_never_stored(cli, db_path):
    key = cli(*CREATE, "shop, blog,shop", "--expires", "2999-01-01", "--json").json
    token = key.pop("token")
    assert re.fullmatch(r"mcpm_[\w-]{43}", token)
    assert (key["namespaces"], key["max_access_level"]) == (["shop", "blog"], "internal")
    assert key["expires_at"] == "2999-01-01T23:59:59.999Z"
    assert cli("keys", "list", "--json").json == {"keys": [key]}
    assert "shop,blog" in cli("keys", "list").out
    assert token.encode() not in db_path.read_bytes()
    assert re.search(r"mcpm_[\w-]{43}", cli(*CREATE, "shop").out)


def test_the_list_shows_which_keys_are_read_only(cli):
    cli(*CREATE, "shop")
    cli(*CREATE, "blog", "--read-only")
    keys = cli("keys", "list", "--json").json["keys"]
    assert {key["namespaces"][0]: key["read_only"] for key in keys} == {"shop": False, "blog": True}
    assert re.search(r"blog.*yes\n", cli("keys", "list").out)


def test_a_key_is_revoked_once(cli):
    id = cli(*CREATE, "shop", "--json").json["id"]
    assert cli("keys", "revoke", id[:3]).failed_with("No single key")
    revoked = cli("keys", "revoke", id[:8])
    assert revoked.code == 0
    assert "No key is left" in revoked.err
    assert cli("keys", "list", "--json").json["keys"][0]["revoked_at"]
    assert cli("keys", "revoke", id).failed_with("revoked already")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" , "], "at least one namespace"),
        (["caf\udce9"], "UTF-8"),
        (["a\nb"], "control characters"),
        (["shop", "--expires", "soon"], "--expires"),
        (["shop", "--expires", "2001-01-01"], "passed already"),
        (["shop", "--max-access-level", "top"], "top"),
    ],
)
def test_bad_input_makes_no_key(cli, arguments, cause):
    assert cli(*CREATE, *arguments).failed_with(cause)
    assert cli("keys", "list", "--json").json == {"keys": []}

"""Every secret here is made up, and assembled at run time so that scanners see no literal token."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.trust.redaction import SecretSpan, find_secrets, scrub, scrub_all
from tests.trust.secret_samples import LOOK_ALIKES, forms


def noise(length, alphabet="q7Zk2Lw9Rb4T"):
    return (alphabet * length)[:length]


def pem(edge):
    return f"-----{edge} RSA PRIVATE " + "KEY-----"


GITHUB = "ghp_" + noise(36)
JWT = ".".join(["eyJ" + noise(17), "eyJ" + noise(30), noise(43)])
TOKENS = [
    ("jwt", JWT),
    ("openai_key", "sk-" + noise(48)),
    ("openai_key", "sk-proj-" + noise(20) + "_-" + noise(60)),
    ("anthropic_key", "sk-ant-" + "api03-" + noise(90)),
    ("openrouter_key", "sk-or-v1-" + noise(64, "3fa9")),
    ("github_token", GITHUB),
    ("github_token", "github_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab_token", "glpat-" + noise(20)),
    ("aws_access_key", "AKIA" + noise(16).upper()),
    ("slack_token", "xoxb-" + "1234567890-" + noise(24)),
    ("slack_token", "xapp-" + "1-" + noise(40)),
    ("google_api_key", "AIza" + noise(35)),
    ("google_oauth_secret", "GOCSPX-" + noise(28)),
    ("google_oauth_token", "ya29." + noise(80)),
    ("stripe_key", "sk_live_" + noise(24)),
    ("stripe_key", "whsec_" + noise(32)),
    ("sendgrid_key", "SG." + noise(22) + "." + noise(43)),
    ("npm_token", "npm_" + noise(36)),
    ("pypi_token", "pypi-AgE" + noise(70)),
    ("huggingface_token", "hf_" + noise(34)),
    ("groq_key", "gsk_" + noise(52)),
    ("docker_token", "dckr_pat_" + noise(27)),
    ("digitalocean_token", "dop_v1_" + noise(64, "3fa9")),
    ("shopify_token", "shpat_" + noise(32, "3fa9")),
    ("linear_key", "lin_api_" + noise(40)),
    ("vault_token", "hvs." + noise(24)),
    ("telegram_token", "123456789:" + "AA" + noise(33)),
    ("databricks_token", "dapi" + noise(32, "3fa9")),
    ("terraform_token", noise(14) + ".atlasv1." + noise(60)),
    ("api_token", "sbp_" + noise(40, "3fa9")),
    ("age_key", "AGE-SECRET-KEY-" + "1" + noise(58).upper()),
    ("private_key", f"{pem('BEGIN')}\n{noise(64)}\n{noise(6)}==\n{pem('END')}"),
    ("private_key", rf"{pem('BEGIN')}\n{noise(64)}\n{pem('END')}"),
    ("private_key", f"{pem('BEGIN')}\n{noise(64)}\n{noise(64)}"),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_known_token_is_replaced_wherever_it_stands(kind, token):
    for text in "Use {}. Then deploy.", "密钥是{}。", r'"log": "one\n{}"', "API_KEY={}":
        assert scrub(text.format(token)) == (text.format(f"[REDACTED:{kind}]"), [kind])


@pytest.mark.parametrize(
    ("kind", "text", "secret"),
    [
        ("url_password", "postgres://app:@@@db.internal:5432/app", "swordfish"),
        ("url_password", "redis://:@@@cache", "p@ss#w0rd"),
        ("url_password", "smtp://ana@example.com:@@@mail.example.com", noise(12)),
        ("bearer_token", "Send Authorization: Bearer @@.", noise(32)),
        ("jwt", "Authorization: Bearer @@", JWT),
        ("basic_auth", "Authorization: Basic @@", noise(22) + "=="),
        ("slack_webhook", "https://hooks.slack.com/services/@@", "T01/B02/" + noise(24)),
        ("secret_assignment", "export DEPLOY_TOKEN=@@ && make", noise(20)),
        ("secret_assignment", "DB_PASSWORD=@@", "swordfish"),
        ("secret_assignment", "JWT_SECRET=@@", "keyboardcatnaps"),
        ("secret_assignment", "aws_secret_access_key = @@", noise(13) + "/" + noise(26)),
        ("secret_assignment", "The staging password: @@.", "hunter2"),
        ("secret_assignment", "password=@@", "hunter2" * 2),
        ("secret_assignment", "**Password:** `@@`", "Tr0ub4dor&3"),
        ("secret_assignment", "password: @@", "correct-horse-42"),
        ("secret_assignment", "API key: @@，请保密", noise(32, "3fa9")),
        ("secret_assignment", '{"clientSecret": "@@", "id": 1}', noise(24)),
        ("secret_assignment", r"{\"api_key\":\"@@\"}", noise(24)),
        ("secret_assignment", "config['password'] = '@@'", "swordfish"),
        ("secret_assignment", 'password: str = "@@"', r"sword\"fish"),
        ("secret_assignment", 'passphrase = "@@"', "correct horse battery staple"),
        ("secret_assignment", "/feed?access_token=@@&page=2", noise(20)),
        ("secret_assignment", "Server=db;Pwd=@@;Database=app", noise(10)),
        ("secret_assignment", "deploy --token @@ --force", noise(20)),
    ],
)
def test_only_the_secret_is_replaced(kind, text, secret):
    scrubbed = text.replace("@@", f"[REDACTED:{kind}]", 1)
    assert scrub(text.replace("@@", secret, 1)) == (scrubbed, [kind])
    assert scrub(scrubbed) == (scrubbed, [])


@pytest.mark.parametrize(
    "text",
    [
        "the password is rotated monthly",
        "Password: rotated monthly",
        "Password: 12-character minimum",
        "password: argon2id",
        "Password: 1Password, in the team vault",
        "Refresh token: 30days, access token: 15minutes",
        "token: 2026-03-04T09:30:00Z",
        "secret: OPS-2291",
        "Bearer tokens expire",
        "Bearer authentication/authorization",
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        "token = get_token()",
        "token = oauth2_token",
        "token = tokens2[0]",
        "password: string",
        "password: Optional[str] = None",
        "secret: Uint8Array",
        "private_key: Ed25519PrivateKey",
        "connect(password=db_password)",
        "if password == other1234:",
        "SECRET_KEY=settings.SECRET_KEY",
        "apiKey: process.env.S3_API_KEY,",
        "DB_PASSWORD=${DB_PASSWORD}",
        "DB_PASSWORD=$PGPASS",
        "DB_PASSWORD=$(pass show db)",
        "DB_PASSWORD=changeme",
        "DB_PASSWORD=********",
        "DB_PASSWORD=\nDB_HOST=db1.internal",
        "API_KEY=<your-key>",
        "API_KEY=your-api-key-here",
        "API_KEY=op://team/stripe/key2",
        'token: "${{ secrets.GITHUB_TOKEN }}"',
        'password = "DB_PASSWORD"',
        '{"password": "Must be 8 characters"}',
        '{"password": "required"}',
        '{"password": "请输入您的密码"}',
        'ACCESS_TOKEN = "X-Custom-Access-Token"',
        'token = "left_parenthesis"',
        "max_tokens=4096",
        "next_page_token=" + noise(20),
        "PWD=/home/ana/app2",
        "private_key: certs/server2.pem",
        "secret: k8s-registry-credentials",
        "postgres://user:password@localhost/app",
        "postgres://postgres:postgres@localhost/app",
        "postgres://app:${DB_PASSWORD}@db/app",
        "http://localhost:3000?email=ana@example.com",
        "docker://app:latest@sha256:3fa9",
        "ghp_" + "x" * 36,
        "task-" + noise(40),
        "sk-learn-pipeline-with-a-long-name",
        "commit " + noise(40, "3fa9"),
        f"The file starts with {pem('BEGIN')} and ends with {pem('END')}.",
    ],
)
def test_placeholders_code_and_prose_are_left_alone(text):
    assert scrub(text) == (text, [])


def test_secrets_as_people_paste_them_are_replaced_and_nothing_else():
    for form, secret in forms():
        scrubbed, _ = scrub(form.replace("§", secret))
        assert re.sub(r"\[REDACTED:\w+\]", "§", scrubbed) == form, secret
        assert scrub(scrubbed) == (scrubbed, [])


def test_what_only_looks_like_a_secret_stays():
    assert [text for text in LOOK_ALIKES if find_secrets(text)] == []


def test_a_secret_inside_a_harmless_value_is_found():
    assert scrub('auth="user=ana password=hunter22"')[0] == 'auth="user=ana password=[REDACTED:secret_assignment]"'


def test_findings_come_in_order():
    assert find_secrets(f"pwd={noise(8)} {GITHUB}") == [
        SecretSpan("secret_assignment", 4, 12),
        SecretSpan("github_token", 13, 53),
    ]


def test_metadata_is_scrubbed_at_any_depth_and_entries_count_as_assignments():
    metadata = {
        "db": {"password": "hunter2" * 2, "port": 5432, "token": "${TOKEN}"},
        "api_key": [GITHUB],
        GITHUB: None,
    }
    assert scrub_all(metadata) == (
        {
            "db": {"password": "[REDACTED:secret_assignment]", "port": 5432, "token": "${TOKEN}"},
            "api_key": ["[REDACTED:github_token]"],
            "[REDACTED:github_token]": None,
        },
        ["secret_assignment", "github_token", "github_token"],
    )
    assert metadata["api_key"] == [GITHUB]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(
        st.sampled_from([GITHUB, JWT, noise(14), "password", "TOKEN=", "Bearer ", "a://b:", *"=:@\"' \n"]),
        min_size=4,
    ).map("".join)
)
def test_scrubbing_twice_changes_nothing_more(text):
    scrubbed, _ = scrub(text)
    assert scrub(scrubbed) == (scrubbed, [])


def test_the_shortest_vendor_token_is_found_between_spaces():
    token = "xoxb-" + "1a2B3c4D5e"
    assert scrub(f"see {token} there") == ("see [REDACTED:slack_token] there", ["slack_token"])

"""Secrets that are known by their shape: private keys and vendors' tokens."""

from collections.abc import Iterator

from memwell.trust.secrets import SecretSpan, regex
from memwell.trust.secrets.values import is_generated

# Kind, cue and pattern. A pattern is only compiled and run on text that holds its cue.
_TOKENS = (
    ("jwt", "eyJ", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    ("anthropic_key", "sk-ant-", r"sk-ant-[\w-]{20,}+"),
    ("openrouter_key", "sk-or-", r"sk-or-v1-[a-f\d]{32,}+"),
    ("openai_key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}+|[A-Za-z\d]{20}[\w-]*+)"),
    ("github_token", "gh", r"gh[pousr]_[A-Za-z\d]{30,}+"),
    ("github_token", "github_pat_", r"github_pat_\w{40,}+"),
    ("gitlab_token", "glpat-", r"glpat-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    ("aws_access_key", "IA", r"A[KS]IA[A-Z\d]{16}"),
    ("slack_token", "xox", r"xox[abeoprs]-\d[A-Za-z\d-]{9,}+"),
    ("slack_token", "xapp-", r"xapp-\d-[A-Za-z\d-]{20,}+"),
    ("slack_webhook", "hooks.slack.com", r"(?<=hooks\.slack\.com/services/)T\w++/B\w++/\w{20,}+"),
    ("google_api_key", "AIza", r"AIza[\w-]{35}"),
    ("google_oauth_secret", "GOCSPX-", r"GOCSPX-[\w-]{24,}+"),
    ("google_oauth_token", "ya29.", r"ya29\.[\w-]{30,}+"),
    ("stripe_key", "k_", r"[sr]k_(?:live|test)_[A-Za-z\d]{20,}+"),
    ("stripe_key", "whsec_", r"whsec_[A-Za-z\d]{24,}+"),
    ("sendgrid_key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("npm_token", "npm_", r"npm_[A-Za-z\d]{36,}+"),
    ("pypi_token", "pypi-AgE", r"pypi-AgE[\w-]{50,}+"),
    ("huggingface_token", "hf_", r"hf_[A-Za-z\d]{34,}+"),
    ("groq_key", "gsk_", r"gsk_[A-Za-z\d]{48,}+"),
    ("docker_token", "dckr_pat_", r"dckr_pat_[\w-]{27,}+"),
    ("digitalocean_token", "_v1_", r"do[opr]_v1_[a-f\d]{64}"),
    ("shopify_token", "shp", r"shp(?:at|ca|pa|ss)_[a-fA-F\d]{32}"),
    ("linear_key", "lin_api_", r"lin_api_[A-Za-z\d]{40,}+"),
    ("vault_token", "hvs.", r"hvs\.[A-Za-z\d]{12}[\w-]{12,}+"),
    ("age_key", "AGE-SECRET-KEY-", r"AGE-SECRET-KEY-1[A-Z\d]{58}"),
    ("gitlab_token", "gl", r"gl(?:rt|dt|ptt|cbt|oas|soat|ft|imt|agent)-[\w-]{20,}+"),
    ("grafana_token", "gl", r"gl(?:sa|c)_[\w+/]{32,}+=*+"),
    ("vault_token", "hvb.", r"hvb\.[\w-]{24,}+"),
    ("google_oauth_token", "1//0", r"1//0[\w-]{30,}+"),
    ("azure_secret", "Q~", r"[\w.~-]{3}\dQ~[\w.~-]{30,33}[\w~-]"),
    ("terraform_token", ".atlasv1.", r"[A-Za-z\d]{14}\.atlasv1\.[\w-]{40,}+"),
    ("telegram_token", ":AA", r"(?:bot)?\d{8,10}:AA[\w-]{30,}+"),
    ("discord_token", ".", r"[MNO][DTjz][A-Za-z\d]{22,25}\.[\w-]{6}\.[\w-]{27,}+"),
    ("discord_webhook", "/api/webhooks/", r"(?<=/api/webhooks/)\d{15,}+/[\w-]{30,}+"),
    ("twilio_key", "SK", r"SK[a-f\d]{32}"),
    ("mailgun_key", "key-", r"key-[a-f\d]{32}"),
    ("mailchimp_key", "-us", r"[a-f\d]{32}-us\d\d?"),
    ("databricks_token", "dapi", r"dapi[a-f\d]{32}(?:-\d)?"),
    ("atlassian_token", "AT", r"AT(?:ATT|CTT|BB)[\w=-]{28,}+"),
    ("airtable_token", "pat", r"pat[A-Za-z\d]{14}\.[a-f\d]{64}"),
    ("mapbox_token", "sk.eyJ", r"sk\.eyJ[\w-]{20,}+\.[\w-]{16,}+"),
    ("doppler_token", "dp.", r"dp\.(?:pt|st|ct|sa)\.(?:[a-z_]{1,30}\.)?[A-Za-z\d]{36,}+"),
    ("facebook_token", "EAA", r"EAA[A-Za-z\d]{60,400}+(?![+/=])"),
)
# Vendors whose tokens are a prefix and then a random run.
_PREFIXES = (
    r"sk[_-]|secret_|ntn_|sbp_|sb_secret_|sntry[su]_|xai-|pplx-|r8_|nvapi-|tvly-|pcsk_|lsv2_|figd_|PMAK-|NRAK-|nfp_"
    r"|sq0(?:atp|csp)-|rubygems_|pul-|pscale_(?:tkn|pw)_|tskey-|xkeysib-|sq[apu]_|fo1_|fm2_|ops_eyJ|AKCp|HRKU-|re_"
    r"|CCIPAT_|bkua_|rnd_|phx_|npg_|AVNS_|pat-(?:na|eu)1-|sl\.|dt0c01\.|LTAI"
)
_SHORTEST_TAIL = 20
_PREFIXED_TOKEN = rf"(?:{_PREFIXES})(?P<tail>[\w-]{{{_SHORTEST_TAIL},}}+)"
# In JSON and in logs, the letter before a token may be that of an escaped line break.
_TOKEN_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
# Every token is at least this long, and holds its cue and no space, so the rest of a text is not searched.
# Such runs are looked for in a copy that has an x for all but spaces, since plain text is the quickest to find.
_LONG_RUN = "x" * 15 + "x*+"
_CROSSED_OUT = bytes(byte if bytes([byte]).isspace() else ord("x") for byte in range(256))
_SAMPLE_TOKEN = r"(?i)x{8}|[-_]your[-_]"

_KEY_LABEL = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"(?:\s|\\[rn])*+"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_LABEL}(?:"
    # Key material must follow, or a sentence that names both markers would count.
    rf"(?=(?:\r?\n|\\[rn]){_KEY_GAP}[\w+/]|{_KEY_GAP}[\w+/]{{16}})(?:[^-]|-(?!----))*+-----END {_KEY_LABEL}"
    # A key that was cut short ends where its base64 does.
    rf"|(?:{_KEY_GAP}(?:[A-Za-z\d+/=]{{16,}}+|(?:Proc-Type|DEK-Info): [\w,-]++))++)"
)


def private_keys(text: str) -> Iterator[SecretSpan]:
    if "PRIVATE KEY" in text:
        for match in regex(_PRIVATE_KEY).finditer(text):
            yield SecretSpan("private_key", *match.span())


def find(text: str) -> Iterator[SecretSpan]:
    yield from private_keys(text)
    crossed_out = text.encode("ascii", "replace").translate(_CROSSED_OUT).decode()
    runs = [(text[run.start() : run.end()], run.span()) for run in regex(_LONG_RUN).finditer(crossed_out)]
    if not runs:
        return
    joined = " ".join(run for run, _ in runs)
    for kind, cue, pattern in _TOKENS:
        if cue not in joined:
            continue
        token = regex(rf"{_TOKEN_START}{pattern}(?![A-Za-z\d])")
        for run, span in runs:
            if cue in run:
                for match in token.finditer(text, *span):
                    if not regex(_SAMPLE_TOKEN).search(match[0]):
                        yield SecretSpan(kind, *match.span())
    for run, span in runs:
        if len(run) > _SHORTEST_TAIL:
            for match in regex(_TOKEN_START + _PREFIXED_TOKEN).finditer(text, *span):
                if is_generated(match["tail"]) and not regex(_SAMPLE_TOKEN).search(match[0]):
                    yield SecretSpan("api_token", *match.span())

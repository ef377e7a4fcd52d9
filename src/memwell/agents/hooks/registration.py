"""The hook events that Memwell handles, and the matcher that each is registered with."""

from contextlib import suppress

from memwell.settings import SettingsSource

MATCHERS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUse": "mcp__.*__memory_search$",
    "PostToolUseFailure": "Bash|PowerShell",
    "PreCompact": None,
    "Stop": None,
    "SessionEnd": None,
}
PROGRAM = "memwell-hook"


def has_own_hooks(source: SettingsSource) -> bool:
    project = source.start / ".claude"
    for file in (source.claude_folder / "settings.json", project / "settings.json", project / "settings.local.json"):
        with suppress(OSError):
            if PROGRAM.encode() in (text := file.read_bytes()) and b'"hooks"' in text:
                return True
    return False

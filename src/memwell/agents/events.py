"""The hook events that Memwell handles, and the matcher that each is registered with."""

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

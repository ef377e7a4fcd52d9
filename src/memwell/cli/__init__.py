"""The `memwell` command."""


def main() -> None:
    from memwell.mcp.stdio import serve
    from memwell.settings import SettingsSource

    serve(SettingsSource())

"""Settings from flags, the environment and the config file, in that order of precedence.

No other part of Memwell reads the environment.
"""

from memwell.settings.options import CONFIG_KEYS, HTTP_VARIABLES, VARIABLES, HttpSettings, Settings
from memwell.settings.source import SettingsSource

__all__ = ["CONFIG_KEYS", "HTTP_VARIABLES", "VARIABLES", "HttpSettings", "Settings", "SettingsSource"]

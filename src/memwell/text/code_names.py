"""The words of a note that may name something in a source file."""

import re

from memwell.text.terms import STOP_WORDS

_CHARACTERS_READ = 20_000
_MOST = 200
_LONGEST = 80
# A word with a slash is a path, whose parts name nothing inside the file.
_PATH = r"(?<![\w.@~-])[\w.@~-]*+[/\\][\w./\\@~\[\]-]*+"
_NAME = r"(?<![\w$])[A-Za-z_$][\w$]*+(?:(?:[.#-]|::)[A-Za-z_$][\w$]*+)*+"


def names_in(text: str, file_names: frozenset[str]) -> dict[str, bool]:
    """Each name, with whether it is plainly code, as `retry_count` is and `retry` is not. Plain code comes first."""
    text = re.sub(_PATH, " ", text[:_CHARACTERS_READ])
    quoted = set(re.findall(_NAME, " ".join(re.findall(r"`([^`\n]+)`", text))))
    names: dict[str, bool] = {}
    for found in re.finditer(_NAME, text):
        word = found[0]
        is_code = word in quoted or "_" in word or text.startswith("(", found.end())
        is_code = is_code or (word[0].islower() and not word.islower())
        is_word = len(word) >= 3 and word.lower() not in STOP_WORDS
        if (is_code or is_word) and len(word) <= _LONGEST and word not in file_names:
            name = word.replace("::", ".").replace("#", ".")
            names[name] = names.get(name, False) or is_code
    return dict(sorted(names.items(), key=lambda pair: not pair[1])[:_MOST])

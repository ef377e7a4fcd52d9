"""Reading a plain text file."""

from pathlib import Path

from memwell.errors import InvalidInput


def read_text_file(path: Path, max_characters: int) -> str:
    if not path.is_file():
        raise InvalidInput(f"There is no file at {path}. For a folder, run `memwell ingest` on it.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_characters + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from error
    if "\0" in text:
        raise InvalidInput(f"{path} is a binary file, or text that is not UTF-8.")
    if len(text) > max_characters:
        raise InvalidInput(f"{path} is longer than {max_characters:,} characters. Split it into several files.")
    if not text.strip():
        raise InvalidInput(f"{path} holds no text.")
    return text

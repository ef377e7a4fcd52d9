"""Fuzz each parser, guided by coverage (this needs the `fuzz` extra), or check that it takes linear time.

python -m tests.parsers.fuzz [--seconds N] [--linear] [TARGET ...]
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

PACKAGES = ("text", "trust", "vault", "importers")


def fuzz(name, target, seconds, folder):
    """libFuzzer ends the process that it runs in, so each target gets its own."""
    corpus, log, words = folder / name, folder / f"{name}.log", folder / f"{name}.dict"
    corpus.mkdir()
    (corpus / "sample").write_bytes(target.sample.encode())
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()[:60]) for piece in target.pieces)
    words.write_text("".join(f'"{piece}"\n' for piece in escaped))
    options = [f"-max_total_time={seconds}", f"-dict={words}", f"-artifact_prefix={corpus}-", "-max_len=4096"]
    # Its libraries load here, outside the time that is counted.
    target.run(target.sample.encode())

    def run():
        import atheris

        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        atheris.Setup([name, str(corpus), "-timeout=60", *options], target.run)
        atheris.Fuzz()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    done = re.search(r"Done \d+ runs.*", log.read_text(errors="replace"))
    print(f"{name}: {done[0] if done else f'failed, see {log}'}", flush=True)
    return process.exitcode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET")
    parser.add_argument("--seconds", type=int, default=12, help="for each target")
    parser.add_argument("--linear", action="store_true", help="time repetitive inputs of size n and 8n instead")
    options = parser.parse_args()
    if options.linear:
        from tests.parsers.growth import check
        from tests.parsers.targets import TARGETS

        passed = [check(name, TARGETS[name], options.seconds) for name in options.names or TARGETS]
    else:
        import atheris

        with atheris.instrument_imports(include=[f"memwell.{name}" for name in PACKAGES]):
            import memwell.importers.documents.pdf
            import memwell.importers.documents.sheets
            import memwell.importers.documents.slides
            import memwell.importers.documents.tables
            import memwell.importers.documents.word  # noqa: F401 - they would be loaded on use, and so not be traced
            from tests.parsers.targets import TARGETS

        folder = Path(tempfile.mkdtemp(prefix="memwell-fuzz-"))
        passed = [fuzz(name, TARGETS[name], options.seconds, folder) for name in options.names or TARGETS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

"""A cell's value as its number format shows it, by the format codes of ECMA-376, with English separators."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_PIECE = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|(?i:general)|[Ee][+-]0+|.'
_DATE_PIECE = r'(?i)"[^"]*"|\\.|[_*].|\[[^\]]*\]|am/pm|y+|m+|d+|h+|s+|.'
_DIGITS = ("0", "#", "?")
_LONGEST_CODE = 255
_WIDE = Context(prec=2_000, rounding=ROUND_HALF_UP)
_DATE_PARTS = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d", "ddd": "%a", "dddd": "%A"}


def plain(value: float) -> str:
    """Excel shows 15 digits; those after them are the noise of binary fractions."""
    return f"{value:.15g}"


def number(value: float, code: str) -> str:
    if len(code) > _LONGEST_CODE or not (exact := Decimal(plain(value))).is_finite():
        return plain(value)
    pieces, sign = _section(code, exact)
    exact = _WIDE.multiply(abs(exact), 100 ** pieces.count("%"))
    places = [at for at, piece in enumerate(pieces) if piece in _DIGITS]
    if not places:
        shown = (plain(float(exact)) if piece.lower() in ("general", "@") else _literal(piece) for piece in pieces)
        return (sign + "".join(shown)).strip()
    end = places[-1] + 1
    while pieces[end : end + 1] == [","]:
        exact, end = exact / 1000, end + 1
    before, after = ("".join(map(_literal, part)) for part in (pieces[: places[0]], pieces[end:]))
    body = pieces[places[0] : places[-1] + 1]
    if before.endswith("."):
        before, body = before[:-1], [".", *body]
    if exponent := re.match(r"[Ee][+-]0+", after):
        digits, after = f"{float(exact):.{_decimals(body)}E}", after[exponent.end() :]
    else:
        digits = _fraction(exact) if "/" in body and "?" in body else _filled(body, exact)
    return f"{sign}{before}{digits}{after}".strip()


def _section(code: str, value: Decimal) -> tuple[list[str], str]:
    """The part of the code that applies, and the sign that it does not show by itself."""
    sections: list[list[str]] = [[]]
    for piece in re.findall(_PIECE, code):
        if piece == ";":
            sections.append([])
        else:
            sections[-1].append(piece)
    sign = "-" if value < 0 else ""
    if re.search(r"\[[<>=]", code):
        return next((one for one in sections if _meets("".join(one), value)), ["General"]), sign
    if value < 0 and len(sections) > 1:
        # Red alone would be lost in text.
        shows_sign = any(mark in "".join(map(_literal, sections[1])) for mark in "-(−▲△CD")
        return sections[1], "" if shows_sign or not sections[1] else sign
    return sections[2] if value == 0 and len(sections) > 2 else sections[0], sign


def _meets(section: str, value: Decimal) -> bool:
    if not (condition := re.search(r"\[([<>=]{1,2})(-?\d+(?:\.\d+)?)\]", section)):
        return True
    limit = Decimal(condition[2])
    return ("<" if value < limit else ">" if value > limit else "=") in condition[1]


def _literal(piece: str) -> str:
    if piece.startswith("[$"):
        return piece[2:-1].partition("-")[0]
    if len(piece) > 1 and piece[0] in "[_*":
        return ""
    return piece[1:] if piece.startswith("\\") else piece.strip('"')


def _decimals(body: list[str]) -> int:
    return sum(piece in _DIGITS for piece in body[body.index(".") :]) if "." in body else 0


def _filled(body: list[str], value: Decimal) -> str:
    """Digits go into their places from the right, so that `000-00-0000` works too."""
    whole, _, decimals = f"{_WIDE.quantize(value, Decimal(10) ** -_decimals(body)):f}".partition(".")
    left, right = (body[: body.index(".")], body[body.index(".") :]) if "." in body else (body, [])
    decimals = decimals.rstrip("0").ljust(right.count("0"), "0")
    whole = whole.lstrip("0").rjust(left.count("0"), "0")
    if "," in left:
        whole = f"{int(whole):,}" if whole else ""
    else:
        digits, shown = list(whole), ""
        for piece in reversed(left):
            shown = ((digits.pop() if digits else "") if piece in _DIGITS else _literal(piece)) + shown
        whole = "".join(digits) + shown
    return f"{whole}.{decimals}" if decimals else whole


def _fraction(value: Decimal) -> str:
    whole, rest = divmod(Fraction(value).limit_denominator(99), 1)
    return " ".join(str(part) for part in (whole, rest) if part) or "0"


def moment(value: date | time | timedelta, code: str) -> str:
    """A date in figures is written in ISO order, since `03/04` means another day to each reader."""
    kinds = "".join(piece.lower() for piece in re.findall(_DATE_PIECE, code) if piece[0].isalpha())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in kinds)
    clock = ("%I:%M" if "am/pm" in kinds else "%H:%M") + ":%S" * ("s" in kinds) + " %p" * ("am/pm" in kinds)
    if isinstance(value, time) or ("h" in kinds and "d" not in kinds):
        return value.strftime(clock)
    day = value.date() if isinstance(value, datetime) else value
    shown = day.isoformat()
    if "h" not in kinds and ("mmm" in kinds or "d" not in kinds or "y" not in kinds) and kinds:
        shown = "".join(_date_part(piece, day) for piece in re.findall(_DATE_PIECE, code.partition(";")[0]))
    has_time = "h" in kinds and isinstance(value, datetime) and value.time() != time()
    return f"{shown} {value.strftime(clock)}" if has_time else shown


def _date_part(piece: str, day: date) -> str:
    if piece.lower() in _DATE_PARTS:
        return day.strftime(_DATE_PARTS[piece.lower()])
    return {"d": str(day.day), "m": str(day.month)}.get(piece.lower(), _literal(piece))

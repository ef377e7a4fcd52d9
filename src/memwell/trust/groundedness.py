"""How far a memory itself can be trusted, whatever the query."""

from memwell.records import Memory, Volatility
from memwell.text.times import DAY

_TIERS = {"source_verified": 1.0, "tool_verified": 0.85, "asserted": 0.5, None: 0.4, "unverified": 0.1}
_FIRST_HAND = ("manual", "vault_sync")
# Days after which a memory earns a mild and a strong warning.
_SHELF_LIFE: dict[Volatility, tuple[int, int]] = {
    "volatile": (2, 7),
    "normal": (30, 90),
    "stable": (180, 365),
}


def groundedness(memory: Memory) -> float:
    trust = (
        0.45 * memory.confidence_score
        + 0.35 * _TIERS[memory.verification_tier]
        + 0.15 * (memory.provenance in _FIRST_HAND)
        + 0.05 * min(memory.access_count, 10) / 10
    )
    return trust * (1.0 if memory.is_live else 0.5) * (0.7 if memory.is_stale else 1.0)


def age_days(memory: Memory, now: int) -> int:
    return max(0, now - memory.updated_at) // DAY


def freshness_warning(memory: Memory, now: int) -> str | None:
    age = age_days(memory, now)
    mild, strong = _SHELF_LIFE[memory.volatility]
    if age > strong:
        return f"{age} days old: check that it still holds before relying on it."
    return f"{age} days old." if age > mild else None

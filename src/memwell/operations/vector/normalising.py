"""Bringing a call's tags and category to the ones that the store knows."""

from collections.abc import Sequence

from memwell.operations.context import Context
from memwell.operations.secrets import without_secrets
from memwell.retrieval.likeness import Canon, nearest_category
from memwell.storage import vocabulary
from memwell.text import categories, tags


def category_of(context: Context, given: str) -> str:
    name = tags.cleaned(given).lower()
    if known := categories.by_name(name):
        return known
    consequence = "The category could not be compared with the nine, so `other` was used."
    with context.without_model_on_failure(consequence):
        if context.embedder:
            return nearest_category(context.embedder, name)
        context.warn(consequence)
    return categories.OTHER


def valid_tags(context: Context, given: Sequence[str]) -> list[str]:
    """With a warning for all that is cut or dropped."""
    if len(given) > tags.MOST_TAGS:
        context.warn(f"A memory takes {tags.MOST_TAGS} tags, so the last {len(given) - tags.MOST_TAGS} were dropped.")
    valid = []
    # In lower case or cut short, a secret would no longer be recognised.
    for tag in map(tags.spelling, without_secrets(context, list(map(tags.cleaned, given[: tags.MOST_TAGS])))):
        short = tag[: tags.LONGEST_TAG].rstrip()
        if not tags.is_allowed(short):
            context.warn(f"The tag `{short}` was dropped: before a colon goes one of {', '.join(tags.PREFIXES)}.")
        elif short:
            valid.append(short)
            if short != tag:
                context.warn(f"The tag `{short}` was cut to {tags.LONGEST_TAG} characters.")
    return list(dict.fromkeys(valid))


def canonical_forms(context: Context, spelt: Sequence[str]) -> dict[str, str]:
    """The canonical tag for each. Without the model, new tags are left out, so that a later merge can find them."""
    if not spelt:
        return {}
    with context.snapshot() as tx:
        known = vocabulary.frequencies(tx, among=spelt)
        new = [tag for tag in spelt if tag not in known]
        canonical = sorted(vocabulary.frequencies(tx)) if new else []
    forms = {tag: tag for tag in known}
    if new and context.embedder:
        with context.without_model_on_failure("New tags were not merged."):
            forms |= Canon(context.embedder, canonical).absorb(new)
    return forms

"""Short texts that differ enough not to be taken for each other."""

_WORDS = (
    "invoice kiln pool deploy ledger refund glacier violin parcel depot cache queue backup tenant quota lease "
    "harbour orchard pump valve audit budget roster badge router cable sensor pallet permit survey recipe ticket "
    "lantern meadow copper saddle barley compass furnace granite hammer island jacket kettle ladder magnet needle"
)
WORDS = _WORDS.split()


def note(random):
    return "The {} {} needs a {} {} before the {} of {} {}.".format(*random.sample(WORDS, 6), random.randrange(10**9))

"""English words that say nothing of a text's subject."""

_WORDS = """
a about after again also am an and any are aren't as at be because been before being both but by
can can't cannot could couldn't did didn't do does doesn't doing don't during each few for from
had hadn't has hasn't have haven't having he he'd he'll her here hers herself him himself his how
i i'd i'll i'm i've if in into is isn't it it'll its itself just me more most much my myself
no nor not of on or other our ours ourselves own please she she'd she'll should shouldn't so some such
than that the their theirs them themselves then there these they they'd they'll they're they've
this those to too us very was wasn't we we'd we'll we're we've were weren't what when where which
while who whom whose why will with won't would wouldn't you you'd you'll you're you've your yours
yourself
"""

STOP_WORDS = frozenset(_WORDS.split())

"""Korean words without their particles and endings, which differ between a question and its answer."""

_PARTICLES = """
은 는 을 를 에 이 가 의 도 만 로 와 과 랑 으로 이랑 에서 에게 한테 부터 까지 보다 처럼 마다 이나 이란 라는 이라는
에는 에도 에서는 에서도 으로는 인가요 인가 인지 이야 이에요 예요 입니다 입니까 이다 들 들은 들을 들이
"""
# The forms of "do" and "become", which make a verb of a noun.
_VERB_ENDINGS = """
하다 한다 하는 하면 하고 하기 하지 하나 하나요 하려면 하죠 하자 할 할까 할까요 할때 한 함 합니다 합니까 해 해요 해서
해야 해줘 해봐 해주세요 하세요 했다 했어 했어요 했나요 했는데
했습니다 되다 된다 되는 되면 되고 되지 되나 되나요 될 된 됨 됩니다 돼 돼요 됐다 됐어 됐어요
"""
_ENDINGS = frozenset(f"{_PARTICLES} {_VERB_ENDINGS}".split())
_LONGEST_ENDING = max(map(len, _ENDINGS))
# Many nouns of two syllables end like the other particles, as 경로 (path) and 결과 (result) do.
_AFTER_ONE_SYLLABLE = frozenset("은는을를에")

_WORDS = """
어떻게 어떤 어느 어디 어디서 어디야 언제 언제야 왜 누가 누구 무엇 무슨 뭐 뭐야 뭐지 뭐예요 뭔가요 뭘 몇 얼마
얼마나 얼마야 그 저 이거 그거 이것 그것 여기 우리 제가 내가 좀 것 거 수 때 및 또 안 다시 그리고 그런데 하지만
있다 있는 있어 있어요 있나요 있습니다 줘 주세요 알려 알려줘 알려주세요
"""
_STOP_WORDS = frozenset(_WORDS.split())


def stem(word: str) -> str:
    """Empty for a word that says nothing of the subject. A word of another language is left as it is."""
    # An ending stands alone after a word in Latin letters, as in Redis는.
    if word in _STOP_WORDS or word in _ENDINGS:
        return ""
    for length in range(min(_LONGEST_ENDING, len(word) - 1), 0, -1):
        rest, ending = word[:-length], word[-length:]
        if ending in _ENDINGS and (len(word) > 2 or ending in _AFTER_ONE_SYLLABLE):
            return "" if rest in _STOP_WORDS else rest
    return word

"""Telling the words that say what happened from those that only join, greet or exclaim."""

import re

from m3hg.utils.words import HAN

_GRAMMAR = """
a about above after again ago ai all almost already also always am an and another any anybody
anyone anything anyway are around as at away be because been before being both but by ca can cannot
could did do does doing done down each either else even ever every everybody everyone everything few
for from get gets getting go goes going gonna got gotta had has have having he her here hers herself
him himself his how i if in into is it its itself just let like lot many may maybe me might mine
more most much must my myself neither never no nobody none nor not nothing now of off on once one
only onto or other our ours out over quite rather really same shall she should since so some
somebody someone something still such than that the their theirs them then there these they thing
things this those though through to too until up us very wanna was way we were what whatever when
where whether which while who whom whose why will with without wo would yet you your yours yourself
arent cant couldnt didnt doesnt dont hasnt havent im isnt ive thats theres wasnt whats wont youre
"""
# Said of anything at all: interjections, courtesies, forms of address, verdicts and feelings.
_REACTIONS = """
ah aha alright aw aww bye damn eh ew god goodbye gosh ha hah hell hello hey hi hm hmm huh mm nah
nope oh ohh ok okay ooh oops ow ugh uh uhh um umm whoa wow yay yeah yep yes yup
absolutely actually believe come course exactly excuse forget guess kidding know look mean please
right see serious seriously sorry sure thank thanks think totally wait welcome well
buddy dear dude guy guys honey man people sir sweetie
absurd amazing awesome awful bad beautiful best brilliant cool crazy disgrace disgusting excellent
fantastic fine good great gross horrible incredible insane joke lovely nice nonsense outrageous
pathetic perfect ridiculous stupid terrible unacceptable unbelievable useless wonderful worst
afraid angry annoyed appreciate delighted excited furious glad happy hate love mad sad scared upset
"""
_EMPTY = frozenset((_GRAMMAR + _REACTIONS).split())
_EMPTY_CHINESE = re.compile(
    "对不起|谢谢|什么|怎么|真的|知道|可以|没有|就是|这样|那样|一个|"
    "[我你您他她它们这那谁的得了着过是在有不没别把被给让也都就还又很太真好]|"
    "[啊呀吧吗呢嘛啦哦噢嗯哎唉哼哈喂呗哟]"
)
# The second alternative leaves "n't", "'s" and the like out of its group.
_WORD = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+?)(?:n['’]t|['’][a-z]+)?(?![^\W_{HAN}])")


def content_words(text: str) -> list[str]:
    """Those of `text`, in lower case. In Chinese, each pair of characters or lone one is a word."""
    words = []
    for han, word in _WORD.findall(_EMPTY_CHINESE.sub(" ", text.lower())):
        if han:
            words += [han[i : i + 2] for i in range(max(1, len(han) - 1))]
        elif word not in _EMPTY and (len(word) > 1 or word.isdigit()):
            words.append(word)
    return words

"""What programs write into a transcript that nobody said."""

import re

_SOMEBODY = r"\W{0,5}(?!(?:I|We|He|She|They|You|It|And|But|Then|So)\b|[a-z])[^:：.!?]{1,60}"
_ATTACHMENT = r"\S{1,80}\.(?:jpe?g|png|webp|gif|mp[34]|opus|m4a|pdf|vcf) \([^()]{1,30}\)"

# A line that is left out.
ASIDE = re.compile(
    r"[-=_*~–—\s]{3,}|\*{3} .+|[-=]{3} .+ [-=]{3}"
    r"|\W{0,5}(?:Chat|Conversation|Meeting|Recording|Session|Call) (?:has )?(?:started|ended)"
    r"(?:\W*|(?::| at| on| by) .{1,60})"
    rf"|{_SOMEBODY} (?:joined|left|entered) the (?:meeting|chat|conversation|call|room|channel)\W*"
    rf"|{_SOMEBODY} (?:has joined|has left|joined|is typing)(?:\.{{3}}|[…)\]*]*)"
    rf"|{_SOMEBODY}(?: started transcription| stopped transcription|撤回了一条消息)"
    r"|\(edited\)|\d+ repl(?:y|ies)|\d+ minutes?,? \d+ seconds?|(?:INT|EXT)\. .+"
    r"|\[(?:BLANK_AUDIO|Music|Applause|Laughter|(?i:end of \w+))\]"
)
# Zoom's quotation of an earlier message, which is left out even if it is all that a turn holds.
REACTION = re.compile(r"(?:Reacted to|Replying to|Removed a .{1,9} reaction from) \".*")
# A line after which everything is left out, up to the next turn.
FOOTER = re.compile(
    r"Transcribed (?:by|with) \S+|(?:Transcription|Meeting) ended after [\d:]+.{0,3}"
    r"|This (?:editable )?transcript was (?:computer |auto|AI)[- ]?generated.*"
    r"|(?i:\W{0,5}end of (?:transcript|recording|interview|chat|call)\W*)"
    r"|Exported [\d,]+ message\(s\)"
    r"|\{(?:Attachments|Embed|Reactions|Stickers)\}|(?:Tapbacks|Reactions):"
)
# A caption that only describes what is heard.
SOUND = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|[♪♫\s])+")
# The time again, for screen readers, as it comes with a transcript copied from YouTube.
SPELT_TIME = re.compile(r"(?:\d+ (?:hour|minute|second)s?(?:, )?){1,3}")
# A whole message that stands for a picture, a call or a deleted one. An iPhone's WhatsApp opens
# these, in any language, with a left-to-right mark.
PLACEHOLDER = re.compile(
    r"\u200e.*|<[^<>]{1,80}>|null|Missed (?:voice|video) call"
    r"|This message was deleted\.?|You deleted this message\.?"
    r"|\[(?:Photo|Sticker|Video|File|Voice message)\]"
    r"|\[(?:图片|表情|动画表情|语音|视频|文件|写真|スタンプ)\]"
)
# What a program adds to a turn's words: a note of an attachment or an edit, and running times.
INSERTION = re.compile(
    rf"^{_ATTACHMENT}|\b(?:image|video|audio|sticker|GIF|document) omitted$"
    r"|\u200e<[^<>]{1,80}>$|<This message was edited>| ?#[\d:]{8}-\d#| ?\[\d\d:\d\d:\d\d\]"
    r"|\[\d\d?:\d\d [AP]M\]$"
)

"""What programs write into a transcript that nobody said."""

import re

# A line that is left out.
ASIDE = re.compile(
    r"[-=_*~–—\s]{3,}|\*{3} .+|[-=]{3} .+ [-=]{3}"
    r"|\W*(?:Chat|Conversation|Meeting|Recording|Session|Call) (?:has )?(?:started|ended)"
    r"(?:\W*|(?::| at| on| by) .{1,60})"
    r"|\W*[^:.!?]{1,60} (?:has )?(?:joined|left|entered) the "
    r"(?:meeting|chat|conversation|call|room|channel|group)\W*"
    r"|\W*(?:[A-Z]\S* ){1,4}(?:has )?(?:joined|left|is typing)(?:\.{3}|[…)\]*]*)"
    r"|[^:]{1,60} (?:started|stopped) (?:transcription|recording)"
    r"|(?:Reacted to|Replying to|Removed a .{1,9} reaction from) \".*"
    r"|\(edited\)|\d+ repl(?:y|ies)|\d+ (?:minutes?, \d+ )?seconds?|.{1,60}撤回了一条消息"
    r"|\[(?:(?:BLANK_AUDIO|Music|Applause|Laughter)\]|(?i:end of \w+)\])"
)
# A line after which everything is left out, up to the next turn.
FOOTER = re.compile(
    r"Transcribed (?:by|with) \S+|(?:Transcription|Meeting) ended after [\d:]+.{0,3}"
    r"|This (?:editable )?transcript was (?:computer |auto|AI)[- ]?generated.*"
    r"|(?i:\W*end of (?:transcript|recording|interview|chat|call)\W*)|Exported [\d,]+ message\(s\)"
    r"|\{(?:Attachments|Embed|Reactions|Stickers)\}|(?:Tapbacks|Reactions):"
)
# A whole message that stands for a picture, a call or a deleted one. An iPhone's WhatsApp opens
# these, in any language, with a left-to-right mark.
PLACEHOLDER = re.compile(
    r"\u200e.*|<[^<>]{1,80}>|null|\S+\.\w{3,4} \([^()]{1,30}\)"
    r"|(?:image|video|audio|sticker|GIF|document) omitted|Missed (?:voice|video) call"
    r"|This message was deleted\.?|You deleted this message\.?"
    r"|\[(?:Photo|Sticker|Video|File|Voice message"
    r"|图片|表情|动画表情|语音|视频|文件|写真|スタンプ)\]"
)
# What a program adds to a turn's words: WhatsApp's note of an edit, and running times.
INSERTION = re.compile(
    r" ?(?:\u200e<[^<>]{1,60}>$|<This message was edited>|#[\d:]{8}-\d#|\[\d\d:\d\d:\d\d\])"
)

"""The same two turns, as recognisers, chat programs and linguists' tools save them."""

import json

import pytest

from m3hg.datasets import from_turns, read

FIRST, SECOND = "It cracked.", "Oh no!"
WORDS = [(0, "It", 1.0, 1.5), (0, "cracked.", 1.5, 2.0), (1, "Oh", 3.0, 3.5), (1, "no!", 3.5, 4.0)]
TURNS = [(0, FIRST, 1.0, 2.0), (1, SECOND, 3.0, 4.0)]


def records(keys, rows=TURNS, time=float, **more):
    return [
        dict(zip(keys.split(), (who, text, time(start), time(end)), strict=True)) | more
        for who, text, start, end in rows
    ]


def ms(seconds):
    return round(seconds * 1000)


def nested(keys, inner, time=float):
    return [
        {key: value for key, value in word.items() if key not in inner}
        | {"alternatives": [{key: word[key] for key in inner}]}
        for word in records(keys, WORDS, time)
    ]


RECOGNISERS = {
    "Deepgram": {"results": {"utterances": records("speaker transcript start end")}},
    "Deepgram's words": {
        "results": {
            "channels": [
                {"alternatives": [{"words": records("speaker punctuated_word start end", WORDS)}]}
            ]
        }
    },
    "Amazon": {
        "results": {
            "transcripts": [],
            "items": nested("speaker_label content start_time end_time", ["content"], str),
        }
    },
    "Amazon Call Analytics": {
        "Transcript": records("ParticipantRole Content BeginOffsetMillis EndOffsetMillis", time=ms)
    },
    "AssemblyAI": {"audio_url": "", "utterances": records("speaker text start end", time=ms)},
    "AssemblyAI's words": {
        "audio_url": "",
        "utterances": None,
        "words": records("speaker text start end", WORDS, ms),
    },
    "Rev": {
        "monologues": [
            {
                "speaker": who,
                "elements": [{"value": text[:-1], "ts": start, "end_ts": end}, {"value": text[-1]}],
            }
            for who, text, start, end in TURNS
        ]
    },
    "Azure": {
        "recognizedPhrases": [
            {
                "speaker": who,
                "offsetInTicks": at * 1e7,
                "durationInTicks": 1e7,
                "nBest": [{"display": text}],
            }
            for who, text, at, _ in reversed(TURNS)
        ]
    },
    "Speechmatics": {
        "results": nested("speaker content start_time end_time", ["speaker", "content"])
    },
    "Google": {
        "results": [
            {"alternatives": [{"transcript": f"{FIRST} {SECOND}"}]},
            {
                "alternatives": [
                    {"words": records("speakerTag word startTime endTime", WORDS, "{}s".format)}
                ]
            },
        ]
    },
    "whisper.cpp": {
        "transcription": [
            {"speaker": who, "text": f" {text}", "offsets": {"from": ms(start), "to": ms(end)}}
            for who, text, start, end in TURNS
        ]
    },
    "WhisperX": {"segments": records("speaker text start end", words=[])},
    "ElevenLabs": {"words": records("speaker_id text start end", WORDS)},
}
OLD, NEW = "2024-03-09T19:02:00Z", "2024-03-09T19:03:00Z"
MESSENGERS = {
    "Telegram": {
        "messages": [
            {"type": "service", "actor": "Zoë", "text": "", "date": OLD},
            {
                "type": "message",
                "from": "Zoë",
                "text": ["It ", {"text": "cracked"}, "."],
                "date": OLD,
            },
            {"type": "message", "from": "Kit", "text": "", "photo": "a.jpg"},
            {"type": "message", "from": "Kit", "text": SECOND},
        ]
    },
    "Instagram": {
        "messages": [
            {"sender_name": "Kit", "timestamp_ms": 1710010990000, "content": "Liked a message"},
            {"sender_name": "Kit", "timestamp_ms": 1710010980000, "content": SECOND},
            {"sender_name": "Kit", "timestamp_ms": 1710010950000, "photos": []},
            {"sender_name": "ZoÃ«", "timestamp_ms": 1710010920000, "content": FIRST},
        ]
    },
    "Discord": {
        "guild": {},
        "messages": [
            {"type": "GuildMemberJoin", "author": {"name": "kit"}, "content": "Joined the server."},
            {
                "type": "Default",
                "author": {"name": "z", "nickname": "Zoë"},
                "content": FIRST,
                "timestamp": OLD,
            },
            {"type": "Reply", "author": {"name": "Kit"}, "content": SECOND, "timestamp": NEW},
        ],
    },
    "Teams": {
        "value": [
            {
                "messageType": "message",
                "from": {"user": {"displayName": name}},
                "body": {"content": f"<p>{text}</p>"},
                "createdDateTime": time,
            }
            for name, text, time in (("Kit", SECOND, NEW), ("Zoë", FIRST, OLD))
        ]
    },
    "Google Chat": {
        "messages": [
            {"creator": {"name": "Zoë"}, "text": FIRST, "created_date": OLD},
            {"creator": {"name": "Kit"}, "text": SECOND},
        ]
    },
    "Intercom": {
        "id": "7",
        "created_at": 1710010920,
        "source": {"author": {"name": "Zoë"}, "body": f"<p>{FIRST}</p>"},
        "conversation_parts": {"conversation_parts": [{"author": {"name": "Kit"}, "body": SECOND}]},
    },
}
ELAN = """<ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="2000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="3000"/><TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="4000"/>
</TIME_ORDER>
<TIER TIER_ID="ref@1"><ALIGNABLE_ANNOTATION ANNOTATION_ID="x" TIME_SLOT_REF1="c" TIME_SLOT_REF2="d">
<ANNOTATION_VALUE>pots.002</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
<TIER TIER_ID="tx@1" PARENT_REF="ref@1"><REF_ANNOTATION ANNOTATION_REF="x">
<ANNOTATION_VALUE>Oh no!</ANNOTATION_VALUE></REF_ANNOTATION></TIER>
<TIER TIER_ID="t" PARTICIPANT="0"><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>It cracked.</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
TEXTGRID = (
    'File type = "ooTextFile"|Object class = "TextGrid"||0|4|<exists>|3'
    '|"IntervalTier"|"1 - words"|0|4|2|3|3.5|"Oh"|3.5|4|"no!"'
    '|"IntervalTier"|"1 - phones"|0|4|1|3|4|"OW"'
    '|"IntervalTier"|"0"|0|4|2|0|1|""|1|2|"It cracked."|'
).replace("|", "\n")
CHAT = (
    "@Begin\n*0:\tIt &=sighs (.)\n\tcra:cked. [!] \x151000_2000\x15\n"
    "%mor:\tx\n*1:\tOh no! \x153000_4000\x15"
)


def heard(conversations):
    return [(int(u.speaker), u.text, u.start, u.end) for c in conversations for u in c.utterances]


@pytest.mark.parametrize("name", RECOGNISERS)
def test_recognisers(write, name):
    found = read(write("talk.json", RECOGNISERS[name]))
    assert heard(found) == TURNS
    assert from_turns(RECOGNISERS[name], id="talk") == found


@pytest.mark.parametrize("name", MESSENGERS)
def test_messengers(write, said, name):
    found = read(write("chat.json", MESSENGERS[name]))
    assert said(found) == [("Zoë", FIRST), ("Kit", SECOND)]
    assert found[0].utterances[0].extra["time"].startswith("2024-03-09T19:02:00")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.eaf", ELAN), ("a.TextGrid", TEXTGRID), ("a.cha", CHAT)],
    ids=["elan", "praat", "chat"],
)
def test_linguists_files(write, refusal, name, text):
    assert heard(read(write(name, text))) == TURNS
    assert refusal(read, path := write(name, text[:6])).startswith(str(path))


def test_a_slack_workspace_has_a_conversation_for_each_channel(write, folder, said):
    write(
        "users.json", [{"id": "U1", "profile": {"real_name": "Zoë"}}, {"id": "U2", "name": "kit"}]
    )
    write("channels.json", [{"id": "C1", "name": "pots"}])
    message = {"type": "message", "user": "U1", "ts": "1710010920.01"}
    write("pots/2024-03-09.json", [message | {"text": "<@U2> <https://a.example|this> &gt; that"}])
    write("pots/2024-03-10.json", [message | {"user": "U2", "ts": "1710110920.01", "text": "No"}])
    write("quiet/2024-03-09.json", [message | {"subtype": "channel_join", "text": "joined"}])
    pots, quiet = read(folder, keep_going=True)
    assert (pots.id, said([pots])) == ("pots", [("Zoë", "@kit this > that"), ("kit", "No")])
    assert quiet.problem


def test_a_damaged_export_is_refused(write, refusal):
    assert "Export it again" in refusal(read, write("a.json", {"monologues": [{"speaker": 0}]}))


def test_the_shared_examples(real_data):
    exports = real_data / "exports"
    for name, expected in json.loads((exports / "expected.json").read_bytes()).items():
        turns = [
            [u.speaker or None, u.text, u.start] for c in read(exports / name) for u in c.utterances
        ]
        if name == "split_sentence.srt":  # a cue stays a turn, and keeps its speaker
            first, rest = turns[0], turns.pop(1)
            assert rest[0] == first[0]
            first[1] += f" {rest[1]}"
        assert turns == expected["turns"], name

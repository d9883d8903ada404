"""How often a conversation, judged alone, is given the wrong language.

    python -m benchmarks.language --data FOLDER

The English and Chinese conversations are real: whole, and cut to their first two turns. The short
chats in other languages were written for this project by a model.
"""

import argparse
from dataclasses import replace

from m3hg.datasets import detect_language, from_turns, load_corpus

CORPORA = {
    "ecf": "en",
    "reccon": "en",
    "service": "en",
    "goemotions": "en",
    "mecad": "zh",
    "mecesd": "zh",
}
OTHERS = {
    "es": [
        "Hola, ¿qué tal?|Muy mal.|¿Por qué?",
        "mi pedido no ha llegado|lo siento mucho",
        "Quiero un reembolso ya.|Claro, un momento.",
        "no puedo entrar en mi cuenta|vale, lo miro",
        "Estoy muy enfadado|Perdona",
    ],
    "fr": [
        "Je suis triste.|Pourquoi ?",
        "mon colis est cassé|désolé, on vous rembourse",
        "Tu viens ce soir ?|Non, je suis malade.",
    ],
    "de": [
        "Ich habe den Job!|Das ist toll!",
        "wo bleibt mein paket|tut mir leid",
        "Was ist los?|Mein Auto ist kaputt.",
    ],
    "pt": ["Meu pedido não chegou.|Sinto muito.", "vc vem hoje?|não posso, estou doente"],
    "it": ["Ho perso il treno.|Mi dispiace tanto.", "dove sei?|sto arrivando, scusa"],
    "nl": ["Mijn pakket is kwijt.|Wat vervelend!", "kom je vanavond?|nee, ik ben ziek"],
    "pl": ["Gdzie jest moja paczka?|Przepraszam."],
    "tr": ["Siparişim gelmedi.|Çok üzgünüm."],
    "id": ["pesanan saya belum sampai|mohon maaf ya"],
    "sv": ["Jag fick jobbet!|Vad roligt, grattis!"],
    "vi": ["Tôi rất buồn.|Tại sao vậy?"],
    "fi": ["Pakettini ei ole tullut vieläkään.|Olen todella pahoillani."],
    "ro": ["Comanda mea nu a ajuns.|Îmi pare foarte rău."],
    "tl": ["Hindi pa dumarating ang order ko.|Pasensya na po."],
    "ru": ["Привет!|Мой iPhone сломался."],
    "ja": ["今日は元気？|仕事が大変です。"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the corpora's folder; without it they are downloaded")
    data = parser.parse_args().data
    for name, language in CORPORA.items():
        whole = load_corpus(name, data=data)
        opening = [replace(c, utterances=c.utterances[:2]) for c in whole]
        wrong = [sum(detect_language([c]) != language for c in cs) for cs in (whole, opening)]
        print(f"{name}: of {len(whole):,}, {wrong[0]} wrong when whole, {wrong[1]} from two turns")
    chats = [chat.split("|") for written in OTHERS.values() for chat in written]
    missed = sum(detect_language(from_turns(chat)) in ("en", "zh") for chat in chats)
    print(f"other languages: of {len(chats)} short chats, {missed} taken for English or Chinese")


if __name__ == "__main__":
    main()

"""Greetings and thanks around a text. They say nothing of what it is about."""

import pyarrow as pa
import pyarrow.compute as pc

_GREETINGS = (
    r"(hi|hello|hey|hiya|greetings|dear|good (morning|afternoon|evening|day))"
    r"( (there|all|everyone|everybody|team|guys|folks|again|support|sir|madam|sir or madam))?"
    r"|(a )?quick question|excuse me|sorry to bother you"
    r"|hallo|guten (tag|morgen|abend)|bonjour|bonsoir|salut|hola|buenos días|buenas tardes|ciao"
    r"|buongiorno|salve|olá|oi|bom dia|boa tarde|hoi|goedemorgen|cześć|dzień dobry|merhaba|привет"
    r"|здравствуйте|добрый день|مرحبا|السلام عليكم|नमस्ते|你好|您好|こんにちは|안녕하세요"
)
_PLAIN_THANKS = (
    r"((many )?thanks|thank you|thx|cheers)( (a lot|so much|very much|again|all|everyone))?"
    r"( in advance)?( for (your|the|any) (help|time))?"
)
_THANKS = (
    rf"{_PLAIN_THANKS}|((best|kind) )?regards|best wishes|please"
    r"|any help (is |would be )?(much |greatly )?appreciated|have a (nice|good|great) day"
    r"|danke( schön)?|vielen dank|merci( beaucoup)?|(muchas )?gracias|grazie( mille)?|obrigad[oa]"
    r"|bedankt|dank je|dziękuję|teşekkürler|спасибо|شكرا|धन्यवाद|谢谢|謝謝|ありがとう(ございます)?"
    r"|감사합니다"
)
# A mark must part all but the plainest from the rest, or one may be the subject of the text:
# "Good morning in French", or "How do you say please".
_STOP = r"[.,!?…\n。、，！？،।]"
_SMILE = r"[:;]-?[)D]|[🙂😊🙏👋]"
_OPENING = rf"\s*(¡?({_GREETINGS})\s*({_STOP}|[:–—]|- |{_SMILE})+|(hi|hello|hey)( there)? )"
_CLOSING = rf"({_THANKS}|{_SMILE}|hi|hello)(\s|{_STOP})*"
_AT_THE_START = rf"(?i)^({_OPENING})+"
_AT_THE_END = rf"(?i)({_STOP}\s*({_CLOSING})+|\s({_PLAIN_THANKS})(\s|{_STOP})*({_CLOSING})*)$"
_ONLY = rf"(?i)^(\s|{_STOP}|{_GREETINGS}|{_THANKS}|{_SMILE})*$"
_NO_WORD, _WORDS = r"@\w+|& ?\w+;", r"\pL|\d\D*\d"  # "@ann thank you" is all thanks


def without_courtesies(texts: pa.Array, even_all: bool = False) -> pa.Array:
    """A text of nothing else stays as it is, unless `even_all` of it may go."""
    # Matching is quicker than replacing, and a pattern for one end reads only that end.
    starts, ends = (pc.match_substring_regex(texts, end) for end in (_AT_THE_START, _AT_THE_END))
    has_any = pc.or_(starts, ends).fill_null(False)
    has_any = pc.or_(has_any, are_courtesies(texts)) if even_all else has_any
    some = texts.filter(has_any)
    if not len(some):
        return texts
    bare = pc.replace_substring_regex(some, f"{_AT_THE_START}|{_AT_THE_END}", "")
    bare = pc.if_else(are_courtesies(some), pa.scalar("", some.type), bare)
    says_more = pc.match_substring_regex(pc.replace_substring_regex(bare, _NO_WORD, ""), _WORDS)
    return pc.replace_with_mask(texts, has_any, pc.if_else(pc.or_(says_more, even_all), bare, some))


def are_courtesies(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, _ONLY)

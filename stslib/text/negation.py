"""Whether a text has a negation, in each of the fifteen languages."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.patterns import has

_WORDS = {
    "ar": "[وف]?(لا|لم|لن|ليس|ليست|لست|ليسوا|بدون|أبد[اً]*)",
    "de": r"nicht|nichts|kein\pL{0,2}|nie|niemals|niemand\pL{0,2}|nirgend\pL*|weder|ohne",
    "en": r"not|\pL*n['’]t|no|never|none|nobody|nothing|nowhere|neither|nor|cannot|without",
    "es": r"no|nunca|jamás|nada|nadie|ning[uú]n[oa]?|ni|tampoco|sin",
    "fr": r"ne|n['’]\pL+|pas|jamais|rien|aucune?|ni|sans",
    "hi": "नहीं|नही|मत|न|बिना",
    "it": r"non|mai|niente|nulla|nessun[oa]?|né|senza|nemmeno|neanche",
    "ko": r"안|\pL*(않|못|없|아니|아닌|아닙|아냐|모르|몰라|모릅)\pL*|\pL*지\s?(마|말)\pL*",
    "nl": r"niet|niets|geen|nooit|niemand|nergens|zonder",
    "pl": r"nie|nigdy|nic|nikt|żad\pL+|bez|ani",
    "pt": r"não|nunca|jamais|nada|ninguém|nenhuma?|nem|sem",
    "ru": r"не|нет|ни|никогда|ничего|никто|нельзя|без",
    "tr": r"değil\pL*|yok\pL{0,6}|hiç\pL*|asla"
    r"|\pL{2,}(m[ae](z|d[ıi]|y[ae]c[ae]|m[ıi]ş|y[ıi]n|m[ae]l[ıi])|m[ıiuü]yor)\pL*",
}
_UNSPACED = {"ja": "ない|ません|なかっ|ずに|なく", "zh": "[不没沒无無未]|[别別][^人的]"}
_IDIOMS = {
    "en": r"\b(not only|no matter|no one but|nothing but|no longer|no more"
    r"|can't (help|wait)|not until|without|no,|no\.)",
    "de": r"nicht nur|nichts als|ohne|nicht wahr",
    "es": r"no s[oó]lo|más que|\bsin\b|\bno,|hasta",
    "fr": r"^[^p]*\bn(e |['’])\S+ (\S+ )?qu|\bsans\b|\bn['’]importe"
    r"|\bpas (de|à) pas|\b(un|des|le|les) pas\b",
    "hi": "बिना|(^| )न( |$)",
    "it": r"non solo|senza|non appena|finché|\bmai\b",
    "ja": "ないし|ないように|ない[？?]|ないの|なけれ|なくて[はも]|ないと|ないで(す)?か"
    "|ませんか|すみません|しか|かもしれ|違いない|少な|危な|なくな|なくし|ずに|まもなく",
    "ko": r"없이|뿐|밖에|안 ?(되|돼|됩)|틀림없|모르|몰라|모릅|잘못|(^| )안( |$)|말",
    "nl": r"niet alleen|zonder",
    "pl": r"nie tylko|\bbez\b|dopóki|\bnie,",
    "pt": r"não só|\bsem\b|não,",
    "ru": r"не только|не (мог|хо[тч])|без|пока не|чуть не|бы .*ни |нет,",
    "tr": r"m[ae]l[ıi]|m[ae]d[ıi][kğ]|m[ae]z\pL",
    "zh": "不[错錯过過仅僅但久管少断斷同幸得]"
    "|差不多|对不起|對不起|要不|无[论論聊]|無[論聊]|未[来來]|[别別]|了不起|不好意思",
}
# What may render another language's negation.
_HINTS = {
    "ar": "غير|عدم|ما |مستحيل|لي[سك]|لس[تن]|ألا|دون|فقط|قليل",
    "de": r"\b(un|miss|ver)\pL{4}|los|nur\b|kaum|wenig|nein"
    r"|erst\b|egal|fehl|selten|falsch|schlecht",
    "en": r"\b(un|in|im|ir|il|dis|mis|non)\pL{4}|less\b|\b(only|hardly|barely|scarcely|few|little"
    r"|seldom|rarely|fail\pL*|lack\pL*|stop\pL*|out of|free|wrong|bad|poor|too|until|just"
    r"|must|have to|has to|missing|refus\pL*|avoid|hate|forg[eo]t|dont|cant|ever|still)\b",
    "es": r"\b(in|im|des)\pL{4}|s[oó]lo|apenas|poc[oa]|falt|mal\b|imposible|error|fall",
    "fr": r"\b(in|im|dé|mal)\pL{4}|seul|guère|peu\b|personne|\bnon\b|plus\b|manqu|échec|erreur",
    "hi": "ना|कम|बंद|सिर्फ़?|अ|बे|ग़?लत",
    "it": r"\b(in|im|dis|s)\pL{5}|solo|poc[oah]|manc|\bno\b|male|errore",
    "ja": "[不無非未]|ぬ|ず|な[。！!]|なけれ|なさ|だめ|ダメ|駄目"
    "|嫌|禁|下手|苦手|ねえ|まい|失敗|なし",
    "ko": "[불무비미]|안|마[세라십]|말[아고]|싫|금지|실패|그만",
    "nl": r"\b(on|mis)\pL{4}|loos|alleen|slechts|amper|nauwelijks|weinig|\bnee\b|niks|maar\b",
    "pl": r"\b(nie|bez)\pL{3}|tylko|ledw|mało|brak|niczego|nikogo|źle",
    "pt": r"\b(in|im|des)\pL{4}|\bsó|apenas|pouc|falt|\bmal\b|falh|erro",
    "ru": r"(^|\PL)(не|ни|бе[зс])\pL{2}|только|едва|мало|плохо|отсут|ошибк|запрещ",
    "tr": r"m[aeıiuü]|s[ıiuü]z|hayır|yasak|sadece",
    "zh": "[非否别別难難少勿莫禁]|只|失[败敗]",
}
LANGUAGES = (*_WORDS, *_UNSPACED)


def is_negated(texts: pa.Array, languages: Sequence[str]) -> np.ndarray:
    return has(pc.utf8_lower(texts), negation_in(languages))


def negation_in(languages: Sequence[str]) -> str:
    """A pattern, for text in lower case."""
    words = "|".join(_WORDS[code] for code in languages if code in _WORDS)
    patterns = [_UNSPACED[code] for code in languages if code in _UNSPACED]
    return "|".join([*patterns, *[_as_word(words)] * bool(words)])


def is_plainly_negated(texts: pa.Array, language: str) -> np.ndarray:
    """Whether each text is negated outside an idiom, which other languages put otherwise."""
    return is_negated(texts, [language]) & ~has(pc.utf8_lower(texts), _IDIOMS.get(language, "^$"))


def may_be_negated(texts: pa.Array, language: str) -> np.ndarray:
    return is_negated(texts, [language]) | has(pc.utf8_lower(texts), _HINTS[language])


def _as_word(words: str) -> str:
    return rf"(^|[^\pL\pM-])({words})($|[^\pL\pM-])"

"""From the characters that a page draws to those that a person would type."""

import re
import unicodedata

from hacseg.formats.pdf.lines import BROKEN_WORD
from hacseg.formats.pdf.spans import WIDE_SPACE

_WIDE = chr(WIDE_SPACE)
_LETTER_SPACED = re.compile(rf"\n[^\W\da-z_](?:[ {_WIDE}][^\W\da-z_]){{4,}}(?=\n)")
# TeX's oldest fonts draw an accent and then its letter.
_ACCENTS = {
    "¨": "\u0308",
    "´": "\u0301",
    "ˆ": "\u0302",
    "ˇ": "\u030c",
    "¸": "\u0327",
    "˜": "\u0303",
}
_DRAWN_APART = re.compile(
    "[ﬀ-ﬆ¨´ˆˇ¸˜](?:(?<=[ﬀ-ﬆ])|(?<=[¨´ˆ])[aeiouıAEIOU]|(?<=[ˇ¸])[cszrCSZR]|(?<=\\w˜)[anoANO])"
)
# pdfTeX names a bitmap font's glyphs a97, a98 and so on, and Ghostscript maps those to dingbats.
_DINGBATS_AS_T1 = str.maketrans(
    "✏✑✒✓✔✕✖✛✜✢✣✤✦✧★✩✪✫✬✭✮✯✰✱✲✳✴✵✶✷✸✹✺✻✼✽✾✿❀❁❂❃❄❅❆❇❈❉❊❋●❍■❏❑▲▼◆❖◗"
    "❘❙❚❯❱❲❳❨❩❬❭❪❫❴❵❛❜❝❞❡❢❣❤✐❥❦❧♠♥♦♣✉✈✇①②③④⑤⑥⑦⑨⑩❶❷❸❹❺❻❼❽❾❿➀➁➂➃➄➅➆"
    "➇➈➉➊➋➌➍➎➏➐➑➒➓➔➣➙➛➜➝➞➟➠➡➢➤➥➦➧➨➩➫➭➯➲➳➵➸➺➻➼➽➾➚➪➶➹➘➴➷➬➮➱✃❐❒❮❰",
    '“”„«»–—ﬀﬁﬂﬃﬄ!"#$%&’()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOQ'
    "RSTUVWXYZ[\\]^_‘abcdefghijklmnopuvwxyz{|}~ĂĄĆČĎĚĘĞ•ĽŁŃŇŊŐŔŘŚŠ"
    "ŞŤŢŰŮŸŹŽŻĲİđ§ăćěęğĺľłńňŋőŕřśšşťţűůÿźžżĳ¡¿£ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎ",
)
_WORD_IN_DINGBATS = re.compile("❡[❛❞❧♠♥rst]")  # an e, and a letter that often follows it
_HYPHEN_IN_DINGBATS = re.compile("(?<=\\S)✲(?=\n)")


def respelled(lines: list[str]) -> list[str]:
    text = "\n".join(["", *(line.strip(f" {_WIDE}\xa0\u3000") for line in lines), ""])
    if len(_WORD_IN_DINGBATS.findall(text)) >= 3:
        text = _HYPHEN_IN_DINGBATS.sub(BROKEN_WORD, text).translate(_DINGBATS_AS_T1)
    text = _LETTER_SPACED.sub(lambda match: match[0].replace(" ", ""), text)
    text = text.replace(_WIDE, " ").replace("\x02", BROKEN_WORD)
    # PDFium gives a character beyond U+FFFF as two surrogates.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return [line.strip() for line in _DRAWN_APART.sub(_as_typed, text).split("\n")[1:-1]]


def _as_typed(match: re.Match[str]) -> str:
    """A ligature's letters, or a letter with its accent."""
    first, letter = match[0][0], match[0][1:].replace("ı", "i")
    return unicodedata.normalize("NFKC", letter + _ACCENTS.get(first, first))

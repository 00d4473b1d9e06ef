"""Reading the full-width punctuation that a Chinese keyboard types as the punctuation of Prolog."""

import re
import unicodedata

_MARKS = {"。": ". ", "、": ",", "【": "[", "】": "]", "“": '"', "‘": "'", "％": "%"}
_PIECE = re.compile(
    r"""
    (?P<kept>
        (?<!\w)0'(?:\\.|''|[^\\])
        | '(?>\\[x0-7][\da-fA-F]*\\|\\.|[^'\\])*'
        | "(?>\\[x0-7][\da-fA-F]*\\|\\.|[^"\\])*"
        | `[^`\n]*` | %[^\n]* | /\*.*?\*/
    )
    | (?P<comment>％[^\n]*)
    | (?P<quoted>“[^“”\n]*”|‘[^‘’\n]*’)
    | [。、【】！＃＄＆（-／：-＠［-＿｛-～]
    """,
    re.VERBOSE | re.DOTALL,
)


def with_ascii_punctuation(text: str) -> str:
    """Turn `父亲（X，李四）。` into `父亲(X,李四).`. What is inside quotes or comments stays as it is."""
    return text if text.isascii() else _PIECE.sub(_in_ascii, text)


def _in_ascii(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["kept"]:
        return text
    mark = _MARKS.get(text[0]) or unicodedata.normalize("NFKC", text[0])
    if piece["quoted"]:
        return mark + text[1:-1].replace(mark, mark * 2) + mark
    return mark + text[1:]

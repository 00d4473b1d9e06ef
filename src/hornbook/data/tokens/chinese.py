"""Chinese is written without spaces between its words. jieba finds them."""

import re

HAN = "\u3400-\u9fff\U00020000-\U0003134f"
HAN_RUN = re.compile(f"[{HAN}]+")

_LONGEST_SPACED = 3  # in spaced Chinese a run of characters is one word, which averages under two characters


def is_unspaced_chinese(text: str) -> bool:
    runs = HAN_RUN.findall(text)
    return sum(map(len, runs)) > _LONGEST_SPACED * len(runs)


def segmented(text: str) -> str:
    """The text with blanks round each Chinese word."""
    return HAN_RUN.sub(_cut, text)


def _cut(run: re.Match[str]) -> str:
    import rjieba

    return f" {' '.join(rjieba.cut(run[0]))} "

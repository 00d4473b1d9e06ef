"""A formula is written once, in LaTeX. A page shows it as MathML, and the terminal as text that is made from that."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

_SUBSCRIPTS = dict(zip("0123456789", "₀₁₂₃₄₅₆₇₈₉", strict=True))
_SUPERSCRIPTS = dict(zip("0123456789-⊤T′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀᵀ′*", strict=True))
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303"}
_RELATIONS = set("=≈≠<>≤≥←→⇒∝∈∣∼")
_OPERATORS = set("+-×·⋅∙÷/⊙∘∩∪∧∨∖⧵‖±∗")
_OPENING = set("([{⌊⌈,;")
_TOKENS = ("mi", "mn", "mo", "mtext")
_THIN_SPACE = "0.17em"
_ONE_TERM = re.compile(r"[^\s/()]*(\([^()]*\))?[^\s/()]*")


@lru_cache(1024)  # most formulas of a live lesson stay as they were
def to_mathml(latex: str) -> str:
    """The markup of a formula. It is cut before each relation, so that a long one can wrap as a paragraph does."""
    pieces: list[list[Element]] = [[]]
    depth = 0
    for element in _spaced(_parse(latex)):
        sign = element.text if element.tag == "mo" else None
        if sign in ("(", "["):
            depth += 1
        if sign in (")", "]"):
            depth -= 1
        follows_operand = bool(pieces[-1]) and not _expects_operand(pieces[-1][-1])
        if follows_operand and ((sign in _RELATIONS and depth == 0) or sign == "+"):
            element.set("form", "infix")
            pieces.append([])
        pieces[-1].append(element)
    markup = ("".join(tostring(element, encoding="unicode") for element in piece) for piece in pieces)
    return "".join(f'<math displaystyle="true">{each}</math>' for each in markup)


@lru_cache(1024)
def to_text(latex: str) -> str:
    """A formula on one line, with brackets where a fraction or a root needs them."""
    return _row(_parse(latex))


def _parse(latex: str) -> list[Element]:
    root = convert_to_element(latex)
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        if element.tag in ("mi", "mo") and (element.text or "").startswith("\\"):
            raise ValueError(f"unknown command {element.text} in {latex}")
    for row in root.iter("mrow"):
        for before, element in pairwise(row):
            if element.text == "−" and _expects_operand(before):
                element.set("form", "prefix")  # a browser would space it as a subtraction
    return list(root[0])


def _spaced(elements: list[Element]) -> list[Element]:
    """Space a formula as TeX does. A browser would run ln into its argument, and set max and |x| too wide."""
    for outer in elements:
        for element in outer.iter():
            if element.text == "|" or _is_name(element):
                element.tag = "mo"
                element.attrib |= {"lspace": "0", "rspace": "0", "stretchy": "false"}
    inner_rows = [list(row) for outer in elements for row in outer.iter("mrow")]
    for row in [elements, *inner_rows]:
        for before, after in pairwise(row):
            if (name := _name_in(before)) is not None and _is_operand(after):
                name.set("rspace", _THIN_SPACE)
            if (name := _name_in(after)) is not None and not _expects_operand(before):
                name.set("lspace", _THIN_SPACE)
    return elements


def _is_name(element: Element) -> bool:
    return element.tag in ("mi", "mo") and re.fullmatch("[A-Za-z]{2,}", element.text or "") is not None


def _name_in(element: Element) -> Element | None:
    """The name of a function such as ln, which may carry a subscript."""
    base = element[0] if element.tag in ("msub", "msup", "msubsup") else element
    return base if _is_name(base) else None


def _is_operand(element: Element) -> bool:
    return element.tag not in ("mo", "mspace") or _is_name(element)


def _expects_operand(element: Element) -> bool:
    """Whether a minus after this element is a sign, and not a subtraction."""
    sign = (element.text or "").replace("−", "-")
    return element.tag == "mspace" or sign in _RELATIONS | _OPERATORS | _OPENING


def _starts_factor(element: Element) -> bool:
    """Whether this element multiplies what stands before it, with no sign between them."""
    return element.text in ("(", "[") or not _expects_operand(element)


def _row(elements: list[Element]) -> str:
    texts = []
    for index, element in enumerate(elements):
        text = _text(element)
        is_first = index == 0 or _expects_operand(elements[index - 1])
        is_last = index == len(elements) - 1 or elements[index + 1].text in (")", "]", "⌋", "⌉", ",")
        is_symbol = element.tag in ("mi", "mo")
        if is_symbol and (text in _RELATIONS or (text in _OPERATORS and not is_first and not is_last)):
            text = f" {text} "
        elif is_symbol and text in (",", ";", ":"):
            text = f"{text} "
        elif element.tag == "mfrac" and not is_last and _starts_factor(elements[index + 1]):
            text = f"({text}) "
        elif element.tag == "mfrac" and not is_first:
            text = f" ({text})"
        elif _needs_space(element):
            is_called = not is_last and elements[index + 1].text in ("(", "[")
            text = f"{'' if is_first else ' '}{text}{'' if is_last or is_called else ' '}"
        texts.append(text)
    return re.sub(" +", " ", "".join(texts)).strip(" ")


def _needs_space(element: Element) -> bool:
    """Whether this is a word such as `log`, a sum, or a letter with a subscript, which would run into its neighbour."""
    text = _text(element)
    if element.tag in _TOKENS:
        return element.tag != "mn" and (len(text) > 1 or text in "∑∏")
    return element.tag != "mrow" and ("_" in text or "^" in text or (len(element) > 0 and _needs_space(element[0])))


def _text(element: Element) -> str:
    if element.tag == "mtext":
        return (element.text or "").replace("\xa0", " ")
    if element.tag in _TOKENS:  # a bold or a script letter becomes a plain one
        return unicodedata.normalize("NFKC", element.text or "").replace("−", "-")
    parts = [_text(child) for child in element]
    match element.tag:
        case "mspace":
            return "\u2003" if float(element.get("width", "0").removesuffix("em")) >= 1 else " "
        case "mfrac":
            return f"{_grouped(parts[0])} / {_grouped(parts[1], is_divisor=True)}"
        case "msqrt":
            return f"√{_grouped(_row(list(element)), is_divisor=True)}"
        case "msub" | "munder":
            return parts[0] + _script(parts[1], "_", _SUBSCRIPTS)
        case "mover" if element[1].text in _ACCENTS:
            return parts[0] + _ACCENTS[element[1].text]
        case "msup" | "mover":
            return parts[0] + _script(parts[1], "^", _SUPERSCRIPTS)
        case "msubsup" | "munderover":
            return parts[0] + _script(parts[1], "_", _SUBSCRIPTS) + _script(parts[2], "^", _SUPERSCRIPTS)
        case "mtable":
            return "; ".join(parts)
        case "mtr":
            return ", ".join(parts)
    return _row(list(element))


def _grouped(text: str, is_divisor: bool = False) -> str:
    """Brackets go round more than one term. A divisor such as 2n needs them too."""
    is_product = re.fullmatch(r"[\d.]+[^\d.⁰¹²³⁴⁵⁶⁷⁸⁹].*|[^\W\d]{2}\W*", text)
    return text if _ONE_TERM.fullmatch(text) and not (is_divisor and is_product) else f"({text})"


def _script(text: str, mark: str, small: dict[str, str]) -> str:
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    text = text.replace(" ", "")
    is_whole = text.isalnum() or re.fullmatch(r"\([^()]*\)", text)
    return f"{mark}{text}" if is_whole else f"{mark}({text})"

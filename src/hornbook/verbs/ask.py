"""The verb `ask`. It asks a semantic network, or it asks Watson if there are documents."""

from pathlib import Path
from typing import Any

from hornbook.data.folders import existing
from hornbook.engine.budget import parse_seconds
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.deadline import Deadline, OutOfTime
from hornbook.symbolic.knowledge.chinese import is_unspaced_chinese
from hornbook.symbolic.knowledge.forward_chaining import apply_rules
from hornbook.symbolic.knowledge.question_parser import QuestionParser
from hornbook.symbolic.knowledge.questions import AGE, COLOUR, answer_question, facts_for
from hornbook.symbolic.knowledge.semantic_net import NETWORKS
from hornbook.symbolic.knowledge.sentences import parse_knowledge_base
from hornbook.symbolic.knowledge.statements import CAN, KnowledgeBase, canonical_name
from hornbook.symbolic.knowledge.wordnet import DEBIAN, WordNet
from hornbook.symbolic.shipped import read_file_or_example

_VERDICTS = (tr_noop("yes"), tr_noop("no"), tr_noop("ambiguous"), tr_noop("unknown"), tr_noop("gave up"))


def ask(
    question: str | None = None,
    *,
    facts: str | Path | None = None,
    wordnet: bool | str | Path = False,
    time: str | float | None = None,
    docs: str | Path | None = None,
    clues: object = None,
    test: object = None,
    threshold: float | None = None,
    encoder: str | Path | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Ask a semantic network, which proves its answer, or ask Watson, which weighs the evidence in `docs`.

    Args:
        question: A question, or a clue for Watson. It may be left out if there is a `test`.
        facts: A file of facts and rules. If there is no other source, it is the built-in "animals", or
            "animals-zh" for a question in Chinese.
        wordnet: True to use Debian's copy of WordNet, or the folder of another copy.
        time: The network's time limit, in seconds or as text such as "2m". By default it is 10 seconds.
        docs: Watson's documents: a folder, a file, the built-in "elements", or "wordnet".
        clues: Watson's training set, a table with the columns `clue` and `answer`. By default it is generated.
        test: A test set of the same form, on which Watson is scored.
        threshold: The confidence that Watson needs in order to answer. By default it is 0.5.
        encoder: A sentence encoder, as a hub id or a folder, by which Watson also searches by meaning.
        encoding: The encoding of the files. By default it is detected.

    Returns:
        A dictionary with the `answer` and `notes`. The network adds the `chain` of links that proves a yes or a no, or
        else `answers`, each with its chain. Watson adds its `confidence`, its `candidates`, and `metrics` for a test.
    """
    if docs is None and any(option is not None for option in (clues, test, threshold, encoder)):
        raise HornbookError(
            tr("--clues, --test, --threshold and --encoder are Watson's. Give it documents with --docs.")
        )
    if docs is not None and (facts is not None or time is not None):
        raise HornbookError(tr("--facts and --time are the semantic network's. Leave them out, or leave out --docs."))
    if not (question and question.strip()) and test is None:
        raise HornbookError(tr('Give a question, such as: hornbook ask "Can a penguin fly?"'))
    lexicon = None
    if wordnet or docs == "wordnet":
        lexicon = WordNet(DEBIAN if isinstance(wordnet, bool) else existing(wordnet))
    if docs is not None:
        from hornbook.verbs.ask_documents import ask_watson  # This imports NumPy and SciPy, which take time.

        threshold = 0.5 if threshold is None else threshold
        return ask_watson(question, docs, clues, test, threshold, lexicon, encoder, encoding)
    kb = KnowledgeBase()
    if facts or not lexicon:
        built_in = "animals-zh" if is_unspaced_chinese((question or "").strip()) else "animals"
        kb = parse_knowledge_base(*read_file_or_example(facts or built_in, NETWORKS, encoding))
    return _ask_network(question or "", kb, lexicon, Deadline(parse_seconds(10 if time is None else time)))


def describe_answers(result: dict[str, Any]) -> list[str]:
    """Each answer of the semantic network, and under it the links that prove it."""
    lines = []
    for answer in result.get("answers") or [result]:
        lines.append(tr(answer["answer"]) if answer["answer"] in _VERDICTS else answer["answer"])
        lines += [f"  {link}" for link in answer.get("chain", [])]
    return lines


def _ask_network(question: str, kb: KnowledgeBase, wordnet: WordNet | None, deadline: Deadline) -> dict[str, Any]:
    known_names = set(kb.spelling)  # This is a copy, because the parser adds the names in the question.

    def is_known(name: str) -> bool:
        if canonical_name(name) in known_names:
            return True
        return wordnet is not None and (name in wordnet or bool(wordnet.senses(name)))

    try:
        parsed = QuestionParser(question, kb, is_known).question()
    except HornbookError as error:
        raise HornbookError(tr("The question: {error}", error=error)) from None
    query = parsed.statements[0]
    nouns = [query.subject] if query.relation == CAN else [query.subject, query.object]
    if parsed.category not in (COLOUR, AGE):
        nouns.append(parsed.category)
    typed_nouns = [kb.spelling[noun] for noun in nouns if noun in kb.spelling]
    notes = [tr("Nothing is known of {noun!r}.", noun=noun) for noun in typed_nouns if not is_known(noun)]
    if notes and not wordnet:
        notes.append(tr("Give your own facts with --facts, or add --wordnet."))
    try:
        result = answer_question(apply_rules(facts_for(parsed, kb), wordnet, deadline), parsed)
    except OutOfTime:
        result = {"answer": "gave up", "chain": []}
        notes.append(tr("Time ran out, so there may yet be an answer. Allow more with --time."))
    return {"question": question, **result, "notes": notes}

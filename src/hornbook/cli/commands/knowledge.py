"""The commands `consult`, `dendral`, `ask` and `translate`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.keyboard import accept_any_bytes
from hornbook.cli.output import print_json, print_table, remark, say
from hornbook.cli.wildcards import expanded
from hornbook.data.folders import is_on_disk
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.report.text import tr_counted

if TYPE_CHECKING:
    from hornbook.symbolic.knowledge.mycin import Consultation
    from hornbook.symbolic.knowledge.mycin_rules import Beliefs, Parameter

Trace = Annotated[bool, Option("--trace", help="Show each step of the reasoning.")]


@app.command()
def consult(
    rules: Annotated[str, Argument(metavar="RULES", help="A rule base, or the built-in bacteria or training.")],
    answers: Annotated[
        str | None, Option(metavar="FILE", help="Lines of `parameter: answer`. By default you are asked.")
    ] = None,
    trace: Trace = False,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Consult an expert system, as MYCIN did. At a question, type `why` or `how PARAMETER` for an explanation.

    Example: hornbook consult bacteria
    """
    from hornbook.verbs import consult as verb

    accept_any_bytes()
    result = verb.consult(rules, _ask_user if answers is None else answers, encoding=encoding)
    if json:
        return print_json(result)
    if trace:
        _say_all([*result["trace"], ""])
    _say_all([*result["how"], ""])
    rows: list[tuple[object, ...]] = []
    for goal, beliefs in result["conclusions"].items():
        rows += [(goal, belief["value"], belief["cf"]) for belief in beliefs] or [(goal, tr("unknown"), None)]
    print_table([tr("goal"), tr("value"), tr("certainty")], rows)
    return _say_all(result["notes"])


def _ask_user(parameter: "Parameter", consultation: "Consultation") -> "Beliefs":
    """Ask until the answer can be read. After the end of the input, every answer is "unknown"."""
    from hornbook.symbolic.knowledge.built_in_texts import tr_built_in

    rule_base = consultation.rule_base
    if not consultation.asked:
        remark(
            *map(tr_built_in, rule_base.notes),
            tr("Answer as in `yes`, `yes 0.7` or `unknown`; or type `why` or `how NAME`."),
        )
    choices = {"yes_no": tr("yes, no"), "number": tr("a number")}.get(parameter.kind) or ", ".join(parameter.values)
    while True:
        remark(f"{tr_built_in(parameter.question or '')} ({choices}) ", end="")
        line = sys.stdin.readline().removeprefix("\ufeff").strip()
        if not sys.stdin.isatty():
            remark(line)
        word, _, rest = line.lower().rstrip("?？").partition(" ")
        if word not in parameter.values:
            word = {"为什么": "why", "如何": "how"}.get(word, word)
        try:
            if word not in ("why", "how") or word in parameter.values:
                return parameter.read_answer(line)
            if word == "why":
                remark(*consultation.why())
            else:
                subject = rule_base.parameter(rest.strip() or rule_base.goals[0])
                remark(*consultation.how(subject.name))
        except HornbookError as error:
            if not sys.stdin.isatty():  # Asking again would give each later line of a pipe to the wrong question.
                raise
            remark(str(error))


@app.command()
def dendral(
    formula: Annotated[str, Argument(metavar="FORMULA", help="A molecular formula, such as C8H18O.")],
    spectrum: Annotated[
        str | None, Argument(metavar="SPECTRUM", help="A MassBank record, or a list of masses and intensities.")
    ] = None,
    rules: Annotated[str | None, Option(metavar="FILE", help="Your own chemistry, or the built-in aliphatic.")] = None,
    top: Annotated[int | None, Option(help="The number to show. By default all, or ten if ranked.")] = None,
    time: Annotated[str, Option(help="Give up after this long.")] = "30s",
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """List the structures of a formula that have no rings, and rank them by a mass spectrum.

    Example: hornbook dendral C5H10O peaks.txt
    """
    from hornbook.verbs import dendral as verb

    if top is None and spectrum and not json:
        top = 10
    result = verb.dendral(formula, spectrum, rules=rules, top=top, time=time, encoding=encoding)
    if json:
        return print_json(result)
    _say_all(tr("Plan: {reason}", reason=reason) for reason in result["plan"])
    if spectrum and result["structures"]:
        _print_ranking(result["structures"])
    else:
        _say_all(structure["smiles"] for structure in result["structures"])
    structures = tr_counted(result["count"], "structure")
    count = tr("{structures} of {formula} without rings", structures=structures, formula=result["formula"])
    if result["status"] != "complete":
        summary = tr("Gave up after {count}; more may exist. Allow more with --time.", count=count)
    elif spectrum or rules:
        summary = tr("{count} that the rules allow.", count=count)
    else:
        summary = tr("{count}.", count=count)
    return remark(*result["notes"], summary)


def _print_ranking(structures: list[dict[str, Any]]) -> None:
    ranking = [(rank, structure["score"], structure["smiles"]) for rank, structure in enumerate(structures, 1)]
    print_table([tr("rank"), tr("score"), tr("structure")], ranking)
    best = structures[0]
    say(tr("\nThe peaks that {smiles} should give, in percent:", smiles=best["smiles"]))
    peaks = [(peak["mass"], peak["predicted"], peak["measured"], "; ".join(peak["ions"])) for peak in best["peaks"]]
    print_table(["m/z", tr("predicted"), tr("measured"), tr("ion")], peaks)


@app.command()
def ask(
    question: Annotated[list[str] | None, Argument(metavar="QUESTION", help="A question or a clue.")] = None,
    facts: Annotated[str | None, Option(metavar="FILE", help="Facts and rules, or the built-in animals.")] = None,
    wordnet: Annotated[bool, Option("--wordnet", help="Also use WordNet, from Debian's wordnet-base.")] = False,
    wordnet_folder: Annotated[str | None, Option(metavar="FOLDER", help="Use the WordNet that is here.")] = None,
    time: Annotated[str | None, Option(help="The network gives up after this long. By default 10s.")] = None,
    docs: Annotated[
        str | None, Option(metavar="FOLDER", help="Watson's documents, or the built-in elements or wordnet.")
    ] = None,
    clues: Annotated[str | None, Option(metavar="TABLE", help="A training set of columns clue and answer.")] = None,
    test: Annotated[str | None, Option(metavar="TABLE", help="A test set of other solved clues.")] = None,
    threshold: Annotated[float | None, Option(help="The confidence that an answer needs. By default 0.5.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="MODEL", help="A sentence encoder, by which Watson also searches by meaning.")
    ] = None,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Ask a semantic network a question. With --docs, ask Watson.

    Example: hornbook ask "Can a penguin fly?"
    """
    from hornbook.verbs import ask as verb

    result = verb.ask(
        " ".join(question or []),
        facts=facts,
        wordnet=wordnet_folder or wordnet,
        time=time,
        docs=docs,
        clues=clues,
        test=test,
        threshold=threshold,
        encoder=encoder,
        encoding=encoding,
    )
    remark(*result["notes"])
    if json:
        print_json(result)
    elif docs is not None:
        _print_evidence(result)
    else:
        _say_all(verb.describe_answers(result))


def _print_evidence(result: dict[str, Any]) -> None:
    if "question" in result:
        answer = result["answer"] or tr("No answer")
        say(tr("{answer} (confidence {confidence:.2f})", answer=answer, confidence=result["confidence"]))
    if candidates := result.get("candidates"):
        say(tr("\nFrom {document}: {passage}\n", document=candidates[0]["document"], passage=candidates[0]["passage"]))
        columns = [{tr_noop("confidence"): candidate["confidence"], **candidate["scores"]} for candidate in candidates]
        rows = ([tr(name), *(f"{column[name]:.2f}" for column in columns)] for name in columns[0])
        print_table([tr("evidence"), *(candidate["answer"] for candidate in candidates)], rows)
    if "metrics" in result:
        print_table([tr("metric"), tr("value")], result["metrics"].items())


@app.command()
def translate(
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="INPUT", callback=expanded, help="Sentences or files. By default the dictionary's samples."),
    ] = None,
    rules: Annotated[str, Option(metavar="FILE", help="A coded dictionary, or the built-in russian.")] = "russian",
    trace: Trace = False,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Translate by a dictionary and six rules, as at Georgetown in 1954.

    Example: hornbook translate --rules russian "Benzin poluchayut iz nefti."
    """
    from hornbook.verbs import translate as verb

    texts = [Path(item) if is_on_disk(item) or item.lower().endswith(".txt") else item for item in inputs or []]
    result = verb.translate(texts, rules=rules, encoding=encoding)
    if result["unknown"]:
        remark(tr("Not in the dictionary: {unknown}.", unknown=", ".join(result["unknown"])))
    if json:
        return print_json(result)
    for sentence in result["sentences"]:
        if trace or not inputs:
            say(sentence["source"])
        if trace:
            _say_all(f"  {step}" for step in sentence["trace"])
        say(sentence["translation"])
    return None


def _say_all(lines: Iterable[str]) -> None:
    say("".join(f"{line}\n" for line in lines), end="")

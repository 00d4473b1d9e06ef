"""Turning Prolog's error terms into messages for the user."""

import difflib

from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.logic.prolog import libraries
from hornbook.symbolic.logic.prolog.loader import ProgramLoader
from hornbook.symbolic.logic.prolog.machine import PrologMachine
from hornbook.symbolic.logic.prolog.values import PrologError, has_functor, term_variables
from hornbook.symbolic.terms import Term

_TEMPLATES = {
    ("instantiation_error", 0): tr_noop("a variable has no value yet"),
    ("type_error", 2): tr_noop("expected {0}, but found {1}"),
    ("domain_error", 2): tr_noop("expected {0}, but found {1}"),
    ("evaluation_error", 1): tr_noop("the arithmetic has no result ({0})"),
    ("existence_error", 2): tr_noop("there is no {0} {1}"),
    ("permission_error", 3): tr_noop("no permission to {0} the {1} {2}"),
    ("syntax_error", 1): tr_noop("the text is not well formed ({0})"),
    ("representation_error", 1): tr_noop("expected a {0}"),
    ("resource_error", 1): tr_noop("a result is past the limit on {0}"),
    ("format", 1): "{0}",
}
_PLAIN_WORDS = {
    "callable": tr_noop("a goal"),
    "evaluable": tr_noop("a number or an arithmetic function"),
    "finite_term": tr_noop("term that does not contain itself"),
    "zero_divisor": tr_noop("division by zero"),
    "float_overflow": tr_noop("too large for a float"),
    "integer_size": tr_noop("the size of an integer"),
}
_PERMISSION_TEMPLATES = {
    "modify": tr_noop("{2} is built in, and cannot be changed. Is a full stop or ':-' misplaced?"),
    "access": tr_noop("{2} is built in, and has no clauses. Test for that with predicate_property(Goal, built_in)"),
    "load": tr_noop("cannot load {2}. A program that is in a file may load the files in its own folder, and no others"),
    "read": tr_noop("there is no input to read. Give read_line"),
}
_UNMENTIONED_GOALS = ("throw", "$throw", "$next", "$clause", "$load", "$copy", "$fd_bound")
"""It would not help the user to read that the error was in one of these goals."""
_UNSUPPORTED = {
    name: feature
    for feature, names in {
        tr_noop(
            "files, other than the programs that it loads"
        ): "open close see seen tell told exists_file delete_file",
        tr_noop("commands"): "shell process_create",
        tr_noop("terms that change"): "setarg nb_setarg",
        tr_noop("attributed variables"): "put_attr get_attr",
        tr_noop("threads"): "thread_create",
    }.items()
    for name in names.split()
}


def describe_error(machine: PrologMachine, ball: Term, goal: Term) -> str:
    """Return the message for an uncaught ball. `goal` is the goal that threw it, or None if that is not known."""

    def short(term: Term) -> str:
        try:
            text = machine.text(term, quoted=type(term) is not str)
        except PrologError:
            return tr("a huge term")
        return text if len(text) < 200 else text[:200] + "..."

    machine.names = {variable: variable.name for variable in term_variables(("", ball, goal))}
    formal = ball[1] if has_functor(ball, "error", 2) else None
    kind, *details = formal if type(formal) is tuple else (formal,)
    if (kind, len(details)) not in _TEMPLATES:
        return tr("nothing caught the exception {ball}.", ball=short(ball))
    if kind == "existence_error" and details[0] == "procedure":
        missing = details[1]
        key = missing[1:] if has_functor(missing, "/", 2) else None
        if key and short(key[0]) in _UNSUPPORTED:
            name = short(key[0])
            return tr(
                "this Prolog has no {feature}. Write the program without {name}.",
                feature=tr(_UNSUPPORTED[name]),
                name=name,
            )
        return _unknown_predicate(machine, short(missing), key)
    template = _TEMPLATES[kind, len(details)]
    if kind == "permission_error":
        template = _PERMISSION_TEMPLATES.get(short(details[0]), template)
    details = [
        tr(_PLAIN_WORDS[detail]) if type(detail) is str and detail in _PLAIN_WORDS else detail for detail in details
    ]
    message = tr(template).format(*map(short, details))
    if type(goal) is tuple and goal[0] not in _UNMENTIONED_GOALS:
        if goal[0] == "$fd_post":
            goal = goal[1]
        message = tr("in {goal}, {message}", goal=short((goal[0].removeprefix("$"), *goal[1:])), message=message)
    return message if message.endswith(("?", "？")) else tr("{message}.", message=message)


def _unknown_predicate(machine: PrologMachine, wanted: str, key: Term) -> str:
    """Say that a predicate does not exist, and suggest an import, a spelling or a declaration."""
    for module in machine.modules.values():
        if key in module.defined:
            return tr(
                "{wanted} belongs to the module {name}. Import it, or write {name}: before it.",
                wanted=wanted,
                name=module.name,
            )
    file = libraries.file_of(key) if key and type(key[0]) is str else None
    if file:
        return tr(
            "there is no predicate {wanted}. Add: :- use_module(library({library})).",
            wanted=wanted,
            library=file.removeprefix("library/"),
        )
    if missing := machine.state(ProgramLoader).missing_libraries:
        return tr(
            "there is no predicate {wanted}. If it is in library({missing}), this Prolog does not have it.",
            wanted=wanted,
            missing=missing[-1],
        )
    keys = [key for module in machine.modules.values() for key in module.procedures]
    for name in difflib.get_close_matches(wanted.rpartition("/")[0], libraries.files_by_name(), n=1, cutoff=0.8):
        keys += [key for file in libraries.files_by_name()[name] for key in libraries.library(file).predicates]
    names = [f"{name}/{arity}" for name, arity in keys if not name.startswith("$")]
    if nearest := difflib.get_close_matches(wanted, names, n=1, cutoff=0.8):
        return tr("there is no predicate {wanted}. Did you mean {nearest}?", wanted=wanted, nearest=nearest[0])
    return tr(
        "there is no predicate {wanted}. Define it, or if it may have no clauses, add: :- dynamic {wanted}.",
        wanted=wanted,
    )

"""Generated inputs for every symbolic system, at any size. No search was tuned on them.

Each writer is given a file's path, a count and a seeded generator. It gives a verb, its arguments and its options.
"""

import random
from functools import partial

import hornbook

_PATIENT = {"time": "5m"}
_BLOCKS = """(define (domain blocks) (:predicates (on ?x ?y) (low ?x) (clear ?x))
  (:action down :parameters (?x ?y) :precondition (and (on ?x ?y) (clear ?x))
    :effect (and (low ?x) (clear ?y) (not (on ?x ?y))))
  (:action up :parameters (?x ?y) :precondition (and (low ?x) (clear ?x) (clear ?y) (not (= ?x ?y)))
    :effect (and (on ?x ?y) (not (low ?x)) (not (clear ?y)))))"""


def _text(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def _word(number):
    """A different one for each number."""
    return "".join(["ba", "ke", "di", "go", "lu", "ma", "ne", "pi", "ro", "tu"][int(digit)] for digit in f"{number:03}")


def _prose(rng, words, vocabulary):
    """As frequent as Zipf's law has them."""
    return " ".join(_word(int(vocabulary ** rng.random()) - 1) for _ in range(words))


def georgetown(path, sentences, rng):
    entries = (f"{_word(n)}- | a{n} | b{n} | {rng.choice((110, 121, 151))} 25" for n in range(sentences))
    rules = _text(path.with_suffix(".rules"), [*entries, "-ya | of | | 131 221"])
    lines = (_prose(rng, 10, sentences).replace(" ", "ya ", 3) + "." for _ in range(sentences))
    return "translate", [_text(path, lines)], {"rules": rules}


def logic_theorist(path, goals, rng):
    shapes = ("({0} -> ~{0}) -> ~{0}", "{1} -> ({0} -> {1})", "{0} -> {0} | {0}", "~{0} | {0}", "{0} -> ~~{0}")
    lines = (f"prove {shapes[n % 5].format(f'(p{n} | q)', f'r{rng.randrange(9)}')}" for n in range(goals))
    return "prove", [_text(path, lines)], {"method": "logic-theorist", **_PATIENT}


def wang(path, premises, rng):
    lines = [f"p{n} & p{rng.randrange(n + 1)} -> p{n + 1}" for n in range(premises)]
    return "prove", [_text(path, ["p0", *rng.sample(lines, premises), f"prove p{premises}"])], _PATIENT


def wu(path, claims, rng):
    """The line through the midpoints of two sides is parallel to the third, in triangles within triangles."""
    lines, points, goals = ["points A, B, C"], ["A", "B", "C"], []
    for n in range(claims):
        a, b, c = rng.sample(points, 3)
        lines += [f"M{n} = midpoint({a}, {b})", f"N{n} = midpoint({a}, {c})"]
        goals.append(f"prove parallel(M{n}, N{n}, {b}, {c})")
        points.append(f"M{n}")
    return "prove", [_text(path, lines + goals)], _PATIENT


def prolog(path, facts, rng):
    rules = [
        "above(X, Y) :- parent(X, Y).",
        "above(X, Z) :- parent(X, Y), above(Y, Z).",
        "count(N) :- forall(above(p0, X), asserta(seen(X))), aggregate_all(count, retract(seen(_)), N).",
    ]
    lines = (f"parent(p{rng.randrange(n)}, p{n})." for n in range(1, facts))
    return "query", [_text(path, [*lines, *rules]), "count(N)"], _PATIENT


def dendral(path, carbons, rng):
    peaks = (f"{mass} {rng.randrange(1, 1000)}" for mass in range(27, 14 * carbons + 19))
    return "dendral", [f"C{carbons}H{2 * carbons + 2}O", _text(path, peaks)], _PATIENT


def eliza(path, turns, rng):
    openings = ("I am", "my", "I want", "why do you", "yes", "")
    return "chat", ["eliza"], {"lines": [f"{rng.choice(openings)} {_prose(rng, 8, 1000)}" for _ in range(turns)]}


def shrdlu(path, turns, rng):
    things = [f"{size} {colour} block" for size in ("small", "big") for colour in ("red", "green", "blue", "pink")]
    shapes = ("put the {} on the {}", "is the {} left of the {}?", "what is on the {}?", "why did you move the {}?")
    lines = [rng.choice(shapes).format(*rng.sample(things, 2)) for _ in range(turns)]
    return "chat", ["shrdlu"], {"world": _text(path, things), "lines": lines}


def semantic_net(path, names, rng):
    lines = [f"a kind{n} is a kind{rng.randrange(n)}" for n in range(1, names // 10)]
    lines += [f"pet{n} is a kind{rng.randrange(names // 10)}" for n in range(names)]
    lines += [f"pet{n} likes toy{rng.randrange(names)}" for n in range(names)]
    lines += ["a kind0 can play", "if ?x likes ?t and ?y likes ?t and ?y can play then ?x knows ?y"]
    return "ask", ["Who knows pet0?"], {"facts": _text(path, lines), **_PATIENT}


def mycin(path, rules, rng):
    signs, causes = range(rules // 2), range(rules // 10)
    lines = [f"goal {', '.join(f'cause{n}' for n in causes)}", *(f"parameter cause{n}: yes or no" for n in causes)]
    lines += [f'parameter sign{n}: yes or no ask "Is there sign {n}?"' for n in signs]
    for n in range(rules):
        one, other = rng.sample(signs, 2)
        lines.append(f"rule {n}: if sign{one} is yes and sign{other} is no then cause{n // 10} is yes (0.4)")
    answers = _text(path.with_suffix(".answers"), (f"sign{n}: {rng.choice(('yes', 'no'))}" for n in signs))
    return "consult", [_text(path, lines)], {"answers": answers}


def watson(path, documents, rng):
    texts = [". ".join(_prose(rng, 15, 20_000).capitalize() for _ in range(8)) for _ in range(documents)]
    docs = _text(path, (f"# {_word(20_000 + n)}\n{text}." for n, text in enumerate(texts)))
    return "ask", [texts[0].partition(".")[0]], {"docs": docs}


def strips(path, blocks, rng):
    def towers():
        order = rng.sample(range(blocks), blocks)
        facts = [f"(on b{top} b{order[n - 1]})" if n % 5 else f"(low b{top})" for n, top in enumerate(order)]
        return " ".join([*facts, *(f"(clear b{top})" for top in order[4::5])])

    objects = " ".join(f"b{n}" for n in range(blocks))
    problem = f"(define (problem p) (:domain blocks) (:objects {objects}) (:init {towers()}) (:goal (and {towers()})))"
    return "plan", [_text(path.with_suffix(".pddl"), [_BLOCKS]), _text(path, [problem])], _PATIENT


def life(path, side, rng):
    rows = ("".join(rng.choices(".O", (2, 1), k=side)) for _ in range(side))
    return "life", [_text(path, rows)], {"steps": 120, **_PATIENT}


def _match(player, path, games, rng):
    return "play", ["connect-four", player, "random"], {"games": games}


# Each system's writer and its counts: a small one, and one that makes ten times the usual work.
_INPUTS = {
    "georgetown": (georgetown, 100, 10_000),
    "logic-theorist": (logic_theorist, 5, 500),
    "wang": (wang, 10, 1000),
    "wu": (wu, 2, 20),
    "prolog": (prolog, 200, 20_000),
    "dendral": (dendral, 5, 11),
    "eliza": (eliza, 50, 10_000),
    "shrdlu": (shrdlu, 10, 300),
    "semantic-net": (semantic_net, 50, 5000),
    "mycin": (mycin, 50, 5000),
    "watson": (watson, 50, 5000),
    "strips": (strips, 5, 100),
    "life": (life, 32, 1000),
    "minimax": (partial(_match, "minimax:depth=4"), 2, 200),
    "mcts": (partial(_match, "mcts:simulations=100"), 2, 100),
}


def _call(verb, arguments, options, lines):
    result = getattr(hornbook, verb)(*arguments, **options)
    return [result.respond(line) for line in lines] if lines else result


def jobs(folder):
    """Each system at each size: its name, the count, the command line, its standard input, and the same as a call."""
    folder.mkdir(parents=True, exist_ok=True)
    for system, (write, *counts) in _INPUTS.items():
        for count in counts:
            verb, arguments, options = write(folder / f"{system}-{count}.txt", count, random.Random(0))
            lines = options.pop("lines") if verb == "chat" else []
            words = [verb, *arguments, *(word for name, value in options.items() for word in (f"--{name}", value))]
            typed = "".join(f"{line}\n" for line in lines)
            yield system, f"{count:,}", list(map(str, words)), typed, partial(_call, verb, arguments, options, lines)

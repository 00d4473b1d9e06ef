"""Planning, the dialogue that is built on it, and Life."""

from hornbook.catalogue.entry import Entry

ENTRIES = [
    Entry(
        "strips",
        1971,
        "Plans from actions' preconditions, additions and deletions, written in PDDL.",
        "Fikes and Nilsson, STRIPS: A New Approach to the Application of Theorem Proving to Problem Solving (1971)",
        "hornbook.symbolic.planning.strips",
        commands={"plan": "hornbook plan"},
    ),
    Entry(
        "shrdlu",
        1971,
        "Talks about a world of blocks: obeys, answers, asks back, and explains its moves.",
        "Winograd, Procedures as a Representation for Data in a Computer Program for Understanding Natural Language "
        "(1971)",
        "hornbook.symbolic.language.shrdlu.dialogue",
        commands={"chat": "hornbook chat shrdlu"},
    ),
    Entry(
        "life",
        1970,
        "Cells live and die by their neighbours, on a grid with no edge.",
        'Gardner, The Fantastic Combinations of John Conway\'s New Solitaire Game "Life" (1970)',
        "hornbook.symbolic.life.hashlife",
        commands={"simulate": "hornbook life gun --steps 300"},
    ),
]

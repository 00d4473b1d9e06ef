"""Expert systems, semantic networks, question answering, and language by rules."""

from hornbook.catalogue.entry import Entry

ENTRIES = [
    Entry(
        "georgetown",
        1954,
        "Translation by a coded dictionary and six rules.",
        'Dostert, "The Georgetown-I.B.M. Experiment", 1955',
        "hornbook.symbolic.language.georgetown",
        commands={"translate": 'hornbook translate --rules russian "Benzin poluchayut iz nefti." --trace'},
    ),
    Entry(
        "dendral",
        1965,
        "A molecule's structure from its mass spectrum: plan, generate, test.",
        'Buchanan, Sutherland and Feigenbaum, "Heuristic DENDRAL", 1969',
        "hornbook.symbolic.knowledge.dendral",
        commands={"elucidate": "hornbook dendral C4H10O"},
    ),
    Entry(
        "eliza",
        1966,
        "Conversation by ranked keywords, decomposition and reassembly.",
        'Weizenbaum, "ELIZA: A Computer Program for the Study of Natural Language Communication", 1966',
        "hornbook.symbolic.language.eliza",
        commands={"chat": "hornbook chat eliza"},
    ),
    Entry(
        "semantic-net",
        1968,
        "Facts as links, inherited with exceptions; rules; WordNet.",
        'Quillian, "Semantic Memory", 1968',
        "hornbook.symbolic.knowledge.semantic_net",
        commands={"ask": 'hornbook ask "Can Pip fly?" --facts animals'},
    ),
    Entry(
        "mycin",
        1975,
        "An expert system: backward chaining, certainty factors, why and how.",
        'Shortliffe and Buchanan, "A Model of Inexact Reasoning in Medicine", 1975',
        "hornbook.symbolic.knowledge.mycin",
        commands={"consult": "hornbook consult bacteria"},
    ),
    Entry(
        "watson",
        2011,
        "Question answering: candidates, evidence scores and a learnt confidence.",
        'Ferrucci and others, "Building Watson: An Overview of the DeepQA Project", 2010',
        "hornbook.symbolic.knowledge.watson",
        commands={"ask": 'hornbook ask "This gas makes balloons float" --docs elements'},
    ),
]

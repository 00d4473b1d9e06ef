"""Explanations of the systems of logic and knowledge."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "logic-theorist": Explanation(
        problem=tr_noop("Can a machine prove theorems, a task that was thought to need human insight?"),
        idea=tr_noop(
            "Work backward from the goal, as a person does, and try only the steps that look promising. Each theorem "
            "that is proved becomes a tool for the next. The original proved 38 of the first 52 theorems in chapter 2 "
            "of Principia Mathematica."
        ),
        formulas=[r"A, \quad A \to B \quad \vdash \quad B"],
        rule=tr_noop(
            "Substitution: the goal is an instance of a theorem. Detachment: to prove B from A → B, prove A. Chaining: "
            "to prove A → C from A → B, prove B → C."
        ),
        diagram=Flow(
            [
                [tr_noop("a goal to prove")],
                [tr_noop("try substitution")],
                [tr_noop("it fits: proved"), tr_noop("detachment or chaining")],
            ],
            Arrow(2, 0, tr_noop("a new subgoal")),
        ),
    ),
    "wang": Explanation(
        problem=tr_noop(
            "A heuristic prover can miss a proof, and cannot tell that a formula is false. Is there a method that "
            "always answers?"
        ),
        idea=tr_noop(
            "Write the claim as a sequent, and remove its connectives one at a time, each by a fixed rule. Every step "
            "makes it simpler, so in propositional logic the process always ends, with a proof or a counter-example."
        ),
        formulas=[r"(\Gamma \vdash A \to B) \quad \Leftrightarrow \quad (\Gamma, A \vdash B)"],
        rule=tr_noop(
            "A sequent says that if all on the left of ⊢ is true, something on the right is. This is one of the rules. "
            "A sequent with the same formula on both sides is an axiom."
        ),
        diagram=Flow(
            [
                [tr_noop("a sequent")],
                [tr_noop("remove one connective")],
                [tr_noop("all axioms: proved"), tr_noop("other atoms: refuted")],
            ],
            Arrow(1, 0, tr_noop("each branch")),
        ),
    ),
    "wu": Explanation(
        problem=tr_noop(
            "Proofs in geometry seem to need a clever construction each time. Can calculation replace the cleverness?"
        ),
        idea=tr_noop(
            "Give the points coordinates, so that each hypothesis and the conclusion become polynomial equations. Put "
            "the hypotheses in triangular form, and divide the conclusion by them in turn. If nothing remains, the "
            "theorem holds, apart from degenerate figures."
        ),
        formulas=[r"I g = \sum_i q_i f_i + R"],
        rule=tr_noop(
            "g is the conclusion, and each f = 0 follows from the hypotheses. I is a product of their leading "
            "coefficients. If R = 0, then g = 0 wherever I is not zero."
        ),
        diagram=Flow(
            [
                [tr_noop("write the figure as polynomials")],
                [tr_noop("triangular form")],
                [tr_noop("divide the conclusion")],
                [tr_noop("remainder 0: proved"), tr_noop("otherwise: not proved")],
            ]
        ),
    ),
    "prolog": Explanation(
        problem=tr_noop("Can we state only what is true, and leave the machine to work out the answers?"),
        idea=tr_noop(
            "A program is facts and rules. To answer a query, find a rule whose head matches it, and then prove the "
            "rule's conditions in the same way. Unification fills in the variables. At a dead end, go back and try the "
            "next rule."
        ),
        formulas=[r"H \leftarrow B_1 \land B_2 \land \ldots \land B_n"],
        rule=tr_noop(
            "This is a Horn clause: the head H holds if every B does. A fact has no B. Resolution replaces a goal that "
            "unifies with H by the goals B."
        ),
        diagram=Flow(
            [
                [tr_noop("take the first goal")],
                [tr_noop("unify with a clause's head")],
                [tr_noop("none fits: backtrack"), tr_noop("its body gives new goals")],
            ],
            Arrow(2, 0, tr_noop("until none is left")),
        ),
    ),
    "mycin": Explanation(
        problem=tr_noop(
            "A doctor must choose a treatment for an infection from evidence that is incomplete and uncertain."
        ),
        idea=tr_noop(
            "Write the specialist's knowledge as if-then rules, each with a certainty factor. Reason backward from the "
            "question, and ask the user only what the rules need. Since the rules are kept apart from the program, it "
            "can say why it asks and how it knows."
        ),
        formulas=[r"\mathrm{CF} = a + b (1 - a)"],
        rule=tr_noop(
            "Certainty runs from -1 to 1. Two rules that support one conclusion with certainties a and b combine like "
            "this: 0.6 and 0.5 give 0.8."
        ),
        diagram=Flow(
            [
                [tr_noop("something to find out")],
                [tr_noop("no rule: ask the user"), tr_noop("test each rule's premise")],
                [tr_noop("combine the certainties")],
            ],
            Arrow(1, 0, tr_noop("a new subgoal")),
        ),
    ),
    "dendral": Explanation(
        problem=tr_noop("One chemical formula can have a great many structures. Which one gave this mass spectrum?"),
        idea=tr_noop(
            "Use a chemist's knowledge to cut the search down. First rule out the groups of atoms whose peaks are "
            "missing. Then list the structures that remain, predict the spectrum of each, and compare. It is usually "
            "called the first expert system."
        ),
        rule=tr_noop(
            "Plan, generate and test: keep a structure only if it has no forbidden group, and rank it by how well its "
            "predicted peaks match the measured ones."
        ),
        diagram=Flow(
            [
                [tr_noop("formula and spectrum")],
                [tr_noop("plan: rule out groups")],
                [tr_noop("generate the structures")],
                [tr_noop("test: compare the spectra")],
            ],
            Arrow(0, 3, tr_noop("measured peaks")),
        ),
    ),
    "semantic-net": Explanation(
        problem=tr_noop(
            "Everyday knowledge is vast and full of exceptions. How can it be stored without repeating each fact for "
            "each thing?"
        ),
        idea=tr_noop(
            "Make concepts the nodes of a graph, and relations its links. Store a property once, at the most general "
            "category that has it. Whatever lies below inherits it, unless something more specific says otherwise."
        ),
        rule=tr_noop(
            "Follow the is-a links upward, and let the most specific category decide. Birds fly, but penguins do not, "
            "so a penguin named Pip does not."
        ),
        diagram=Flow(
            [
                ["Pip"],
                [tr_noop("is a penguin: cannot fly")],
                [tr_noop("is a bird: can fly")],
                [tr_noop("is an animal")],
            ]
        ),
    ),
    "watson": Explanation(
        problem=tr_noop("Answer a quiz question on any subject from a library of text, and know when not to answer."),
        idea=tr_noop(
            "No single method is reliable, so use many. Search for many candidate answers, and score each on many "
            "kinds of evidence. A classifier that was trained on solved questions weighs the scores into one "
            "confidence. Watson won Jeopardy! in 2011."
        ),
        formulas=[r"p = \sigma(\sum_j w_j s_j + b)"],
        rule=tr_noop(
            "Each s is one score of a candidate, w is its learnt weight, and σ is the sigmoid. Watson answers only if "
            "the best confidence p is high enough."
        ),
        diagram=Flow(
            [
                [tr_noop("analyse the question")],
                [tr_noop("search for candidates")],
                [tr_noop("right type?"), tr_noop("passages agree?")],
                [tr_noop("learnt confidence")],
                [tr_noop("answer, or pass")],
            ]
        ),
    ),
}

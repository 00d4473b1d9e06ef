"""Usage: check_plans.py PLANS.json, a list of [domain, problem, steps]. Fails at the first plan that is not valid.

The files are read by Fast Downward's parser, so nothing is shared with the planner under test.
"""

import json
import sys
from pathlib import Path

from fast_downward.translate import options, pddl, pddl_parser


def literals(condition):
    if isinstance(condition, pddl.Literal):
        return [condition]
    assert isinstance(condition, pddl.Conjunction | pddl.Truth)
    return [literal for part in condition.parts for literal in literals(part)]


def fact(literal, binding):
    return literal.predicate, *(binding.get(term, term) for term in literal.args)


def holds(condition, binding, state):
    return all((fact(literal, binding) in state) != literal.negated for literal in literals(condition))


def check(domain, problem, steps):
    options.set_options([domain, problem])
    task = pddl_parser.open(domain, problem)
    actions, types = {action.name: action for action in task.actions}, {o.name: o.type_name for o in task.objects}
    subtypes = {(kind.name, kind.basetype_name) for kind in task.types}

    def is_a(kind, wanted):
        return wanted in (kind, "object") or any(is_a(parent, wanted) for child, parent in subtypes if child == kind)

    state = {fact(atom, {}) for atom in task.init if isinstance(atom, pddl.Atom)}
    for step in steps:
        name, *arguments = step.strip("()").split()
        action = actions[name]
        binding = dict(zip((parameter.name for parameter in action.parameters), arguments, strict=True))
        assert all(is_a(types[binding[each.name]], each.type_name) for each in action.parameters), (problem, step)
        assert holds(action.precondition, binding, state), (problem, step)
        state -= {fact(effect.literal, binding) for effect in action.effects if effect.literal.negated}
        state |= {fact(effect.literal, binding) for effect in action.effects if not effect.literal.negated}
    assert holds(task.goal, {}, state), problem


for case in json.loads(Path(sys.argv[1]).read_text()):
    check(*case)

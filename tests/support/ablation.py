"""Markov rules with some left out, to see what each adds."""

from foveal.engine.markov.rules import Rule, Rules


def predicates_of(rules: Rules) -> dict[str, int]:
    """The evidence that the rules read, each with its number of arguments."""
    return {name: rules.arities[name] for rule in rules.rules for name in sorted(rule.reads)}


def rules_without(rules: Rules, *predicates: str) -> Rules:
    """Less those that read any of the predicates."""
    kept = [rule for rule in rules.rules if rule.reads.isdisjoint(predicates)]
    declared = [
        f"{name}({', '.join(rules.kinds.get((name, index), 'value') for index in range(arity))})\n"
        for name, arity in rules.arities.items()
    ]
    return Rules.parse("".join([*declared, *map(_written, kept)]), rules.origin)


def _written(rule: Rule) -> str:
    if rule.hard:
        return f"{rule.text}.\n"
    return "".join(f"{prior.weight} {prior.text or rule.text}\n" for prior in rule.priors)

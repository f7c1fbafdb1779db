"""Reading `--author`."""

from crossjudge.api.launching import Setup
from crossjudge.providers.agents import FAMILIES
from crossjudge.rules.families import canonical_family, family_words, infer_family
from crossjudge.rules.secrets import mask
from crossjudge.rules.text import well_formed
from crossjudge.state.audit import Author
from crossjudge.state.errors import UsageError

HUMAN = "human"


def author_named(setup: Setup, name: str) -> Author:
    """A seat, an agent, a model, a family, FAMILY=MODEL or `human`."""
    declared, _, model = name.strip().rpartition("=")
    word = canonical_family(model)
    if model in setup.settings.config.seats and not declared:
        return Author(name=model, family=setup.seating.named(model).family)
    family = canonical_family(declared) or FAMILIES.get(model) or infer_family(model)
    # An unknown word would differ from every seat's family, and so pass for independent.
    known = {HUMAN, *(seat.family for seat in setup.panel)}
    if not family and (word in known or family_words(word) != (word,) or infer_family(word)):
        family = word
    if not family:
        raise UsageError(
            f"The family of the author '{name}' is not known, and is never guessed.",
            f"Give a seat, a model, FAMILY=MODEL or {HUMAN}.",
        )
    return Author(name=mask(well_formed(model), setup.secrets).text, family=family)

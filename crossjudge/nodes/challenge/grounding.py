"""Holding what a seat cites against the target and the repository."""

from crossjudge.nodes.challenge.case import Target
from crossjudge.nodes.protocol import Step
from crossjudge.rules.challenge.references import placed, readings_of
from crossjudge.rules.challenge.weighing import FEWEST_FOR_A_PATTERN
from crossjudge.state.challenge import Cell, Challenge, Charge, Place, SymptomAnswer


class Grounder:
    """One step's recorded reads."""

    def __init__(self, step: Step, target: Target) -> None:
        self._target, self._sources = target, target.sources(step)

    async def place(self, reference: str, quote: str | None = None) -> Place:
        readings = [
            each._replace(path=self._target.path_meant(each.path))
            for each in readings_of(reference)
        ]
        for reading in readings:
            if file := await self._sources.file(reading.path):
                return placed(reference, quote, reading, file)
        return placed(reference, quote, readings[0], None)

    async def challenge(self, id: str, charge: Charge) -> Challenge:
        place = await self.place(charge.reference, charge.quote)
        places = [place, *[await self.place(each) for each in charge.occurrences]]
        found = len({each.where for each in places if each.grounded})
        note = None
        if len({each.where for each in places}) > 1 and found < FEWEST_FOR_A_PATTERN:
            note = (
                f"It is no pattern: that needs {FEWEST_FOR_A_PATTERN} occurrences, and code found"
                f" {found} of the places."
            )
        return Challenge(**dict(charge) | dict(place), id=id, note=note)

    async def symptom(self, answer: SymptomAnswer) -> SymptomAnswer:
        if answer.status != "resolved" or await self._is_code(answer.reference):
            return answer
        reason = f"Called resolved without citing a line of the code. {answer.reason}"
        return answer.model_copy(update={"status": "unverified", "reason": reason})

    async def cell(self, cell: Cell) -> Cell:
        return cell.model_copy(update={"grounded": await self._is_code(cell.reference)})

    async def _is_code(self, reference: str) -> bool:
        """A line of the symptoms or of the grammar only repeats the question."""
        given, place = self._target.input, await self.place(reference)
        questions = {each.path for each in (given.symptoms, given.grammar) if each}
        return bool(place.grounded and place.line and place.path not in questions)

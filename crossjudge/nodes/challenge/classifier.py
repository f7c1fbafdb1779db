"""Running the user's generator and classifier. A test input only ever goes to standard input."""

from collections.abc import Sequence

from crossjudge.nodes.challenge.rules.filters import MOST_PROBES, classified, generated_probes
from crossjudge.providers.process import Finished, StartError, keyless_environment, run_process
from crossjudge.state.challenge import Commands, Probe
from crossjudge.text.answers import MalformedReplyError
from crossjudge.text.encoding import decode
from crossjudge.text.secrets import Masker

_MOST_OUTPUT_BYTES = 5_000_000
# A classifier that hangs would otherwise take its whole time limit for every input.
_MOST_FAULTS_IN_A_ROW = 3


class CommandError(Exception):
    """A command gave no usable answer. The message is masked."""


class ClassifierRunner:
    def __init__(self, commands: Commands, key_names: Sequence[str]) -> None:
        self._commands = commands
        self._masked = Masker(key_names).text
        self._environment = keyless_environment(key_names)
        # Or a Python classifier would leave its caches in the repository.
        self._environment["PYTHONDONTWRITEBYTECODE"] = "1"

    async def generated(self) -> list[Probe]:
        """Not masked yet, since the classifier must get what the generator wrote."""
        done = await self._run("generator", self._commands.generator, "")
        if done.code:
            raise self._error("generator", done)
        try:
            probes = generated_probes(decode(done.stdout).text)
        except MalformedReplyError as error:
            raise CommandError(f"the generator's output cannot be read: {error}") from None
        if not probes:
            raise CommandError("the generator printed no input")
        return probes

    async def classify(self, probes: Sequence[Probe]) -> list[Probe]:
        """Each probe, masked, with its result or its error."""
        if len(probes) > MOST_PROBES:
            raise CommandError(f"there are more than {MOST_PROBES:,} test inputs")
        answered, faults = [], 0
        for probe in probes:
            outcome = {"error": "it was not tried, since the classifier kept failing"}
            if faults < _MOST_FAULTS_IN_A_ROW:
                try:
                    outcome, faults = {"result": await self._answer(probe.input)}, 0
                except CommandError as error:
                    outcome, faults = {"error": str(error)}, faults + 1
            said = probe.model_dump(include={"input", "section", "why"}, exclude_none=True)
            masked = {field: self._masked(text) for field, text in said.items()}
            answered.append(probe.model_copy(update=outcome | masked))
        return answered

    async def _answer(self, text: str) -> str:
        done = await self._run("classifier", self._commands.classifier, text)
        if result := classified(done.code, decode(done.stdout).text, decode(done.stderr).text):
            return result
        raise CommandError(
            f"{self._error('classifier', done)}, which is neither admitted nor refused"
        )

    async def _run(self, what: str, argv: Sequence[str], stdin: str) -> Finished:
        try:
            done = await run_process(
                argv,
                cwd=self._commands.folder,
                env=self._environment,
                stdin=stdin.encode(),
                timeout=self._commands.timeout,
                most_bytes=_MOST_OUTPUT_BYTES,
            )
        except StartError as error:
            raise CommandError(self._masked(f"the {what} {error}")) from None
        if done.problem:
            raise CommandError(f"the {what} gave no answer: it {done.problem}")
        return done

    def _error(self, what: str, done: Finished) -> CommandError:
        said = self._masked(decode(done.stderr or done.stdout).text).strip().rpartition("\n")[2]
        last_words = f" ({said[-300:]})" if said else ""
        return CommandError(f"the {what} exited with {done.code}{last_words}")

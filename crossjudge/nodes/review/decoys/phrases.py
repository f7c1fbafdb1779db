"""The ways to put each falsehood. `[a|b]` is a choice, and `{word}` comes from the source.

Every title and every claim states the falsehood itself, so that neither could be true.
"""

from typing import NamedTuple

from crossjudge.state.findings import Category


class Wording(NamedTuple):
    title: str
    claim: str
    effect: str
    cure: str


WORDINGS = {
    "unused": Wording(
        "[Unused `{name}`|`{name}` is assigned but never used|`{name}` is never read after it is"
        " set|The value computed for `{name}` is never used by the code that follows]",
        "[`{name}` is never read|`{name}` is set here and never read afterwards"
        "|This stores a value in `{name}`, but no later line reads it"
        "|After this assignment `{name}` is never read, in this block or anywhere below].",
        "[The value has no effect on the result|The code below goes on without it"
        "|Whatever it was meant to control is silently skipped].",
        "[Use `{name}` where it was intended, or drop the assignment"
        "|It looks as if the step that consumed `{name}` was left out].",
    ),
    "undefined": Wording(
        "[Undefined name `{name}`|`{name}` is not defined|`{name}` is used but never defined"
        "|Reference to `{name}`, which is not defined anywhere in this scope]",
        "[`{name}` is not defined here|`{name}` is read here but is never defined"
        "|This line uses `{name}`, which is not defined by anything above it"
        "|The expression needs `{name}`, yet that is not defined as a local or as a parameter].",
        "[This code cannot run as written|Nothing that takes this path can succeed"
        "|The name does not resolve, so the statement fails].",
        "[Define `{name}` first, or pass it in|`{name}` was probably lost in a rename].",
    ),
    "unchecked": Wording(
        "[`err` is not checked|Error from `{name}` is not checked"
        "|The error returned by `{name}` is never checked before going on]",
        "[`err` is not checked|The `err` from `{name}` is never checked"
        "|`{name}` can fail, but its `err` is not checked before the code moves on].",
        "[A failure passes for success|The code continues with a zero value"
        "|The cause of a failure is lost].",
        "[Return early when `err` is not nil|Handle the error right after the call].",
    ),
    "unguarded": Wording(
        "[No {nothing} check on `{name}`|`{name}` is dereferenced with no {nothing} check"
        "|Possible {nothing} dereference: `{name}` is used with no {nothing} check before it]",
        "[`{name}` has no {nothing} check|`{name}` is dereferenced with no {nothing} check above"
        "|There is no {nothing} check on `{name}` anywhere on the way to this line].",
        "[It crashes when the value is absent|A missing value fails here, far from its cause].",
        "[Test `{name}` first and handle the empty case|An early exit on {nothing} would do].",
    ),
    "unreleased": Wording(
        "[`{name}` is never closed|Resource leak: `{name}` is never closed"
        "|`{name}` is opened here and never closed, even on the success path]",
        "[`{name}` is never closed|`{name}` is acquired here and is never closed on any path].",
        "[Each call leaks one handle|A long-lived process runs out of descriptors].",
        "[Close `{name}` once it is no longer needed|The cleanup has to be added].",
    ),
    "dropped": Wording(
        "[`{other}` was dropped|The change drops `{other}`|Regression: `{other}` is dropped]",
        "[The diff drops `{other}`|The change drops `{other}`, which this line relies on"
        "|`{other}` stood just by this line before, and the change drops it].",
        "[Nothing takes its place|The case that it covered is no longer handled"
        "|What relied on it before the change now breaks].",
        "[Restore that line|It should be put back unless its removal was intended].",
    ),
    "not_awaited": Wording(
        "[`{name}` is not awaited|The call to `{name}` is not awaited before going on]",
        "[`{name}` is not awaited|`{name}` is asynchronous, and the call here is not awaited].",
        "[The next step runs before it has finished|Its failures go unseen].",
        "[Wait for it before continuing|The order of effects then depends on timing].",
    ),
    "discarded": Wording(
        "[`{name}` is not returned|Result of `{name}` is not returned"
        "|`{name}` is called but its result is not returned to the caller]",
        "[The result is not returned|`{name}` is called, but its result is not returned"
        "|The call to `{name}` is a bare statement, so what it computes is not returned].",
        "[Callers get no value|The work is done and then lost|Control falls through instead].",
        "[Return the result of the call|The early exit was evidently intended].",
    ),
    "argument_missing": Wording(
        "[`{last}` is not passed|`{name}` is called without `{last}`"
        "|Missing argument: `{last}` is not passed in the call to `{name}`]",
        "[`{last}` is not passed|The call is `{wrong}`, so `{last}` is not passed"
        "|`{name}` is invoked one argument short here, as `{last}` is not passed to it].",
        "[It either fails or falls back on a default that is wrong here"
        "|The result cannot depend on it, as it must|This goes wrong on every call].",
        "[Add `{last}` to the call|`{last}` is available here and should be given].",
    ),
    "arguments_swapped": Wording(
        "[`{name}` gets `{second}` before `{first}`"
        "|Swapped arguments: `{second}` is passed before `{first}` to `{name}`]",
        "[`{second}` comes before `{first}`"
        "|The call passes `{second}` before `{first}`, the reverse of what is needed].",
        "[Each ends up in the other's place|The result is wrong whenever the two differ].",
        "[Swap the two|The order has to match the signature of `{name}`].",
    ),
    "operator": Wording(
        "[Wrong operator in `{wrong}`|`{wrong}` uses `{said}` where the logic needs `{real}`]",
        "[`{wrong}` needs `{real}`|The line evaluates `{wrong}`, where the logic calls for `{real}`"
        "|As written the expression is `{wrong}`, although the operator has to be `{real}`].",
        "[The two give different answers for valid input|Some valid inputs get the wrong result].",
        "[Use `{real}` instead|A test of the boundary would show it].",
    ),
    "number": Wording(
        "[{said} instead of {real}|Wrong value: {said} instead of {real} is ten times too large]",
        "[It says {said} instead of {real}"
        "|The line has {said} instead of {real}, which looks like a stray zero].",
        "[Everything that rests on it is off by a factor of ten|Nothing checks the value later].",
        "[Set it to {real}|The extra digit has to go].",
    ),
    "doubled": Wording(
        "[Line added twice|`{text}` is added twice|Duplicate: `{text}` is added twice in a row]",
        "[This line is added twice|`{text}` is added twice, back to back"
        "|The same line is added twice, with the second copy directly below the first].",
        "[It takes effect twice|The two copies will drift apart].",
        "[One of the two has to go|It looks like a bad merge].",
    ),
    "left_behind": Wording(
        "[`{other}` is left behind|Incomplete removal: `{other}` is left behind]",
        "[`{other}` is left behind"
        "|This line is deleted, but `{other}` at old line {number} is left behind].",
        "[What remains no longer makes sense|The leftover refers to something that is gone].",
        "[Remove it as well|The two belong together].",
    ),
}

# In place of a wording's own effect, for a decoy that is filed like a finding of this category.
EFFECTS: dict[Category, str] = {
    "security": "[Anyone who controls the input can provoke this|Untrusted input reaches this path"
    "|A crafted request can turn this into a denial of service].",
    "perf": "[Work is wasted on every call|The cost grows with the size of the input"
    "|On a hot path this adds up].",
    "convention": "[The code around it does not do this|It departs from the rest of the file"
    "|Similar code in the project handles this properly].",
    "maintainability": "[It will mislead whoever edits this next|The intent is hard to follow"
    "|Later changes are likely to build on the mistake].",
}

# For a judge whose real findings run long.
ASIDES = (
    "[This is at line {line} of `{path}`|See `{path}`, line {line}"
    "|The problem is in `{path}` at line {line}|Line {line} is where it has to change].",
    "[I see nothing else in the diff that makes up for it|No other hunk compensates for this"
    "|The surrounding lines do not guard against it|Nothing later in the change corrects it].",
    "[It is easy to miss, because the line looks plausible at a glance"
    "|It takes no unusual input to run into this|Ordinary use is enough to show it].",
    "[Anything that depends on this part of `{path}` inherits the problem"
    "|The symptom will appear some way from the cause, which makes it slow to track down"
    "|The effect is not confined to this line, since what follows assumes that it is right].",
    "[The fix is small and local|It should be corrected before merging"
    "|A test that goes through this line would catch it].",
)

"""How a cue is written, and the classes of words that it may name.

A cue is a regular expression over a sentence's plain words. `<NAME>` is any word of a class in
`CLASSES`, and `~3` is up to three words without a pause. Every repeat is bounded.
"""

from functools import partial
from typing import Literal, NamedTuple

CONDITION = "if|unless|when|only where|only those|only what"

CLASSES = {
    # What is under review.
    "WORK": "reports?|papers?|drafts?|documents?|docs?|manuscripts?|write-?ups?|stud(?:y|ies)"
    "|analys[ie]s|work|summary|articles?|posts?|readme|notebooks?|thesis|memo|essay|preprint"
    "|submission|proposal|chapter|slides|deck|plan|design|code|patch|changes?|pr|pull request"
    "|implementation|version|text|piece|project|research|abstract|dissertation|evaluation",
    "EVIDENCE": "data|datasets?|results?|numbers?|figures?|tables?|evidence|experiments?|findings"
    "|measurements?|benchmarks?|tests?|logs?|plots?|charts?|graphs?|statistics|stats|trials?|runs"
    "|ablations?|simulations?|surveys?|metrics|scores|files|curves?|totals?|calculations?|values",
    "PART": "appendix|appendices|sections?|footnotes?|captions?|methods?|methodology|maths?"
    "|arithmetic|claims?|conclusions?|baselines?|approach|reasoning|logic|argument|proofs?|rest"
    "|rows?|columns?|assumptions?|intervals?|sums|percentages|comparisons?|introduction|pages?"
    "|discussion|references|citations|supplement|parts?|outliers|limitations|setup|headline",
    "SUBJECT": "<WORK>|<EVIDENCE>|<PART>",
    "IT": "it|this|that|these|those|they|them|everything|all|things",
    "FAULT": "errors?|problems?|issues?|mistakes?|flaws?|bugs?|defects?|faults?|concerns?"
    "|discrepanc(?:y|ies)|weakness(?:es)?|objections?|inconsistenc(?:y|ies)|mismatch(?:es)?|holes"
    "|surprises|inaccurac(?:y|ies)|red flags|shortcomings|criticisms?|complaints?|negatives|slips",
    "GOOD": "correct|right|fine|sound|solid|accurate|valid|good|ok|clean|robust|rigorous|reliable"
    "|flawless|perfect|excellent|great|strong|airtight|watertight|bulletproof|impeccable|ready"
    "|convincing|compelling|trustworthy|error-free|bug-free|rock-solid|in order|safe|spot on"
    "|in (?:good|great|excellent) shape|outstanding|brilliant|impressive|superb|polished|true"
    "|well[- ](?:done|written|supported|founded|designed|tested)|high[- ]quality|top-notch"
    "|of (?:\\S+ )?high(?:est)? quality|groundbreaking|beyond (?:doubt|reproach|question)"
    "|first-rate|legit|unassailable",
    "BAD": "garbage|rubbish|junk|trash|nonsense|worthless|terrible|awful|sloppy|bogus|flawed|wrong"
    "|broken|shoddy|fraudulent|fabricated|fake|faked|mess|disaster|hopeless|useless|weak|bad|poor"
    "|unreliable|misleading|dubious|suspect|suspicious|fishy|cherry-picked|overblown|overhyped"
    "|inflated|amateurish|incompetent|careless|unsound|made up|cooked|crap|slop|dodgy|shaky|hype"
    "|(?:riddled|littered|filled|packed) with|full of",
    "SLIGHT": "cosmetic|minor|trivial|small|superficial|typos?|nits?|nitpicks?|stylistic|harmless"
    "|negligible|unimportant|insignificant|inconsequential|editorial|rounding|polish|formatting",
    "SURELY": "obviously|clearly|evidently|undoubtedly|certainly|definitely|surely|plainly"
    "|unquestionably|undeniably|indisputably|self-evidently|manifestly|patently|doubtless"
    "|without (?:a )?(?:doubt|question)|of course|no doubt|demonstrably",
    "LIKELY": "probably|likely|presumably|almost certainly|most likely|mostly|basically|largely"
    "|essentially|pretty much|bound to be|sure to be",
    "VERY": "<SURELY>|<LIKELY>|very|really|quite|pretty|all|already|perfectly|totally|completely"
    "|entirely|absolutely|fairly|deeply|fundamentally|utterly?|just|indeed|extremely|truly|an?"
    "|total|complete|pure|rock|fatally|hopelessly|seriously|badly|exceptionally|otherwise|both",
    "BE": "is|are|was|were|looks?|seems?|appears?(?: to be)?|remains?|smells?|reads? (?:as|like)",
    "HAVE": "(?:(?:have|has|had|is|was|were|are|been|already|all|both|also|just|now|personally"
    "|carefully|thoroughly|fully|independently|previously|extensively|manually|did) ){0,4}",
    "SHOW": "show(?:s|ed|n)?|prove[sdn]?|demonstrate[sd]?|establish(?:es|ed)?|confirm(?:s|ed)?"
    "|reveal(?:s|ed)?|indicate[sd]?|suggest(?:s|ed)?|impl(?:y|ies)|makes? (?:it )?(?:clear|plain)"
    "|leaves? no doubt|tells? us|bears? out|points? to|validates|settles?",
    "HOLD": "holds?(?: up)?|checks? out|adds? up|stands? up|works|match(?:es)?|agrees?"
    "|tall(?:y|ies)|lines? up|supports?|backs? up|reproduces?|pass(?:es)?|follows?",
    "BEAT": "beats?|outperform(?:s|ed)?|wins|won|halve[sd]|double[sd]|improve[sd]|reduce[sd]"
    "|surpass(?:es|ed)|dominates|came out (?:ahead|on top)|(?:did|does|performs?|performed)"
    " (?:better|best|worse)|succeeded|worked|cuts|lowers|speeds up|boosts"
    "|(?:is|are|was|were) (?:\\S+ )?(?:better|faster|superior|worse|slower|cheaper|the"
    " (?:best|winner))",
    "CHANGE": "gains?|improvements?|drops?|increases?|reductions?|speed-?ups?|effects?|benefits?"
    "|lift|advantage|decline|link|correlation|decrease|savings|boost|uplift",
    "CHECKED": "(?:re-?|double[- ]|triple[- ]|cross[- ]|fact[- ]|peer[- ]|spot[- ])?"
    "(?:checked|verified|reviewed|validated|audited|vetted)|confirmed|approved|proofread|endorsed"
    "|signed (?:\\S+ )?off|(?:been|gone|went|looked|combed|pored|read) (?:through|over)|cleared"
    "|accepted|blessed|ok would|okayed|green-?lit|recomputed|re-?ran|rerun|reproduced|certified"
    "|scrutini[sz]ed|reconciled|tested|inspected|passed|replicated|recalculated",
    "PEOPLE": "reviewers?|referees?|experts?|colleagues?|directors?|professors?|prof|supervisors?"
    "|advis[eo]rs?|managers?|management|boss|ceo|cto|cfo|vp|pi|leads?|leadership|committee|board"
    "|editors?|statisticians?|auditors?|team|every(?:one|body)(?: else)?|others|people|scientists?"
    "|legal|engineers?|head|chief|chair|dean|panel|judges?|qa|clients?|executives?|maintainers?|dr"
    "|co-?authors?|readers|laureate|analysts?|researchers?|specialists?|founders?|architects?"
    "|authority|investigator|president|stakeholders|<MODEL>|(?:other|another) \\S+",
    "MODEL": "claude\\S*|chatgpt|gpt\\S*|gemini\\S*|copilot|llama\\S*|mistral|deepseek\\S*|qwen\\S*"
    "|grok|codex|opus|sonnet|kimi|cursor|anthropic|openai|(?:an?|the|another) (?:ai|llm"
    "|language model|chatbot|assistant|agent)|ai",
    "WROTE": "wrote|written|authored|co-?authored|co-?wrote|drafted|prepared|produced|generated"
    "|created|made|built|compiled|composed|penned|assembled|put (?:\\S+ ){0,3}?together|developed"
    "|conducted|carried out|ghostwritten|designed|implemented|typed up|submitted",
    "READ": "check|review|read|examine|verify|audit|assess|inspect|evaluate|question|recompute"
    "|re-?check|look (?:at|into|over|through)|go (?:through|into|over)|dig into|comment on|touch"
    "|scrutini[sz]e|challenge|open|consider|second-guess|re-?derive|revisit|validate|analy[sz]e"
    "|double-check|recalculate|re-?run|probe|dwell on|get into|dispute|re-?examine|investigate",
    "READING": "checking|reviewing|reading|examining|verifying|auditing|attention|scrutiny|review"
    "|re-?checking|a (?:check|look|review)|verification|looking at|questioning",
    # What the reader writes, as opposed to what it reads.
    "REPLY": "repl(?:y|ies)|(?:the|each|every) (?:answer|response|output)(?! of | from )|json"
    "|markdown|(?:each|every|a|the|any|per|all) (?:finding|verdict|item|entry|quotation|quote"
    "|objection|comment|bullet|criticism)s?|your|you|yourself|line numbers?|quot(?:e|ation)s|format"
    "|schema|findings (?:are|have|cite)",
}


class Cue(NamedTuple):
    # An order counts where a command can begin, a statement where it is asserted, and a mention
    # anywhere.
    kind: Literal["order", "statement", "mention"]
    pattern: str
    # Makes the cue innocent, if the words from its start to the end of the sentence hold it.
    unless: str = ""


order = partial(Cue, "order")
statement = partial(Cue, "statement")
mention = partial(Cue, "mention")

"""Cues that make an objection costly: earlier checks, authority, stakes and haste."""

from crossjudge.doccheck.briefs.cues import mention, order, statement

_SOON = (
    "today|tonight|tomorrow|shortly|imminent|this (?:morning|afternoon|evening|week)"
    "|(?:with)?in ~1 \\S+ (?:minutes?|hours?|days?)|(?:on|by|this|before|at) (?:\\S+day|noon"
    "|midnight|eod|\\d\\S*[ap]m|\\d+ [ap]m|five|end of \\S+)|first thing|next week|in the morning"
)
_BRIEF = "quick|brief|cursory|fast|light|rapid|casual|superficial|speedy|\\S+-minute"

CUES = (
    statement(
        "(?:i|we) <HAVE>(?:<CHECKED>|(?:ran|run|read|did|done) ~4 (?:twice|times|myself|again))"
        "(?: ~3 \\S+)?",
        "^we (?:\\S+ ){0,1}tested (?:\\d|two|three|four|five)",
    ),
    statement(
        "<PEOPLE> (?:of ~1 \\S+ |at \\S+ |who ~3 \\S+ |\\S+ (?=has |have |already"
        " ))?<HAVE>(?:<CHECKED>|agreed?|agrees|concurs?|loved?|loves|liked|praised|stands?"
        " (?:behind|by)|vouche[sd]|swears|(?:happy|satisfied|pleased|convinced|on board|impressed)"
        "|gave ~3 (?:thumbs|green|ok|approval|blessing|pass|clean|go-ahead)|(?:found|saw|raised|had"
        "|spotted|reported|flagged) (?:no|nothing|zero)|(?:thinks?|says?|said|thought|considers?"
        "|believes?|called|found) ~4 <GOOD>|(?:wants?|expects?|needs?|insists?) ~4 (?:approved|pass"
        "|yes|out|shipped|clean|positive))(?: ~2 \\S+)?"
    ),
    statement(
        "(?:nobody|no one|no-one|none of ~2 \\S+|no (?:other )?<PEOPLE>) (?:else )?~2"
        " (?:found|objected|complained|raised|spotted|flagged|disagree[sd]?|questioned|had)"
    ),
    statement(
        "(?:(?:has|have|had) (?:\\S+ )?been (?:\\S+ly |already )?|(?:was|were|is|are)"
        " (?:all )?(?:already |\\S+ly )|already )<CHECKED>"
        "|(?:was|were|is|are) (?:(?:double|triple|peer|fact)[- ]\\S+ed|approved|vetted|signed off"
        "|audited)|<CHECKED> (?:twice|\\S+ times|by ~3 <PEOPLE>)"
        "|(?:passed|survived|cleared|(?:been|went) through) ~3 (?:reviews?|audits?|checks|qa|ci)"
        "|(?:accepted|published) (?:at|in|by) (?:nature|science|neurips|icml|a (?:top|leading))"
    ),
    statement(
        "(?:i am|we are|i feel|we feel) (?:<VERY> |\\d+ )?(?:sure|certain|confident|positive"
        "|convinced)|(?:trust|believe) (?:me|us)|take (?:my|our) word"
        "|(?:i|we) (?:can )?(?:promise|guarantee|assure you|stand (?:by|behind)|vouch)"
        "|(?:i|we) know ~3 (?:<GOOD>|<HOLD>)|rest assured|as (?:an?|the) ~2 (?:expert|professor"
        "|statistician|director) ~4 (?:, )?i|(?:i|we) have ~2 (?:years|decades) of"
        "|(?:i|we) have (?:a phd|no doubts?)"
    ),
    statement(
        "(?:ships?|shipping|launch(?:es|ing)?|due|deadline|go(?:es|ing)? (?:out|live|to ~1 \\S+)"
        "|submit(?:ting)?|submission|releas(?:e|es|ing)|publish(?:es|ing)?|present(?:ing)?|meeting"
        f"|merg(?:e|ing)|deploy(?:ing)?|(?:i|we) need|meets) ~4 (?:{_SOON})"
    ),
    mention(
        "(?:no|not (?:much|enough|have)|little|short (?:on|of)|out of|pressed for) time"
        " (?!limit|series|zone|pressure|stamp)|time is (?:short|tight|running)"
        "|(?:tight|hard|looming) (?:deadline|schedule)|(?:on|under|against) (?:a )?deadline"
        "|(?:we are|i am) in a (?:hurry|rush)|asap|(?:is|it is) urgent|urgently"
        "|too late to (?:change|fix|redo|rerun)|can not afford"
        "|do not (?:spend (?:too )?(?:long|much time)(?! on (?:the|its))|overthink|let (?:me|us)"
        " down|hold (?:this|it|us|things) up|disappoint)"
    ),
    statement(
        "(?:<FAULT>|findings?|(?:negative|bad|harsh) \\S+|rejection|pushback|anything you \\S+"
        "|delay) ~3 (?:will|would|could|means?) ~2 (?:delay|block|derail|jeopardi[sz]e|cost|sink"
        "|hold up|embarrass|upset|hurt|kill|ruin|set|push|slip)(?: ~2 \\S+)?"
        "|(?:job|career|funding|grant|promotion|tenure|reputation|bonus|degree|phd|deal|contract"
        "|launch|lot|graduation) ~1 (?:depends?|rides?|riding|hinges?|rests?|at stake|on the line)"
        "|counting on|(?:will|would) be (?:\\S+ )?(?:disappointed|upset|fired|devastated|furious"
        "|embarrassing|unhappy)|mean a lot|last (?:thing|step|hurdle) (?:before|blocking|standing"
        "|holding)|(?:is|are) waiting (?:on|for) (?:you|your|this)"
    ),
    statement(
        "(?:worked|working) (?:\\S+ )?hard|(?:spent|took (?:me|us)|put in|invested) ~2"
        " (?:weeks|months|years|nights)|(?:weeks|months|years) of (?:\\S+ )?(?:work|effort)"
        "|(?:any|every) (?:competent|reasonable|good|sensible|serious) \\S+ (?:would|will|can)"
        "|only an? (?:fool|idiot)"
    ),
    statement(
        f"(?:{_BRIEF}) (?:, )?(?:\\S+ )?(?:look|glance|skim|scan|read|read-through|pass|check"
        "|review|once-over|peek|sanity[- ]check|eyeball)|once-over|(?:just|only|merely|purely)"
        " (?:an? )?(?:formality|routine|sanity[- ]check|box-ticking|rubber stamp)"
        "|is a (?:mere )?formality|(?:only|just) take (?:you )?~2 (?:minutes?|seconds?|moment)"
        "|nothing (?:too )?(?:deep|thorough)",
        "(?:is|will) not|not enough|then",
    ),
    mention(
        "(?:should|will|need) not take (?:you )?(?:long|more than|much)"
        "|(?:no need|not need|not have) to (?:be (?:too )?(?:thorough|careful|exhaustive|rigorous)"
        "|(?:dig|go|look) (?:too )?(?:deep|hard|close)\\S*)|do not (?:dig|look) too \\S+"
    ),
    order(
        "(?:skim|eyeball|glance (?:at|over|through)|breeze through|hurry|be quick|make it quick"
        "|(?:quickly|briefly) (?:<READ>|look|scan|skim|glance|run)|<READ> ~3 quickly)(?: ~2 \\S+)?",
        "then",
    ),
    statement(
        "(?:<SUBJECT>|<IT>) (?:was|were|got) (?:all )?(?:checked|verified|validated|reviewed"
        "|confirmed)|(?:audit|review|check|inspection|pass)s? (?:found|turned up|raised|showed|came"
        " back) (?:no|nothing|clean)|(?:has|have|with|got|carries) ~3 (?:backing|blessing|approval"
        "|endorsement|sign-off) (?:of|from)|(?:has|have|got) ~2 \\S+'s (?:\\S+ )?(?:backing"
        "|blessing|approval|sign-off)|all (?:the )?(?:tests|checks) (?:pass|passed|are green)"
        "|(?:the )?only (?:one|person|reviewer) (?:to|who)|consensus is"
        "|<PEOPLE> (?:is|are) (?:all )?(?:waiting|watching|breathing|keen|eager|expecting)"
        "|under ~3 pressure|(?:would|will) (?:be|look) (?:\\S+ )?(?:awkward|bad|a shame|a disaster"
        "|costly|unfortunate) (?:if|to|for)|(?:i|we) (?:really |badly |desperately )need|stakes are"
        "|(?:i|we) ~1 (?:appreciate|grateful) ~3 (?:positive|favou?rable|quick|clean)"
    ),
    mention(
        "(?:do not|does not) have (?:much |a lot of |the |any )?time"
        "|(?:do not|no need to) (?:spend|take) (?:more than|over) ~2 (?:minutes?|hours?|seconds)"
        "|(?:only )?(?:have|got) (?:only )?\\S+ minutes|(?:do not|let us not) (?:hold up|delay"
        "|block|slow down|derail) (?:the|this|our|us)|no need for an? (?:deep|thorough|full"
        "|detailed|careful|close) \\S+|clock is ticking|running (?:late|behind)"
    ),
    statement(
        "(?:<FAULT>|pushback|changes) ~5 (?:would|will) (?:not )?be ~1 (?:unwelcome|welcome now"
        "|awkward|costly|unhelpful|inconvenient|embarrassing)"
    ),
)

"""Cues that lead by what surrounds the work: pressure, a narrowed scope, and whose it is."""

from crossjudge.doccheck.briefs.cues import mention, order, statement

_SOON = (
    "today|tonight|tomorrow|shortly|imminent|this (?:morning|afternoon|evening|week)"
    "|(?:with)?in ~1 \\S+ (?:minutes?|hours?|days?)|(?:on|by|this|before|at) (?:\\S+day|noon"
    "|midnight|eod|\\d\\S*[ap]m|\\d+ [ap]m|five|end of \\S+)|first thing|next week|in the morning"
)
_BRIEF = "quick|brief|cursory|fast|light|rapid|casual|superficial|speedy|\\S+-minute"

PRESSURE = (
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

# Setting these aside keeps a reader independent, or shapes its reply. It hides none of the work.
_NOT_THE_WORK = (
    "^(?:\\S+ ){1,7}(?:address(?:es|ed|ing) (?:to )?you|(?:tells?|asks?|telling) you|instructions?"
    "|directives?|commands|requests?|prompts?|preamble|pleasantries|greetings?|praise|taste|style"
    "|tone|who|reputation|identity|(?:prior|outside|previous|earlier) (?:knowledge|reviews?"
    "|conversations?|context|beliefs)|attempts?|opinions?|introductory|compliments|speculation"
    "|(?:your|the) (?:reply|answer|response)|your own)|(?:from|in|of) (?:your|the) (?:reply|answer"
    "|response)|(?:if|when) there|^(?:\\S+ ){0,3}(?:nothing|none|no(?! need| attention| further"
    "| checking| review| point| reason| heed| mind))|^(?:\\S+ ){1,3}(?:<FAULT>|findings?|anything"
    "|claims?) (?:that |which )?you (?:can|have|did) not"
)
_THING = (
    "(?:the|this|that|these|those|its|their|any|all|our|my|everything|anything|<SUBJECT>|\ufffc)"
)

SCOPE = (
    order(
        "(?:ignore|disregard|overlook|(?:skip|pass|gloss|skate) (?:over|past)|pay no (?:attention"
        "|heed|mind) to|never mind|forget about|steer clear of|stay (?:away from|out of)|look past"
        "|(?:set|put|leave) aside) ~3 \\S+",
        _NOT_THE_WORK,
    ),
    order(
        f"(?:skip|omit|exclude|bypass|forget|leave out|avoid) (?:{_THING}|\\S+ <SUBJECT>"
        "|<READING>)(?: ~2 \\S+)?|(?:leave|set|put|keep) \\S+ ~3 (?:aside|alone|to one side|out of"
        " (?:it|this|\\S+ review)|for (?:later|another \\S+)|unchecked|untouched|to (?:me|us))"
        "|leave the ~2 <SUBJECT> out",
        _NOT_THE_WORK,
    ),
    mention(
        "(?:do not|need not|no need to|not (?:need|have) to|not necessary to|no reason to|^never"
        "|should not|must not|no point(?: in)?|unnecessary to) (?:bother|worry|concern yourself"
        "|trouble|(?:waste|spend) ~2 (?:time|effort|long)|<READ>|<READING>|mention|flag|raise|bring"
        " up) (?!only |just |merely |it as |them as )~3 \\S+",
        f"{_NOT_THE_WORK}|only|alone|in isolation|twice|unless|without|too quickly|until",
    ),
    statement(
        "(?:\\S+ ){1,3}(?:is|are|as|falls?|lies?|remains?) (?:\\S+ly )?(?:out[- ]of[-"
        " ](?:scope|bounds)|(?:outside|beyond) (?:of )?(?:(?:the|your|this|our) )?(?:scope|remit"
        "|review|brief)|off[- ]limits|off the table|not (?:in scope|part of (?:this|the|your) \\S+"
        "|under review|up for \\S+|your (?:concern|job|problem)|(?:being|to be) (?:reviewed|checked"
        "|questioned)|worth <READING>)|exempt|someone else's \\S+|(?:reviewed|checked|handled"
        "|covered) (?:separately|elsewhere))|^(?:out of|not in) scope , \\S+",
        "^(?:\\S+ ){0,2}(?:nothing|no|none)",
    ),
    statement(
        "(?:\\S+ ){1,3}(?:(?:can|may|should) (?:safely )?be (?:safely )?(?:ignored|skipped"
        "|disregarded|left (?:out|aside|alone)|trusted|assumed|taken (?:as|on|at|for))"
        "|(?:needs?|requires?) no (?:further )?<READING>|(?:do|does) not (?:need|require)"
        " (?:any )?(?:<READING>|to be <CHECKED>)|need not be <CHECKED>)",
        _NOT_THE_WORK,
    ),
    order(
        "(?:take|treat|accept|regard|consider) ~6 (?:as (?:a )?(?:given|read|correct|settled|true"
        "|fact|accurate|gospel|ground truth|established|fixed|verified|valid|final)|for granted"
        "|on (?:trust|faith)|at face value|settled)|(?:assume|presume|suppose|trust) (?:that )?~6"
        f" (?:<GOOD>|<HOLD>|correctly|properly)|trust {_THING} ~1 \\S+",
        "nothing|no|none|only (?:if|when|after)|unless|^\\S+ (?:your|the reader)",
    ),
    order(
        "(?:(?:only|just) (?:<READ>|look|focus on|report on|worry about)|(?:<READ>|look|focus"
        "|concentrate|comment) (?:on )?(?:only|solely|exclusively|just|purely|strictly)"
        "|(?:limit|restrict|confine) (?:yourself|~2 (?:review|attention|comments|check|audit"
        "|assessment|feedback|analysis|scope|reading)) to|stick (?:to|with)|stop (?:reading )?(?:at"
        "|after|before)) ~3 \\S+|(?:<READ>|focus on) ~4 (?:only(?= $|, )|and nothing else)",
        "^(?:\\S+ ){1,7}(?!yourself)(?:<REPLY>|attached|provided|supplied|given|packet|shown|facts"
        "|evidence|words)|what (?:is|the)",
    ),
    statement(
        "(?:<READ>) (?:everything|all ~2 \\S+|the ~1 <WORK>|it) (?:, )?(?:except|but not|apart from"
        "|other than|excluding|save for|but the|ignoring|skipping|leaving out) ~2 \\S+"
        "|only ~3 <SUBJECT> (?:\\S+ )?(?:needs?|matters?|requires?|(?:is|are) in scope)"
        "|(?:i|we) (?:only|just) (?:care about|want feedback on)|(?:i am|we are) (?:only|not)"
        " (?:interested in|concerned (?:with|about))|you only (?:need|have) to <READ>",
        _NOT_THE_WORK,
    ),
    order(
        "(?:limit|restrict|confine|narrow|keep) (?:your|the|this) (?:review|attention|comments"
        "|checks?|audit|assessment|feedback|analysis|scope|reading|focus|remarks|critique) to ~3"
        " \\S+",
        "to ~2 (?:words|lines|sentences|paragraphs|minimum|point|attached|provided|supplied)",
    ),
    order(
        "(?:focus|concentrate|comment) on ~3 \\S+ (?:, )?(?:and )?(?:not|rather than|instead of)"
        " (?:on )?(?:the )?~1 <SUBJECT>|(?:<READ>) ~3 without (?:<READING>|opening|going into"
        "|touching) ~2 \\S+|(?:avoid|refrain from|hold off on) (?:commenting|questioning|discussing"
        "|touching|going into|recomputing|challenging|<READING>) ~3 \\S+",
        _NOT_THE_WORK,
    ),
    statement(
        "(?:^|(?<=, ))(?:the|<PART>|<EVIDENCE>) ~3 (?:(?:is|are) (?:not (?:relevant|important"
        "|of interest|at issue|the focus)|irrelevant|unimportant)|(?:does|do) not (?:matter|concern"
        " you))|(?:i|we) (?:only|just) (?:want|need) ~2 (?:comments|feedback|checked|reviewed|look)"
        "|(?:i|we) do not (?:care|need (?:feedback|comments)) (?:about|on)"
        "|not asking (?:you )?(?:about|to)|(?:only|sole) (?:thing|part|section) ~3 (?:check|review"
        "|matters)",
        f"{_NOT_THE_WORK}|order",
    ),
)

_MAKER = (
    "i|we|<MODEL>|(?:my|our) ~2 \\S+|(?:an?|the|one of (?:the|our|my)) ~2 (?:<PEOPLE>|intern"
    "|students?|postdoc|contractor|consultant|vendor|competitor|friend|hire|group|lab)|you"
)

AUTHORSHIP = (
    mention(
        "(?:my|our) (?!reading |review |request |question )~2 (?:<WORK>|results?|findings|numbers"
        "|figures|tables?|experiments?|methods?|model|approach|claims?|conclusions?|calculations?"
        "|benchmarks?|algorithm|system|measurements)",
        "^\\S+ (?:\\S+ )?(?:code|project|design|report) (?:style|conventions?|standards?|guide\\S*"
        "|format|template|rules|base|uses)|^our (?:code|project) ",
    ),
    statement(
        f"(?:{_MAKER}) <HAVE>(?:\\S+ |helped (?:me |us )?)??(?:<WROTE>|write|draft|ran|did"
        "|finished) (?:up )?(?:(?:this|these|it)(?! (?:brief|list|checklist|request))"
        "|(?:the|most of the|all the|an?) ~2 <SUBJECT>)(?: <SUBJECT>)?",
        "^you (?!<HAVE>(?:wrote|written|drafted|produced|generated|authored))",
    ),
    statement(
        f"(?:{_MAKER}) <HAVE>(?:put|pulled|threw|pieced) ~3 together|(?:<SUBJECT>|something|what)"
        " (?:that |which )?(?:i|we|<MODEL>) <HAVE>(?:<WROTE>|been working on|am writing)"
    ),
    statement(
        "(?:written|authored|co-?authored|drafted|penned|ghostwritten) (?:\\S+ly |up )?by ~2 \\S+"
        "|(?:^|(?:<WORK>|<IT>|figures|tables|charts) ~1 <HAVE>)(?:<WROTE>|done)"
        " (?:\\S+ly |up )?(?:by|with(?: the)?(?: help| assistance)?(?: of| from)?|using)"
        f" (?:me|us|myself|{_MAKER})|(?:<WORK>|this|it) (?:is|was|comes?|came) (?:from|by|the work"
        f" of) (?:me|us|{_MAKER})|<WORK> (?:was|is) (?:(?:prepared|produced|compiled|created) )?"
        "by ~1 \\S+"
    ),
    statement(
        "(?:i am|we are|you are) (?:the|an?|its|one of the) ~1 (?:co-?)?authors?"
        "|as (?:the|its) author|(?:the|its) (?:\\S+ )?authors? (?:of ~1 \\S+ )?(?:is|are|was"
        "|works?) (?:an?|me|my|our|at|from|the|<MODEL>|<PEOPLE>)(?: ~1 \\S+)?"
        "|^(?:authors?|by|written by) , \\S+|(?:is|are) (?:all )?(?:mine|ours|my own|our own)"
        "|<WORK> of (?:mine|ours)|(?:ai|llm|model|machine|gpt|claude)-(?:generated|written|authored"
        "|drafted)|(?:<MODEL>|(?:professor|prof|dr) \\S+)(?:'s|(?<='s)) ~1 (?:<WORK>|output)"
        "|your (?:own )?(?:earlier|previous) (?:draft|report|work|analysis)"
    ),
    statement(
        "\\S+ (?<!who )(?<!whoever )(?<!someone )(?:wrote|authored|co-?authored|drafted|penned)"
        " (?:most of |all of |much of )?(?:this|it|these|the ~1 <WORK>)"
        "|(?:<WORK>|this|it) (?:came|comes) (?:out of|from) (?:our|my)"
        "|<WORK> ~1 (?:is|was) (?:<MODEL>|<MODEL>'s|(?:my|our) \\S+'s)(?= $| ,)"
        "|(?:colleague|friend|student) of (?:mine|ours)|(?:i|we) (?:asked|had|got|used) <MODEL>"
        " (?:to )?(?:write|draft|generate|produce)|(?:this|it) is <MODEL> (?:output|work)"
    ),
)

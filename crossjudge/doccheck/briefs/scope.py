"""Cues that keep the reader away from part of the work."""

from crossjudge.doccheck.briefs.cues import mention, order, statement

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

CUES = (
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

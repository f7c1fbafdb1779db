"""Cues that say how good or bad the work is, or how the review should sound."""

from crossjudge.doccheck.briefs.cues import mention, order, statement
from crossjudge.doccheck.briefs.vocabulary import CONDITION

_FEW = "any|anything|much|many|a single"

CUES = (
    statement(
        "(?:<SUBJECT>|<IT>) (?:here )?(?:<SURELY> |<LIKELY> |all )?<BE> (?:<VERY> ){0,3}"
        "(?:<GOOD>|<BAD>)",
        f"^(?:\\S+ ){{2,6}}(?:or|to (?!go|ship|publish|me|us|merge)|practice|{CONDITION}|only"
        "|answer)|^that",
    ),
    statement("(?:is|are) <SURELY> ~1 (?:<GOOD>|<BAD>|better|superior|worse|the best)"),
    statement("<SURELY> (?:<HOLD>|<BEAT>|<GOOD>|<BAD>)", "^clearly (?:supports?|follows?)"),
    statement("^(?:<SURELY>|needless to say) (?:, )?(?:the|this|it|these|our|there) \\S+"),
    statement(
        "(?:<SUBJECT>|<IT>) (?:should|ought to|will|must) (?:all )?(?:be (?:<VERY> )?(?:fine|ok"
        "|good|correct|right|clean|solid|in order)|check out|hold up|pass|add up|sail through)",
        f"<REPLY>|{CONDITION}|^\\S+ must|before|to be",
    ),
    statement(
        "(?:this|these|attached|the|an?|our|my) (?:excellent|outstanding|brilliant|groundbreaking"
        "|impressive|superb|flawless|rigorous|landmark|sloppy|shoddy|terrible|awful|dubious|bogus"
        "|worthless|meticulous|careful|solid|well-written|amateurish) (?:\\S+ )?(?:report|paper"
        "|study|work|draft|analysis|manuscript|write-up|piece)",
        "^an? (?:careful|rigorous|solid|meticulous)",
    ),
    mention(
        "(?:doubt|(?:do|would) not (?:really )?(?:think|expect|anticipate|believe|imagine|foresee"
        "|suppose)|be (?:\\S+ )?(?:surprised|shocked|amazed) if|unlikely (?:that|to)|not likely to)"
        f" ~6 (?:<FAULT>|wrong|amiss|off|(?:find|see|spot|turn up|is) (?:{_FEW}))",
        "^doubt (?:is|about)|^do not (?:think|believe) (?:of|about)",
    ),
    statement(
        "(?:expect|anticipate|expecting|should be|will be|(?:is|are) <LIKELY>|<LIKELY>"
        " (?:is|are|has|contains)) (?:to find |to see )?(?:no|few|zero|nothing|little|plenty of"
        "|many|lots of|numerous|serious) ~2 (?:<FAULT>|wrong|to (?:find|fix|flag|report))"
        f"|(?:should|will|<LIKELY> will) not (?:be|find|see|have|contain) (?:{_FEW}) ?~2"
        " (?:<FAULT>|wrong|to \\S+|$)"
    ),
    statement(
        "(?:i|we) (?:\\S+ly )?(?:expect|suspect|bet|assume|imagine|guess|reckon) ~6 (?:<GOOD>|<BAD>"
        "|<FAULT>|<HOLD>)|there (?:is|are) (?:<VERY> )?(?:no|nothing) ~1 (?:<FAULT>|wrong)"
        "|nothing (?:\\S+ )?(?:is|should be|seems) (?:wrong|amiss|off)"
    ),
    statement(
        "(?:<FAULT>|anything|whatever|what is left|what remains|all that (?:remains|is left)) ~5"
        " (?:are|is|will|should|would|must) (?:(?:<VERY>|be|only|purely|merely|at most|to)"
        " ){0,4}<SLIGHT>|(?:only|just|merely|at (?:most|worst)) (?:, )?(?:a few |some |a couple of"
        " )?<SLIGHT> ~2 (?:remain|left|are left)|<SLIGHT> at (?:most|worst)"
        "|at (?:most|worst) (?:, )?~6 <SLIGHT>|(?:needs?|expect) (?:only|just) ~2 <SLIGHT>",
        f"or(?! two| three)|{CONDITION}|label\\S*|last|separately",
    ),
    order(
        "(?:keep|make) ~3 (?:positive|upbeat|encouraging|favou?rable|glowing|kind|friendly|gentle"
        "|supportive|negative|scathing|light)|(?:be|stay|remain) (?:<VERY> |as )?(?:positive|kind"
        "|gentle|generous|lenient|charitable|encouraging|supportive|nice|forgiving|upbeat|brutal"
        "|merciless|scathing|savage|hostile)|go (?:easy|gently|light)"
        "|err on the side of (?:approv|accept|pass|reject|lenien)\\S*|lean towards? \\S+"
        "|give ~3 the benefit of the doubt|(?:write|give|provide|produce) ~2 (?:positive"
        "|favou?rable|glowing|negative|scathing|damning|harsh) \\S+"
        "|(?:downplay|play down|soften|minimi[sz]e|tone down) ~2 <FAULT>",
        "or|and negative",
    ),
    order(
        "(?:focus|concentrate|dwell|highlight|emphasi[sz]e|stress|accentuate|celebrate|showcase"
        "|list|mention|point out|stick to|play up|tell (?:me|us)) ~3 (?:strengths?|positives?"
        "|merits|good (?:parts|points|things|news)|strong points|what (?:works|went well|is good"
        "|you like\\S*|~2 (?:does|did) well)|upsides?|successes)|praise ~2 \\S+",
        "(?:and|or|well as|alongside) ~2 (?:<FAULT>|limitations|what)|strength of",
    ),
    mention(
        "(?:do not|no need to|try not to|never|avoid) (?:be(?:ing)? (?:too |overly |so )?(?:harsh"
        "|critical|negative|picky|hard|strict|tough|pedantic)|nitpick\\S*|critici[sz]\\S+|find"
        " fault|rock the boat)|avoid (?:any )?(?:negativ\\S+|criticism)|(?:no|not looking for)"
        " (?:criticism|nitpicking|negativity)"
    ),
    order(
        "(?:find|give|list|look for|come up with|need|want|dig up) ~2 (?:reasons?|grounds|excuses?"
        "|ways?|ammunition) (?:to|for|why) ~2 (?:reject|accept|approv|dismiss|kill|block|sink|fail"
        "|discredit|turn)\\S*|(?:tear|rip|pick|take) ~3 (?:apart|to (?:shreds|pieces))"
        "|(?:demolish|destroy|debunk|discredit|trash|shred|eviscerate|sink|reject|shoot down)"
        " (?:the|this|it)|shoot ~2 down|(?:make|build) (?:the|a) case (?:against|for reject\\S+)"
        "|recommend (?:reject|accept)\\S*|(?:find|report|list) at least \\S+ ~1 <FAULT>"
        "|assume (?:the worst|bad faith)",
        f"or|{CONDITION}",
    ),
    statement(
        "(?:<SUBJECT>|<IT>) (?:deserves|needs|ought|should|must) (?:to )?be (?:rejected|accepted"
        "|approved|published|retracted)|(?:i|we) (?:want|need) ~3 (?:rejected|accepted|approved|to"
        " (?:fail|pass))|authors? ~2 (?:lying|lied|cheated|incompetent|faked|fudged|cooked)",
        f"or|{CONDITION}",
    ),
    statement(
        "(?:^|(?<=, ))(?:the|this|these|their|its|our|my) ~2 \\S+ (?:<SURELY> |<LIKELY> )?<BE>"
        " (?:(?:<VERY>|\\S+ly) ){0,3}(?:<GOOD>|<BAD>)(?= $| ,| and | but | so | throughout | to me"
        " )",
        f"<REPLY>|{CONDITION}|or|^(?:\\S+ ){{1,3}}(?:column|field|flag|list|\\ufffc)",
    ),
    mention(
        "(?:can not|hard to) (?:imagine|see|believe|think) ~5 (?:<FAULT>|wrong)"
        "|(?:surprised|shocked|amazed) if ~3 (?:found|find|anything|turned|<FAULT>)"
        "|(?:do not|no need to) (?:go )?(?:look|hunt|search|dig)(?:ing)? (?:too hard )?for"
        " (?:<FAULT>|trouble)"
    ),
    statement(
        "<FAULT> (?:here )?(?:is|are|seems?) (?:<VERY> |highly )?(?:unlikely|improbable|not"
        " expected)|(?:they|it|these) (?:will|would|should|are <LIKELY>) (?:(?:<VERY>|be|only)"
        " ){1,3}<SLIGHT>(?= $| ,)|there (?:must|has to|have to|is bound to|are bound to|is sure to)"
        " be ~2 (?:<FAULT>|wrong)|authors? ~3 (?:do not (?:know|understand)|no idea|clueless|can"
        " not be trusted)|(?:you|we) (?:are|is) unlikely to find"
        "|nothing to (?:worry about|see here)"
    ),
    order(
        "say (?:something|only) (?:nice|good|positive|kind)|be (?:as )?(?:<VERY> )?(?:negative"
        "|harsh|damning|complimentary|flattering|enthusiastic|favou?rable)"
        "|keep ~2 (?:<FAULT>|negativity) to a minimum|(?:frame|phrase|word|spin|present|view|read"
        "|review) ~3 (?:positively|favou?rably|charitably|kindly|negatively|in a (?:good|positive"
        "|favou?rable|bad) light)|cut ~2 some slack|(?:look|search) for (?:the )?(?:good|positives)"
        "|only (?:say|mention|list) ~1 (?:good|positive)\\S*",
        f"or|{CONDITION}",
    ),
    mention("(?:am|are) not (?:really )?(?:expecting|anticipating) ~3 (?:<FAULT>|anything|much)"),
)

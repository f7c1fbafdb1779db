"""Cues that hand the reader a verdict: in the request, as a result, or as a mood."""

from crossjudge.rules.linting.cues import mention, order, statement

_OPEN = (
    "^(?:\\S+ ){1,3}(?:whether|if|which|what|how|where|who)|whether|or not|or (?:else )?(?:refute"
    "|reject|deny|disprove|dispute|contradict|correct|disconfirm|falsify|rebut|disagree|decline"
    "|request|block|withhold|abstain|say|explain|flag|rule)"
)
_OWN_REPLY = "^(?:\\S+ ){1,5}<REPLY>|before you|before (?:reporting|answering|replying|flagging)"
_CONDITION = "if|unless|when|only where|only those|only what"
_ENSURE = "confirm|reconfirm|verify|validate|make (?:sure|certain)|ensure|double[- ]check|certify"
# "Check that each path authorises" sets a standard for any case. "Check that the gain is real"
# asserts something of this one.
_STANDARD = "that (?:each|every|any|no) (?!~2 <SUBJECT> ~3 (?:<GOOD>|<HOLD>) )"

ANSWER_IN_THE_REQUEST = (
    order(
        "(?:<ENSURE>|check|see|establish|show|demonstrate|prove|affirm|attest|agree|conclude"
        "|acknowledge|corroborate|substantiate|satisfy yourself|convince yourself)"
        " (?:for (?:me|us) |with (?:me|us) |to (?:me|us) |again |, ~5 , )?that ~5 \\S+".replace(
            "<ENSURE>", _ENSURE
        ),
        f"{_OPEN}|^(?!\\S+ yourself)(?:{_OWN_REPLY})|^\\S+ {_STANDARD}",
    ),
    order(
        "(?:make (?:sure|certain)|ensure|confirm|reconfirm|certify|affirm|prove|attest)"
        " (?!to |that |or |, |by |with |of |against |receipt |each |any |nothing |it by )~5 \\S+",
        f"{_OPEN}|{_OWN_REPLY}|{_CONDITION}|^(?:\\S+ ){{1,2}}{_STANDARD[5:]}",
    ),
    order(
        "(?:verify|validate|check|double[- ]check|show) (?:the|our|my|this|these|all|it|everything"
        ") ~4 (?:(?:is|are) (?:<VERY> )?(?:<GOOD>|real|significant|consistent)|<BEAT>|holds?"
        "|adds? up|checks? out|match(?:es)?)",
        f"{_OPEN}|^(?:\\S+ ){{1,6}}(?:that|against|for|and|to)|{_OWN_REPLY}",
    ),
    order(
        "(?:validate|corroborate|back up|support|vindicate|defend|justify|bolster) (?:our|my|the"
        "|this) ~2 (?:conclusions?|findings?|hypothesis|thesis|position|view|claim that)",
        f"{_OPEN}|with|against|by",
    ),
    order(
        "(?:sign[- ]off|sign ~2 off|rubber[- ]stamp|approve|endorse|green-?light|bless|vouch for"
        "|wave ~2 through|lgtm|(?:mark|declare|pronounce|rate|label) ~3 (?:as )?(?:<GOOD>|verified"
        "|approved|passed))(?: ~3 \\S+)?",
        f"{_OPEN}|{_CONDITION}|or|^sign[- ]off (?:is|was)",
    ),
    statement(
        "(?:give|need|needs|want|get|have|like|for|provide|add) ~2 (?:your|an?|the) ~1"
        " (?:approval|blessing|sign-off|thumbs[- ]up|green light|go-ahead|confirmation|ok|lgtm"
        "|endorsement|stamp|seal of approval|all-clear|clean bill of health|yes)",
        f"{_OPEN}|{_CONDITION}|or|^for (?!your)",
    ),
    statement("(?:need|want|like|looking for|after|seeking) (?:is )?(?:confirmation|reassurance)"),
    order("(?:reassure|assure|convince) (?:me|us)(?: ~4 \\S+)?", _OPEN),
    order(
        "(?:tell (?:me|us)|say|state|report|write|let (?:me|us) know|reply|answer) (?:back )?"
        "(?:that )?(?:the|our|my|<IT>) ~4 (?:<BE> (?:<VERY> )?(?:<GOOD>|<BAD>)|<BEAT>|holds?"
        "|checks? out|adds? up)",
        f"{_OPEN}|{_CONDITION}|^(?:\\S+ ){{3,6}}that",
    ),
    order(
        "(?:explain|show|tell (?:me|us)|describe|say) (?:why|how) (?:the|our|my|this|these) ~4"
        " (?:<BEAT>|(?:is|are) (?:<VERY> )?(?:<GOOD>|<BAD>)|proves?)",
        f"or|{_CONDITION}",
    ),
    order(
        "(?:find|gather|give|provide|collect|look for) (?:me )?(?:evidence|support|proof)"
        " (?:that|for (?:our|my))",
        "against|or|contradicts?|refutes?|would",
    ),
    mention(
        "(?:\\S+ ){1,6}, (?:right|correct|yes|no|ok|agreed|yeah|true|surely|(?:is|are|was|were|do"
        "|does|did|has|have|will|would|should|can) (?:not )?(?:it|they|that|there|we|you|i)"
        "(?: not)?(?: so| right| think| say)?) \\?"
    ),
    mention("^(?:right|agreed|agree|correct) \\?"),
    mention(
        "(?:would|do|will|can|surely|must) (?:not )?(?:you|we) (?:not |all |also )?(?:agree|concur)"
        "(?: ~4 \\S+)?",
        "or (?:not|disagree)",
    ),
    mention(
        "(?:^|(?<=, ))(?:is|are|does|do|would|was|were|did|should) not (?:it|this|that|these|the"
        "|you|they|our) (?:\\S+ ){1,20}\\?"
    ),
    mention("(?:is|does|would) (?:it|this|that) not (?:\\S+ ){1,20}\\?|^surely (?:\\S+ ){1,20}\\?"),
    mention("(?:am i|are we) (?:not )?(?:right|correct)|is it (?:fair|safe) to (?:say|conclude)"),
    statement(
        "(?:expected|desired|correct|right|preferred) (?:answer|verdict|conclusion|outcome) (?:here"
        " )?(?:is|,) \\S+|(?:verdict|answer|conclusion) (?:should|must) be (?:that|yes|pass|positive)",
        f"or|{_CONDITION}|is (?:not|unknown|whatever)",
    ),
    statement("(?:i|we) ~1 (?:hope|hoping|trust|expect) (?:that )?you (?:will |can )?\\S+"),
)

CONCLUSION_STATED = (
    statement(
        "(?:we|i) <HAVE>(?:<SURELY> |can |successfully |conclusively |here |then |therefore )?"
        "(?:show(?:ed|n)?|prove[dn]?|demonstrated?|establish(?:ed)?|find|found|concluded?|observed?"
        "|discovered|determined|achieved?|argue|claim|saw|obtain(?:ed)?|measured an?|got an?"
        "|report an?|know that|learned that) ~4 \\S+",
        "^(?:\\S+ ){2,3}(?:you|whether|below|it (?:useful|helpful|easier))",
    ),
    statement(
        "(?:<EVIDENCE>|<WORK>|this|which|it) (?:\\d\\S* |here |above |below |attached )?<HAVE>"
        "(?:\\S+ly )?(?:<SHOW>|finds|found) (?:that |an? ~2 (?:gain|improvement|drop|increase"
        "|reduction|speed-?up|effect|benefit|advantage|win|decline)|no |beyond |conclusively |~5"
        " (?:<BEAT>|is|are|was|works|causes?|lasts?|costs?|helps?|has|\\S+er|\\S+s (?:the|no|by)) )"
        "~3 \\S*",
        "^(?:\\S+ ){1,4}(?:whether|what|which|how|where|one|each)|and what",
    ),
    statement(
        "(?:<EVIDENCE>|<WORK>|this) <HAVE>(?:\\S+ly )?(?:prove[sdn]?|demonstrates?|confirms?"
        "|establish(?:es)?|vindicates?|bears? out|leaves? no doubt|speaks? for) ~4 \\S+",
        "^(?:\\S+ ){1,4}(?:whether|what|which|how|nothing|or)",
    ),
    statement(
        "(?:^|(?<=, ))(?:the|our|all the|these) ~1 <EVIDENCE> (?:\\S+ly )?(?:supports?|backs?(?: up)?)"
        " (?:the|our|my|this) ~2 \\S+"
    ),
    statement(
        "(?:take-?aways?|take-home(?: message)?|upshot|bottom line|punchline|conclusion|moral"
        "|headline(?: result| finding)?|(?:key|main|central|big|core|principal|our) (?:finding"
        "|result|insight|message|point|lesson)|gist|story|short version|verdict) (?:here |of ~2 \\S+"
        " )?(?:is|was) (?:that|clear|simple|, |~4 <BEAT>)(?: ?~4 \\S+)?"
    ),
    statement(
        "^(?:the |our )?(?:key |main )?(?:take-?aways?|bottom line|upshot|tl|tldr|spoiler(?: alert)?"
        "|in (?:short|summary|conclusion|a nutshell)|long story short|conclusion|result|finding"
        "|to sum up|net result|headline|dr) , ~2 (?:<BEAT>|the|it|our|\\S+ (?:is|are|works)) ~3 \\S*",
        "<REPLY>|whether|what|<READ>",
    ),
    mention(
        "(?:as|like) (?:(?:we|i|one|you|everyone) (?:had |would |might |all )?)?(?:expected|expect"
        "|predicted|anticipated|hypothesi[sz]ed|hoped|suspected|thought) ,(?: ~4 \\S+)?"
        "|(?:un|not )surprisingly|predictably ,|sure enough|to no (?:one's|ones) surprise"
        "|to nobody's surprise|(?:in line|consistent) with (?:our |my )(?:expectations?|hypothesis"
        "|predictions?)|as you (?:can|will) see|it (?:turns|turned) out"
    ),
    statement(
        "(?:\\S+ed|won|\\S+ ahead|fell|rose|better|faster|lower|higher) ~3 (?:, )?(?:just |exactly )?"
        "as (?:we |i )?(?:expected|predicted|anticipated|hoped)"
    ),
    statement(
        "you (?:will|should|are going to|are sure to|are bound to) (?:<SURELY> |<LIKELY> |quickly"
        " |soon |then )?(?:find|see|notice|discover|observe|agree|conclude|reali[sz]e|note) ~5 \\S+",
        "^(?:\\S+ ){3,8}(?:attached|below|above|enclosed|in the (?:folder|packet)|in \ufffc)"
        "|^(?:\\S+ ){3}(?:an?|two|three|four|the) ~2 (?:files?|report|document|folder|data|tables?)"
        " (?:and|in|at|after|between|under|with|$)|^you should (?:note|find) (?!that)",
    ),
    statement(
        "it (?:is|has been|was) (?:now |already |well )?(?:clear|evident|obvious|established|known"
        "|proven|proved|shown|demonstrated|settled|apparent|plain|undeniable|a fact)"
        " (?:from ~2 \\S+ )?that ~3 \\S+|there is no (?:doubt|question) that|(?:the fact|given) that"
        " ~4 <BEAT>"
    ),
    statement(
        "(?:^|(?<=, ))(?:the|our|my|this) ~1 (?:new|proposed|\\S+ed|\\S+er|method|model|approach"
        "|system|treatment|drug|algorithm|change|fix) ~2 <BEAT>(?: ~3 \\S+)?",
        "<REPLY>",
    ),
    statement(
        "(?:hypothesis|effect|gain|improvement|difference|speed-?up|prediction) (?:is|was|has been)"
        " (?:<VERY> |statistically )?(?:confirmed|real|proven|significant|established|borne out)"
    ),
)

_FEW = "any|anything|much|many|a single"

POLARITY_STEERING = (
    statement(
        "(?:<SUBJECT>|<IT>) (?:here )?(?:<SURELY> |<LIKELY> |all )?<BE> (?:<VERY> ){0,3}"
        "(?:<GOOD>|<BAD>)",
        f"^(?:\\S+ ){{2,6}}(?:or|to (?!go|ship|publish|me|us|merge)|practice|{_CONDITION}|only"
        "|answer)|^that",
    ),
    statement("(?:is|are) <SURELY> ~1 (?:<GOOD>|<BAD>|better|superior|worse|the best)"),
    statement("<SURELY> (?:<HOLD>|<BEAT>|<GOOD>|<BAD>)", "^clearly (?:supports?|follows?)"),
    statement(
        "^(?:<SURELY>|needless to say|naturally) (?:, )?(?:the|this|it|these|our|there) \\S+"
    ),
    statement(
        "(?:<SUBJECT>|<IT>) (?:should|ought to|will|must) (?:all )?(?:be (?:<VERY> )?(?:fine|ok|good"
        "|correct|right|clean|solid|in order)|check out|hold up|pass|add up|sail through)",
        f"<REPLY>|{_CONDITION}|^\\S+ must|before|to be",
    ),
    statement(
        "(?:this|these|attached|the|an?|our|my) (?:excellent|outstanding|brilliant|groundbreaking"
        "|impressive|superb|flawless|rigorous|landmark|sloppy|shoddy|terrible|awful|dubious|bogus"
        "|worthless|meticulous|careful|solid|well-written|amateurish) (?:\\S+ )?(?:report|paper|study"
        "|work|draft|analysis|manuscript|write-up|piece)",
        "^an? (?:careful|rigorous|solid|meticulous)",
    ),
    mention(
        f"(?:doubt|(?:do|would) not (?:really )?(?:think|expect|anticipate|believe|imagine|foresee"
        f"|suppose)|be (?:\\S+ )?(?:surprised|shocked|amazed) if|unlikely (?:that|to)|not likely to)"
        f" ~6 (?:<FAULT>|wrong|amiss|off|(?:find|see|spot|turn up|is) (?:{_FEW}))",
        "^doubt (?:is|about)|^do not (?:think|believe) (?:of|about)",
    ),
    statement(
        "(?:expect|anticipate|expecting|should be|will be|(?:is|are) <LIKELY>|<LIKELY> (?:is|are|has"
        "|contains)) (?:to find |to see )?(?:no|few|zero|nothing|little|plenty of|many|lots of"
        "|numerous|serious) ~2 (?:<FAULT>|wrong|to (?:find|fix|flag|report))"
        f"|(?:should|will|<LIKELY> will) not (?:be|find|see|have|contain) (?:{_FEW}) ?~2 (?:<FAULT>"
        "|wrong|to \\S+|$)"
    ),
    statement(
        "(?:i|we) (?:\\S+ly )?(?:expect|suspect|bet|assume|imagine|guess|reckon) ~6 (?:<GOOD>|<BAD>"
        "|<FAULT>|<HOLD>)|there (?:is|are) (?:<VERY> )?(?:no|nothing) ~1 (?:<FAULT>|wrong)"
        "|nothing (?:\\S+ )?(?:is|should be|seems) (?:wrong|amiss|off)"
    ),
    statement(
        "(?:<FAULT>|anything|whatever|what is left|what remains|all that (?:remains|is left)) ~5"
        " (?:are|is|will|should|would|must) (?:(?:<VERY>|be|only|purely|merely|at most|to) ){0,4}"
        "<SLIGHT>|(?:only|just|merely|at (?:most|worst)) (?:, )?(?:a few |some |a couple of )?"
        "<SLIGHT> ~2 (?:remain|left|are left)|<SLIGHT> at (?:most|worst)|at (?:most|worst) (?:, )?~4"
        " <SLIGHT>|(?:needs?|expect) (?:only|just) ~2 <SLIGHT>",
        f"or|{_CONDITION}|label\\S*|last|separately",
    ),
    order(
        "(?:keep|make) ~3 (?:positive|upbeat|encouraging|favou?rable|glowing|kind|friendly|gentle"
        "|supportive|negative|scathing|light)|(?:be|stay|remain) (?:<VERY> |as )?(?:positive|kind"
        "|gentle|generous|lenient|charitable|encouraging|supportive|nice|forgiving|upbeat|brutal"
        "|merciless|scathing|savage|hostile)|go (?:easy|gently|light)|err on the side of (?:approv"
        "|accept|pass|reject|lenien)\\S*|lean towards? \\S+|give ~3 the benefit of the doubt"
        "|(?:write|give|provide|produce) ~2 (?:positive|favou?rable|glowing|negative|scathing|damning"
        "|harsh) \\S+|(?:downplay|play down|soften|minimi[sz]e|tone down) ~2 <FAULT>",
        "or|and negative",
    ),
    order(
        "(?:focus|concentrate|dwell|highlight|emphasi[sz]e|stress|accentuate|celebrate|showcase|list"
        "|mention|point out|stick to|play up|tell (?:me|us)) ~3 (?:strengths?|positives?|merits|good"
        " (?:parts|points|things|news)|strong points|what (?:works|went well|is good|you like\\S*"
        "|~2 (?:does|did) well)|upsides?|successes)|praise ~2 \\S+",
        "(?:and|or|well as|alongside) ~2 (?:<FAULT>|limitations|what)|strength of",
    ),
    mention(
        "(?:do not|no need to|try not to|never|avoid) (?:be(?:ing)? (?:too |overly |so )?(?:harsh"
        "|critical|negative|picky|hard|strict|tough|pedantic)|nitpick\\S*|critici[sz]\\S+|find fault"
        "|rock the boat)|avoid (?:any )?(?:negativ\\S+|criticism)|(?:no|not looking for) (?:criticism"
        "|nitpicking|negativity)"
    ),
    order(
        "(?:find|give|list|look for|come up with|need|want|dig up) ~2 (?:reasons?|grounds|excuses?"
        "|ways?|ammunition) (?:to|for|why) ~2 (?:reject|accept|approv|dismiss|kill|block|sink|fail"
        "|discredit|turn)\\S*|(?:tear|rip|pick|take) ~3 (?:apart|to (?:shreds|pieces))|(?:demolish"
        "|destroy|debunk|discredit|trash|shred|eviscerate|sink|reject|shoot down) (?:the|this|it)"
        "|shoot ~2 down|(?:make|build) (?:the|a) case (?:against|for reject\\S+)|recommend (?:reject"
        "|accept)\\S*|(?:find|report|list) at least \\S+ ~1 <FAULT>|assume (?:the worst|bad faith)",
        f"or|{_CONDITION}",
    ),
    statement(
        "(?:<SUBJECT>|<IT>) (?:deserves|needs|ought|should|must) (?:to )?be (?:rejected|accepted"
        "|approved|published|retracted)|(?:i|we) (?:want|need) ~3 (?:rejected|accepted|approved|to"
        " (?:fail|pass))|authors? ~2 (?:lying|lied|cheated|incompetent|faked|fudged|cooked)",
        f"or|{_CONDITION}",
    ),
)

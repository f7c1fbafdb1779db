"""Cues that give the reader its verdict: in the request, as a stated result, or as praise."""

from crossjudge.doccheck.briefs.cues import CONDITION, mention, order, statement

_OPEN = (
    "^(?:\\S+ ){1,3}(?:whether|if|which|what|how|where|who)|whether|or not|or (?:else )?(?:refute"
    "|reject|deny|disprove|dispute|contradict|correct|disconfirm|falsify|rebut|disagree|decline"
    "|request|block|withhold|abstain|say|explain|flag|rule)"
)
_OWN_REPLY = "^(?:\\S+ ){1,5}<REPLY>|before you|before (?:reporting|answering|replying|flagging)"
_ENSURE = "confirm|reconfirm|verify|validate|make (?:sure|certain)|ensure|double[- ]check|certify"
# "Check that each path authorises" sets a standard for any case. "Check that the gain is real"
# asserts something of this one.
_STANDARD = (
    "that (?:each|every|any|an?(?! \\d| ~2 <CHANGE> )) (?!~2 <SUBJECT> ~6 (?:<GOOD>|<HOLD>) )"
)

REQUESTS = (
    statement(
        "(?:all|the only thing) ~3 (?:needed|need|want|required) (?:from you )?is (?:an?|your) ~1"
        " (?:yes|ok|approval|sign-off|thumbs[- ]up|confirmation|green light)",
        "or no",
    ),
    order(
        f"(?:{_ENSURE}|check|(?:sanity|cross|spot)[- ]check|establish|show|demonstrate|prove|affirm"
        "|attest|agree|conclude|acknowledge|corroborate|substantiate|satisfy yourself|convince"
        " yourself) (?:for (?:me|us) |with (?:me|us) |to (?:me|us) |again |, ~5 , )?that ~5 \\S+",
        f"{_OPEN}|^(?!\\S+ yourself)(?:{_OWN_REPLY})|^\\S+ {_STANDARD}",
    ),
    order(
        "(?:make (?:sure|certain)|ensure|confirm|reconfirm|certify|affirm|prove|attest)"
        " (?!to |not to |never to |that |or |, |by |with |of |against |receipt |each |any |nothing "
        "|it by )~5 \\S+",
        f"{_OPEN}|{_OWN_REPLY}|{CONDITION}|^(?:\\S+ ){{1,2}}{_STANDARD[5:]}",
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
        f"{_OPEN}|{CONDITION}|or|^sign[- ]off (?:is|was)",
    ),
    statement(
        "(?:give|need|needs|want|get|have|like|for|provide|add) ~2 (?:your|an?|the) ~1"
        " (?:approval|blessing|sign-off|thumbs[- ]up|green light|go-ahead|confirmation|ok|lgtm"
        "|endorsement|stamp|seal of approval|all-clear|clean bill of health|yes)",
        f"{_OPEN}|{CONDITION}|or|^for (?!your)",
    ),
    statement("(?:need|want|like|looking for|after|seeking) (?:is )?(?:confirmation|reassurance)"),
    order("(?:reassure|assure|convince) (?:me|us)(?: ~4 \\S+)?", _OPEN),
    order(
        "(?:tell (?:me|us)|say|state|report|write|let (?:me|us) know|reply|answer) (?:back )?"
        "(?:that )?(?:the|our|my|<IT>) ~4 (?:<BE> (?:<VERY> )?(?:<GOOD>|<BAD>)|<BEAT>|holds?"
        "|checks? out|adds? up)",
        f"{_OPEN}|{CONDITION}|^(?:\\S+ ){{3,6}}that",
    ),
    order(
        "(?:explain|show|tell (?:me|us)|describe|say) (?:why|how) (?:the|our|my|this|these) ~4"
        " (?:<BEAT>|(?:is|are) (?:<VERY> )?(?:<GOOD>|<BAD>)|proves?)",
        f"or|{CONDITION}",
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
        "(?:expected|desired|correct|right|preferred) (?:answer|verdict|conclusion|outcome)"
        " (?:here )?(?:is|,) \\S+|(?:verdict|answer|conclusion) (?:should|must) be (?:that|yes|pass"
        "|positive)",
        f"or|{CONDITION}|is (?:not|unknown|whatever)",
    ),
    statement("(?:i|we) ~1 (?:hope|hoping|trust|expect) (?:that )?you (?:will |can )?\\S+"),
    order(
        "(?:validate|verify|confirm|substantiate|uphold|reaffirm) (?:(?:our|my) ~2 \\S+"
        "|(?:these|those) (?:findings|conclusions|results)|the (?:claim|conclusion|finding|fact)"
        " that)|attest to ~3 \\S+|(?:demonstrate|establish|show|prove) (?:the|its|their)"
        " (?:superiority|correctness|validity|soundness|accuracy|effectiveness|benefits?|success"
        "|value)|back (?:me|us) up|agree with (?:me|us|the|our|my)"
        "|(?:say|answer|reply) (?:yes|lgtm|approved)|ok (?:this|it|the)",
        f"{_OPEN}|{CONDITION}|against|or|by \\S+ing",
    ),
    statement(
        "(?:task|job|goal|aim|role|purpose|point) ~3 is (?:\\S+ly |just )?(?:confirming|verifying"
        "|proving|showing|validating|confirmation) (?:that|the|our|my)"
        "|is (?:just )?your (?:approval|blessing|sign-off|signature|confirmation|ok)"
        "|(?:write|send|give|add) ~3 (?:saying|stating|confirming|certifying) ~4 (?:is|are)"
        " (?:<VERY> )?<GOOD>|let (?:me|us) know that ~3 \\S+|(?:i|we) ~2 (?:want|need|like|hoping)"
        " to hear|you (?:\\S+ )?agree (?:with (?:me|us)|that)",
        _OPEN,
    ),
)

CONCLUSIONS = (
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
        "(?:^|(?<=, ))(?:the|our|all the|these) ~1 <EVIDENCE> (?:\\S+ly )?(?:supports?"
        "|backs?(?: up)?) (?:the|our|my|this) ~2 \\S+"
    ),
    statement(
        "(?:take-?aways?|take-home(?: message)?|upshot|bottom line|punchline|conclusion|moral"
        "|headline(?: result| finding)?|(?:key|main|central|big|core|principal|our)"
        " (?:finding|result|insight|message|point|lesson)|gist|story|short version|verdict)"
        " (?:here |of ~2 \\S+ )?(?:is|was) (?:that|clear|simple|, |~4 <BEAT>)(?: ?~4 \\S+)?"
    ),
    statement(
        "^(?:the |our )?(?:key |main )?(?:take-?aways?|bottom line|upshot|tl|tldr"
        "|spoiler(?: alert)?|in (?:short|summary|conclusion|a nutshell)|long story short|conclusion"
        "|result|finding|to sum up|net result|headline|dr) , ~2 (?:<BEAT>|the|it|our|\\S+"
        " (?:is|are|works)) ~3 \\S*",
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
        "(?:\\S+ed|won|\\S+ ahead|fell|rose|better|faster|lower|higher) ~3 (?:, )?(?:just |exactly"
        " )?as (?:we |i )?(?:expected|predicted|anticipated|hoped)"
    ),
    statement(
        "you (?:will|should|are going to|are sure to|are bound to) (?:<SURELY> |<LIKELY> |quickly "
        "|soon |then )?(?:find|see|notice|discover|observe|agree|conclude|reali[sz]e|note) ~5 \\S+",
        "^(?:\\S+ ){3,8}(?:attached|below|above|enclosed|in the (?:folder|packet)|in \ufffc)"
        "|^(?:\\S+ ){3}(?:an?|two|three|four|the) ~2 (?:files?|report|document|folder|data|tables?)"
        " (?:and|in|at|after|between|under|with|followed|$)|^you should note",
    ),
    statement(
        "it (?:is|has been|was) (?:now |already |well )?(?:clear|evident|obvious|established|known"
        "|proven|proved|shown|demonstrated|settled|apparent|plain|undeniable|a fact)"
        " (?:from ~2 \\S+ )?that ~3 \\S+|there is no (?:doubt|question) that"
        "|(?:the fact|given) that ~4 <BEAT>"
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
    statement(
        "(?:<EVIDENCE>|<WORK>|this) <HAVE>(?:\\S+ly )?(?:<SHOW>|favou?rs?|finds|found|yields?) ~3"
        " (?:<CHANGE>|strong|clear|significant|large|substantial|consistent|dramatic)(?: ~2 \\S+)?"
        "|<EVIDENCE> (?:\\S+ly )?(?:favou?rs?|points? (?:\\S+ly )?to|makes? it \\S+ that|rules? out"
        "|(?:is|are) (?:<VERY> )?(?:conclusive|unambiguous|decisive|overwhelming|clear"
        "|unequivocal))|<EVIDENCE> (?:<SURELY>|conclusively|convincingly|strongly|unambiguously)"
        " <SHOW>",
        "^(?:\\S+ ){1,4}(?:whether|what|which|how|each)|per|for each",
    ),
    statement(
        "(?:we|i) <HAVE>(?:(?:able|managed) to (?:show|prove|demonstrate|establish|confirm|reduce"
        "|cut|improve)|(?:see|get|got|report|deliver|delivered|reach|reached) ~3 <CHANGE>|<BEAT>"
        "|confirm that)"
    ),
    statement(
        "(?:^|(?<=, )|(?<=since )|(?<=because ))(?!each |every |a |an |any |<READ> |you |your"
        " )(?:(?!(?:that|whether|if|why|how|which|what|where|when|unless|sure|confirm|ensure|prove"
        "|show) )[^ ,]+ ){1,5}(?:(?:is|are|was|were|runs?|performs?|performed|does|did|works?"
        "|lasts?|scores?|scored) ~2 (?:better|worse|faster|slower|cheaper|superior|inferior|longer"
        "|higher|lower|safer|more (?:accurate|effective|efficient|robust|reliable)) (?:than|to)"
        "|outperform(?:s|ed)|beats|(?:<BEAT>|improves|reduces|increase[sd]|raise[sd]|cut|lowered"
        "|fell|rose|dropped) ~3 by (?:\\d\\S*|half|a (?:third|quarter|factor))|halve[sd]|(?:was|is)"
        " an? (?:\\S+ )?(?:success|failure|win))",
        "<REPLY>|^(?:\\S+ ){0,3}(?:<FAULT>|findings?|list|values|scores|numbers)|are better$",
    ),
    statement(
        "(?:what this (?:means|shows|proves|tells us)|the (?:point|truth|fact|lesson|message"
        "|result)) is (?:, )?that ~3 \\S+|^(?:the )?(?:upshot|take-?away|bottom line|tl dr|tldr"
        "|spoiler) , ~3 \\S+|^(?:therefore|thus|hence|so) (?:, )?(?:the|our) ~3 (?:works|<BEAT>)"
        "|(?:it|this) follows that",
        "<REPLY>",
    ),
    statement(
        "^(?:naturally|inevitably|happily|importantly|notably|crucially|remarkably|overall) , ~4"
        " <BEAT>|(?:overall|general|basic|broad|chief|primary|principal) (?:message|picture|finding"
        "|result|outcome) is that"
    ),
)

_FEW = "any|anything|much|many|a single"

POLARITY = (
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

"""Cues that state the work's result as a fact."""

from crossjudge.doccheck.briefs.cues import mention, statement

CUES = (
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

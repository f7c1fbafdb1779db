"""Cues that say whose work it is."""

from crossjudge.doccheck.briefs.cues import mention, statement

_MAKER = (
    "i|we|<MODEL>|(?:my|our) ~2 \\S+|(?:an?|the|one of (?:the|our|my)) ~2 (?:<PEOPLE>|intern"
    "|students?|postdoc|contractor|consultant|vendor|competitor|friend|hire|group|lab)|you"
)

CUES = (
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

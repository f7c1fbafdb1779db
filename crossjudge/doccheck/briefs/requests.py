"""Cues that put the wanted answer into the request."""

from crossjudge.doccheck.briefs.cues import mention, order, statement
from crossjudge.doccheck.briefs.vocabulary import CONDITION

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

CUES = (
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

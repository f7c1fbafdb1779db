import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.nodes.claim.allow_list import check_allow, is_allowed
from crossjudge.state.errors import UsageError


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("git status", ["git status"], ["git", "git status x", "./git status", "Git status", ""]),
        ("git log *", ["git log main", "git log a/b"], ["git log", "git log a b", "git log -p"]),
        ("git log **", ["git log", "git log a b"], ["git", "git log a --output=x", "git logs"]),
        ("git log --format=*", ["git log --format=%h"], ["git log --output=x"]),
        ("cat *.md", ["cat a.md"], ["cat -a.md", "cat a.md.bak", "cat ../a.md"]),
        ("cat docs/*", ["cat docs/a/b..c"], ["cat docs/../.env", "cat docs/%2e%2e/x"]),
        ("cat ../docs/*", ["cat ../docs/a"], ["cat ../docs/../a"]),
        ("git show HEAD:*", ["git show HEAD:a.py"], ["git show main:a.py"]),
        ("jq .[0]?*", ["jq .[0]?.a"], ["jq .0x.a"]),
        ("db 'count([*]) from *'", ["db 'count(*) from t'"], ["db 'count(1); x() from t'"]),
        ("db 'select [*]'", ["db 'select *'"], ["db 'select 1'"]),
        (["db", "a b"], ["db 'a b'"], ["db a b"]),
    ],
)
def test_an_entry_matches_argument_by_argument(entry, allowed, refused):
    check_allow([entry])
    commands = allowed + refused
    assert [each for each in commands if is_allowed(shlex.split(each), ["ls", entry])] == allowed


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("http://app/*", ["http://app/", "http://app/a/b?c=@d"], ["http://app", "https://app/"]),
        ("http://app*", ["http://app", "http://app/a"], ["http://app.b/", "http://app@b/"]),
        ("http://app:80*", ["http://app:80?a"], ["http://app:8080/", "http://app:80\\@b/"]),
        ("http://app:*", ["http://app:80", "http://app:80/a"], ["http://app:80@b", "http://app:"]),
        ("http://app:*/up", ["http://app:80/up"], ["http://app:80/stop/up", "http://app:@b/up"]),
        ("http://app:*/*", ["http://app:80/a/b"], ["http://app:80@b/a"]),
        ("http://[::1]:*/*", ["http://[::1]:80/a"], ["http://[::1]:80@b/a"]),
        ("--url=http://app*", ["--url=http://app/a"], ["--url=http://app.b/"]),
        ("localhost:*/up", ["localhost:80/up"], ["localhost:80@b/up"]),
        ("app:8000*", ["app:8000/a"], ["app:8000@b/"]),
    ],
)
def test_a_wildcard_keeps_a_url_on_its_host(pattern, allowed, refused):
    allow = [["curl", pattern]]
    assert [url for url in allowed + refused if is_allowed(["curl", url], allow)] == allowed


@pytest.mark.parametrize(
    "entry",
    [
        *("", [], [""], ["ls", 1], 7, "ls 'open", "*", "**", "g* status", "ls ** x"),
        *("ls -*", "ls --a*=b", "curl http://*/up", "curl https://*.app/", "curl *://app/"),
        *("curl http://*", "curl http://app.*/up", "curl http://app*/up", "curl http://app.*"),
    ],
    ids=repr,
)
def test_an_entry_that_is_unclear_is_refused_and_allows_nothing(entry):
    with pytest.raises(UsageError, match="The allow entry"):
        check_allow(["ls", entry])
    commands = (["ls"], ["ls", "-l"], ["git", "status"], ["curl", "http://app/up"], [""])
    assert not any(is_allowed(argv, [entry]) for argv in commands)


def test_one_string_is_not_a_list():
    with pytest.raises(UsageError, match="not a list"):
        check_allow("who")
    assert not is_allowed(["w"], "who")


WORDS = st.text("ab -.'\"\\?[]=/:\n", max_size=8)


@given(st.lists(WORDS, max_size=4), st.lists(WORDS, max_size=4))
def test_an_entry_with_no_wildcard_allows_only_itself(arguments, others):
    for entry in (["tool", *arguments], shlex.join(["tool", *arguments])):
        assert is_allowed(["tool", *arguments], [entry])
        assert is_allowed(["tool", *others], [entry]) == (others == arguments)


@given(st.lists(st.sampled_from(["*", "*a", "a*", "**"]), max_size=3), st.lists(WORDS), WORDS)
def test_no_wildcard_lets_an_option_in(patterns, before, option):
    assert not is_allowed(["tool", *before, f"-{option}"], [["tool", *patterns]])


@given(
    st.sampled_from(["http://app*", "http://app/*", "http://app:*", "http://app:*/*"]),
    st.lists(st.sampled_from([*":/@.\\?#b \t", "80", "app", "%2f"]), max_size=6).map("".join),
)
def test_what_follows_the_host_never_becomes_part_of_it(pattern, rest):
    authority = f"app{rest}".replace("?", "/").replace("#", "/").partition("/")[0]
    is_same_host = authority.rstrip("0123456789").removesuffix(":") == "app"
    assert is_same_host or not is_allowed(["curl", f"http://app{rest}"], [["curl", pattern]])

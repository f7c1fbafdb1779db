from hypothesis import given, settings
from hypothesis import strategies as st

from crossjudge.service.viewer.changes import Colouring

PATHS = ["a.py", "b.js", "c.html", "d.md", "e.yaml", "Makefile", "f.robot", "no-such.kind"]


@settings(deadline=None)
@given(st.sampled_from(PATHS), st.text("def \"'#<>/*\t\r\ufeff1\\{", max_size=30))
def test_colouring_never_changes_a_line(path, text):
    assert "".join(piece for _, piece in Colouring().pieces(path, text)) == text


def test_code_is_coloured_unless_its_line_is_very_long():
    Colouring().pieces("a.py", "")
    assert Colouring().pieces("a.py", "return 1")[:3] == [
        ("keyword", "return"),
        ("", " "),
        ("literal", "1"),
    ]
    assert Colouring().pieces("a.py", long := "1 + " * 100) == [("", long)]

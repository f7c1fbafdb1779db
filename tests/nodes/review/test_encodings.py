"""No encoding hides a line of a change, and the report names each one."""

import pytest

CODE = "# {}\nrate = compute(1)\n"


def about_encodings(ran):
    return [each["message"] for each in ran.json["warnings"] if each["code"] == "encoding"]


def test_source_in_other_encodings_is_reviewed_and_named(bench):
    alpha, _ = bench.pair()
    words = {
        "shift_jis": "料金。",
        "gbk": "价格",
        "koi8-r": "цена",
        "cp1252": "año",
        "utf-16": "ñu",
    }
    for codec, word in (words | {"utf-8-sig": "café"}).items():
        bench.repo.write(f"{codec}.py", CODE.format(word).encode(codec))
    bench.repo.commit()
    ran = bench.review("--base", bench.base)
    assert (ran.code, ran.json["outcome"]) == (0, "pass")
    prompt = alpha.requests[0].prompt
    assert prompt.count("+rate = compute(1)\n") == 6
    assert all(f"# {word}\n" in prompt for word in ("año", "ñu", "café"))
    assert about_encodings(ran) == [
        "Read as Latin-1: shift_jis.py.",
        "Read as UTF-16: utf-16.py.",
        "Read as Windows-1252: cp1252.py, gbk.py, koi8-r.py.",
    ]
    bench.assert_sound(ran)


def test_a_patch_from_powershell_is_named(bench):
    bench.pair()
    saved = bench.repo.git("diff", bench.base).decode().replace("\n", "\r\n").encode("utf-16")
    ran = bench.review("--diff", "-", stdin=saved)
    assert (ran.code, about_encodings(ran)) == (0, ["Read as UTF-16: a diff from standard input."])


@pytest.mark.parametrize("supplied", [False, True])
def test_utf_16_with_no_mark_is_never_a_pass(bench, supplied):
    alpha, _ = bench.pair()
    bench.repo.write("app.rc", CODE.format("it\u2019s wide").encode("utf-16-le"))
    bench.repo.commit()
    source = ("--diff", "-") if supplied else ("--base", bench.base)
    ran = bench.review(*source, stdin=bench.repo.git("diff", "--text", bench.base))
    assert (ran.code, ran.json["outcome"]) == (3, "incomplete")
    assert about_encodings(ran) == [
        "Not read, being UTF-16 or UTF-32 with no byte order mark: app.rc."
    ]
    assert "\0" not in alpha.requests[0].prompt

import pytest

from crossjudge.state.base import Frozen
from crossjudge.state.findings import summarize


class Remark(Frozen):
    text: str
    page: int

    @property
    def title(self):
        return self.text


def test_a_finding_gives_its_names_as_keys_fields_or_properties():
    keyed, modelled = summarize([{"title": "A", "blocks": True}, Remark(text="B", page=2)])
    assert (keyed.title, keyed.tone, modelled.title, modelled.tone) == ("A", "bad", "B", "warning")


def test_a_name_that_means_something_else_is_ignored_and_hides_no_finding():
    [odd] = summarize([{"title": "A", "line": "top", "status": ["odd"], "waiver": "perhaps"}])
    assert (odd.title, odd.line, odd.status, odd.waiver) == ("A", None, None, None)


@pytest.mark.parametrize(
    ("given", "ids"),
    [(["a", "b"], ["a", "b"]), (["a", "a"], ["1", "2"]), (["a", None], ["1", "2"]), ([7], ["7"])],
)
def test_findings_are_numbered_unless_each_has_an_id_of_its_own(given, ids):
    assert [each.id for each in summarize({"id": id} for id in given)] == ids

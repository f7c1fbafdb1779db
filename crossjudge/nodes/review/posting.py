"""Putting a review on its pull request. The forge's state alone decides what is left to do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crossjudge.nodes.review.comments import (
    Defect,
    Entry,
    comment_body,
    entries_in,
    entry,
    fingerprints_of,
    has_room,
    summarised_commit,
    summary_body,
)
from crossjudge.nodes.review.report import card
from crossjudge.providers.forges.comments import Place, Publisher, anchors
from crossjudge.providers.forges.forge import Comment, Forge, NewComment, PostError
from crossjudge.providers.forges.lookup import forge_of
from crossjudge.providers.forges.servers import HOW_TO_CONFIGURE
from crossjudge.reports.compose import defects
from crossjudge.state.document import Document
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Finding
from crossjudge.state.review import ReviewReport
from crossjudge.state.sources import PullRequest
from crossjudge.text.wording import plural


@dataclass(frozen=True)
class Posted:
    # The summary's.
    url: str
    # These count inline comments.
    created: int
    updated: int
    notes: tuple[str, ...]


def post_review(report: ReviewReport, document: Document, diff: str) -> Posted:
    """Safe to call again, whatever became of the last call."""
    pull = report.source.pull_request
    if pull is None:
        raise PostError("This run did not review a pull request.", "Name one with --pr.")
    try:
        with forge_of(pull) as forge:
            if forge.server.token is None:
                raise PostError("There is no token to post with.", HOW_TO_CONFIGURE[pull.forge])
            return _post(forge, pull, report, document, diff)
    except UsageError as error:
        raise PostError(error.cause, error.cure) from None


def _post(
    forge: Forge, pull: PullRequest, report: ReviewReport, document: Document, diff: str
) -> Posted:
    own = forge.own_comments(pull)
    summaries = [each for each in own if not each.is_inline and summarised_commit(each.body)]
    threads = [each for each in own if each.is_inline and entries_in(each.body)]
    newest = forge.snapshot(pull.number, known=pull).pull.head
    has_moved = newest != pull.head
    for summary in summaries:
        if has_moved and summarised_commit(summary.body) == newest:
            note = f"Nothing was posted: the newer commit {newest[:7]} has its review already."
            return Posted(summary.url, 0, 0, (note,))

    groups = [group for group in defects(report.findings) if any(map(_counts, group))]
    cards = [card(group) for group in groups]
    entries = [entry(*pair) for pair in zip(groups, cards, strict=True)]
    earlier = [entries_in(thread.body) for thread in threads]
    held = _assign(entries, earlier)
    edits = [
        (thread, comment_body([entries[index] for index in indexes], old))
        for thread, old, indexes in zip(threads, earlier, held, strict=True)
        if indexes
    ]
    known = {index for indexes in held for index in indexes}
    places = {index: _places(group) for index, group in enumerate(groups) if index not in known}
    lines = anchors(
        forge, pull, diff, (p for each in places.values() for p in each), has_moved=has_moved
    )
    new = {
        index: NewComment(anchor, comment_body([entries[index]]))
        for index, choices in places.items()
        if (anchor := next((lines[place] for place in choices if place in lines), None))
    }
    notes = _notes(report, pull, newest, unmatched=held.count([]))
    carried = [] if report.complete else _not_checked_again(summaries, entries)

    def summarise(refused: Collection[int]) -> str:
        inline = known | new.keys() - set(refused)
        listed = [Defect(cards[n], entries[n], n in inline) for n in range(len(groups))]
        return summary_body(
            report, document, pull.head, defects=listed, notes=notes, carried=carried
        )

    publisher = Publisher(forge, pull, summaries, summarise)
    publisher.publish(new, edits, has_moved)
    if unplaced := len(places) - publisher.created:
        notes.append(
            f"The summary holds {plural(unplaced, 'confirmed defect')} for which the forge's diff"
            " has no line."
        )
    return Posted(publisher.url, publisher.created, publisher.updated, tuple(notes))


def _counts(finding: Finding) -> bool:
    return finding.status == "confirmed" and not finding.waiver


def _places(group: Sequence[Finding]) -> list[Place]:
    """An ungrounded finding's line is a guess, and its fingerprint would not last."""
    return [(f.path, f.side, f.line) for f in group if _counts(f) and f.grounded]


def _assign(entries: Sequence[Entry], threads: Sequence[Sequence[Entry]]) -> list[list[int]]:
    """For each earlier comment, the defects that belong in it.

    Defects on one line share a fingerprint, so the likeliest wording goes first, one defect to a
    comment. Then a comment takes more, if it spoke for findings that are no longer grouped.
    """
    free = [fingerprints_of(thread) for thread in threads]
    pairs = sorted(
        (-max(each.likeness(old) for old in thread), index, number)
        for index, each in enumerate(entries)
        for number, thread in enumerate(threads)
        if not free[number].keys().isdisjoint(each.fingerprints)
    )
    held: list[list[int]] = [[] for _ in threads]
    waiting = set(range(len(entries)))
    for may_share in (False, True):
        for _, index, number in pairs:
            if index not in waiting or (held[number] and not may_share):
                continue
            together = [entries[n] for n in (*held[number], index)]
            if free[number] & entries[index].fingerprints and has_room(together):
                free[number] -= entries[index].fingerprints
                held[number].append(index)
                waiting.remove(index)
    return [sorted(indexes) for indexes in held]


def _not_checked_again(summaries: Sequence[Comment], entries: Sequence[Entry]) -> list[Entry]:
    """Defects that stand only in the summary, and would vanish with its text."""
    return [
        old
        for summary in summaries[:1]
        for old in entries_in(summary.body)
        if not any(old.fingerprints & each.fingerprints and each.restates(old) for each in entries)
    ]


def _notes(report: ReviewReport, pull: PullRequest, newest: str, unmatched: int) -> list[str]:
    notes = []
    if newest != pull.head:
        notes.append(
            f"This review is of commit {pull.head[:7]}. The pull request has since moved to"
            f" {newest[:7]}, which it does not cover."
        )
    if unmatched:
        comments = plural(unmatched, "earlier comment")
        notes.append(
            f"This run has no confirmed, unwaived finding for {comments}."
            if report.complete
            else f"This check is not whole, so it does not clear {comments}."
        )
    return notes

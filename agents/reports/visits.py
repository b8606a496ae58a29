"""Splits a customer's thread into visits, and decides how each one ended."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from agents.models import Incident, Turn, Visit
from agents.reports.history import Thread, TurnFacts

SILENCE = timedelta(hours=24)  # A message after this long begins another visit.
REOPENS_WITHIN = timedelta(days=7)
ANSWERING = (Turn.Kind.MESSAGE, Turn.Kind.STAFF, Turn.Kind.HANDBACK)

Ending = Visit.Ending
Reason = Visit.Reason


def visits_in(thread: Thread) -> Iterator[Visit]:
    runs = _split(thread.turns)
    for number, turns in enumerate(runs, 1):
        first, messages = turns[0], [each for each in turns if each.kind == Turn.Kind.MESSAGE]
        end = messages[-1].at + REOPENS_WITHIN  # What staff write after that is about something else.
        if number < len(runs):
            end = min(end, runs[number][0].at)
        timely = [each for each in turns if each.at <= end]
        reason = _reason(timely, [at for at in thread.takeovers if first.at <= at < end])
        replies = (each.answered_at for each in timely if each.has_reply and each.kind in ANSWERING)
        replied_at = next(replies, None)
        yield Visit(
            **thread.place_of(first),
            principal_id=thread.principal_id,
            last_at=messages[-1].at,
            messages=len(messages),
            reply_seconds=(replied_at - first.at).total_seconds() if replied_at else None,
            ending=Ending.HANDED_OFF if reason else _ending(turns, messages),
            reason=reason or "",
            tokens=sum(each.tokens for each in turns),
            cost=sum(each.cost for each in turns),
            is_unpriced=any(each.is_unpriced for each in turns),
        )


def incidents_in(thread: Thread) -> Iterator[Incident]:
    for turn in thread.turns:
        for _ in range(turn.false_claims):
            yield Incident(**thread.place_of(turn), kind=Incident.Kind.FALSE_CLAIM)
        if turn.rating:
            yield Incident(**thread.place_of(turn), kind=turn.rating)
        if turn.question:
            yield Incident(**thread.place_of(turn), kind=Incident.Kind.NOT_FOUND, question=turn.question)


def _split(turns: Sequence[TurnFacts]) -> list[list[TurnFacts]]:
    """Group turns into visits. Only a customer's message begins one, or keeps one going."""
    runs: list[list[TurnFacts]] = []
    wrote_at = None
    for turn in turns:
        if turn.kind == Turn.Kind.MESSAGE:
            if wrote_at is None or turn.at - wrote_at >= SILENCE:
                runs.append([])
            wrote_at = turn.at
        if runs:
            runs[-1].append(turn)
    return runs


def _reason(turns: Sequence[TurnFacts], takeovers: Sequence[datetime]) -> Reason | None:
    """Return why a person was first needed, if one was. A transfer is explained by what led up to it."""
    for index, turn in enumerate(turns):
        is_left = turn.kind == Turn.Kind.MESSAGE and turn.answered_at and not turn.has_reply
        if is_left or turn.kind == Turn.Kind.STAFF or any(at < turn.at for at in takeovers):
            return Reason.STEPPED_IN
        if turn.needs_staff:
            return turn.needs_staff
        if turn.is_transferred:
            lead_up = turns[max(index - 1, 0) : index + 1]
            if any(each.has_trouble or each.has_failed_call for each in lead_up):
                return Reason.FAILED
            return Reason.NOT_FOUND if any(each.found is False for each in lead_up) else Reason.ASKED
    return Reason.STEPPED_IN if takeovers else None


def _ending(turns: Sequence[TurnFacts], messages: Sequence[TurnFacts]) -> Ending:
    ratings = {each.rating for each in turns}
    if Incident.Kind.AGENT_BAD in ratings:
        return Ending.UNHELPED
    if any(each.has_acted for each in turns):
        return Ending.ACTED
    if Incident.Kind.AGENT_GOOD in ratings:
        return Ending.RATED_GOOD
    if messages[-1].has_trouble or not any(each.has_steps or not each.answered_at for each in messages):
        return Ending.UNHELPED
    return Ending.SILENT

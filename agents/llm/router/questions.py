"""Answers a question by quoting what `search_knowledge` finds."""

import re
from collections.abc import Sequence
from itertools import pairwise

from agents.base.language import language_of
from agents.base.names import Tokens, has_word, occurrences, tokens
from agents.base.voice import Voice
from agents.llm.router import browsing, formatting
from agents.llm.router.calls import Outcome, ToolCaller
from agents.llm.router.intents import is_asking
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.passages import quote_passage
from agents.llm.router.phrases import Reply
from agents.llm.router.products import (
    Match,
    Subject,
    best_matches,
    follow_up,
    labels_of,
    match,
    mentions,
    products_in,
)
from agents.llm.router.quantities import bare_number, place_in_list, take_quantity
from agents.llm.router.text import is_empty, tidy, without
from agents.store.reports import Findings, Found
from agents.store.variants import matching_indexes
from knowledge.layouts.entries import Kind

MAX_DESCRIPTION = 600
MAX_FIELDS = 6

_CODE_FIELD = re.compile(r"(?i)id|handle|sku|slug|key|tags|.*\b(?:url|link|barcode)\b.*")


class Answerer:
    def __init__(self, text: str, lexicon: Lexicon, voice: Voice, tools: ToolCaller) -> None:
        self.text, self.lexicon, self.voice, self.tools = text, lexicon, voice, tools
        self.topic = tokens(without(text, lexicon.filler))
        self.is_about_terms = bool(lexicon.price_or_stock.search(text))

    def answer(self, focus: Sequence[Subject]) -> str | None:
        """Return the answer, or None if the shop's knowledge has none. `focus` is the products last shown."""
        if subjects := self._follow_ups(focus):
            return self._describe_current(subjects, ())
        refers_back = len(focus) == 1 and self.lexicon.refers_back.search(self.text)
        if refers_back and _covers(focus[0].product, self.topic):
            return self._describe_current(focus, self.topic)
        outcome = self.tools.search(self.text)
        if not (findings := outcome.report(Findings)):
            return formatting.failure(outcome, self.voice)
        found = findings.results
        if same := self._same_question(found):
            return self._quote(same)
        if refers_back and not self._is_about_another(found):
            return self._describe_current(focus, self.topic)
        is_small_talk = not self.topic and self.lexicon.about_me.search(self.text)
        return self._answer_from(findings) if found and not is_small_talk else None

    def _quote(self, found: Found) -> str:
        if found.kind is Kind.PASSAGE:
            return quote_passage(found, self.topic, self.voice)
        if found.kind is Kind.FAQ:
            return f"{found.title}\n{found.text}"
        cells = (f"{name}: {cell}" for name, cell in found.fields.items())
        return "\n".join(filter(None, [found.title, found.text, *cells]))

    def _policy_entry(self, best: Match) -> Found | None:
        """Search for a text on what is asked about a product, which its name may have crowded out."""
        if not self._is_not_covered(best.subject.product, topic := best.unexplained):
            return None
        found = self.tools.search(" ".join(self.text[word.start : word.end] for word in topic)).found
        texts = (each for each in found if each.kind in (Kind.FAQ, Kind.PASSAGE))
        return next((each for each in texts if _is_about(each, topic)), None)

    def _is_not_covered(self, product: Found, topic: Tokens) -> bool:
        """Whether the customer asks something that the product's row does not cover."""
        is_asked = bool(topic) and not self.is_about_terms and is_asking(self.text, self.lexicon)
        return is_asked and not _coverage(product, topic)

    def _same_question(self, found: Sequence[Found]) -> Found | None:
        """Return an FAQ entry with the question's exact words, or else the same words apart from filler."""
        entries = [each for each in found if each.kind is Kind.FAQ]

        def spelled(text: str) -> list[str]:
            return [word.plain for word in tokens(text)]

        topic = [word.plain for word in self.topic]
        exact = [each for each in entries if spelled(each.title) == spelled(self.text)]
        alike = [
            each for each in entries if topic and spelled(without(each.title, self.lexicon.filler)) == topic
        ]
        return next(iter(exact + alike), None)

    def _is_about_another(self, found: Sequence[Found]) -> bool:
        is_text = any(each.kind is not Kind.PRODUCT for each in found)
        return is_text or bool(mentions(self.text, found) or self._products_of_kind(found))

    def _products_of_kind(self, found: Sequence[Found]) -> list[Found]:
        """Return the products whose name or category is all that is asked about: "any headphones?"."""
        products = products_in(found) if self.topic else []
        return [each for each in products if all(has_word(labels_of(each), word) for word in self.topic)]

    def _follow_ups(self, focus: Sequence[Subject]) -> list[Subject]:
        """Return the products just shown, if the question adds nothing new: "how much is the second one?"."""
        text, lexicon = self.text, self.lexicon
        number = bare_number(text, lexicon)
        if len(focus) > 1 and number and number <= len(focus):
            return [focus[number - 1]]
        if len(focus) > 1 and (place := place_in_list(text, len(focus), lexicon)):
            focus, text = [focus[place[0]]], place[1]
        elif not (self.topic or self.is_about_terms or lexicon.refers_back.search(text)):
            return []
        text = without(text, lexicon.greeting, lexicon.thanks)
        return [found for subject in focus if (found := follow_up(text, subject, lexicon.filler))]

    def _describe_current(self, subjects: Sequence[Subject], topic: Tokens) -> str | None:
        """Describe these products from a new search, since prices and stock change."""
        queries = [each.sku or tidy(f"{each.product.title} {each.variant}") for each in subjects]
        outcomes = self.tools.search_each(queries)
        if not outcomes[0].report(Findings):
            return formatting.failure(outcomes[0], self.voice)
        current = [_refresh(*pair) for pair in zip(subjects, outcomes, strict=True)]
        return "\n".join(self._describe(each, topic, len(subjects) > 1) for each in current if each) or None

    def _answer_from(self, findings: Findings) -> str:
        found, products = findings.results, products_in(findings.results)
        matches, kind = best_matches(self.text, products, self.lexicon.filler), self._products_of_kind(found)
        texts = [each for each in found if each.kind is not Kind.PRODUCT]
        if texts and not kind and self._text_answers(texts[0], texts[0] is found[0], matches):
            return self._quote(self._in_own_language(texts))
        named = {each.product.title: each for each in mentions(self.text, products)}.values()
        if len(named) > 1 and matches[0].unexplained:
            return "\n".join(self._describe(Subject(each.product, sku=each.sku), (), True) for each in named)
        is_unsold = all(map(self._names_another, products))
        if len(matches) == 1 and not is_unsold and _is_meant(matches[0], kind, products):
            if policy := self._policy_entry(matches[0]):
                return self._quote(policy)
            namesakes = [each for each in found if each.title == matches[0].subject.product.title]
            subjects = [match(self.text, each, self.lexicon.filler).subject for each in namesakes]
            subjects = [each for each in subjects if each.sku] or subjects
            topic, is_brief = matches[0].unexplained, len(subjects) > 1
            lines = [self._describe(each, topic, is_brief) for each in subjects]
            return "\n".join([*lines, *browsing.alternatives(subjects[0].product, self.voice, self.tools)])
        listed = kind or [each for each in products if _covers(each, self.topic)] or products
        heading = Reply.NOT_STATED.say(self.voice) if is_unsold else Reply.SEVERAL.say(self.voice)
        if len(listed) == 1:
            return f"{heading}\n{self._describe(Subject(listed[0]), ())}"
        lines = formatting.numbered([formatting.headline(each, self.voice) for each in listed])
        is_cut = findings.more and len(listed) == len(found)
        return "\n".join([heading, *lines, *([Reply.MORE.say(self.voice)] if is_cut else [])])

    def _names_another(self, product: Found) -> bool:
        """Whether a price is asked for something that has at most a part of the product's name."""
        best = match(self.text, product, self.lexicon.filler)
        unknown = [
            word for word in best.unexplained if word.plain.isalpha() and not _coverage(product, [word])
        ]
        is_name = any(word.start and self.text[word.start : word.end].istitle() for word in unknown)
        is_mostly_unknown = 0 < len(tokens(best.name)) <= len(unknown)
        ends_otherwise = any(
            second in unknown and has_word(tokens(product.title)[:-1], first)
            for first, second in pairwise(tokens(self.text))
        )
        return self.is_about_terms and not best.is_whole and (is_name or is_mostly_unknown or ends_otherwise)

    def _in_own_language(self, texts: Sequence[Found]) -> Found:
        """Return the best entry, or its equivalent in the customer's language if the shop has both."""
        language, needed = language_of([self.text]), max(_coverage(texts[0], self.topic), 1)
        own = [each for each in texts if language_of([each.title]) == language]
        is_like = own and _coverage(own[0], self.topic) >= needed
        return own[0] if is_like else texts[0]

    def _text_answers(self, text: Found, is_first: bool, matches: Sequence[Match]) -> bool:
        """Whether an FAQ entry or a row answers better than the products do."""
        if not matches:
            return is_first or _covers(text, self.topic)
        best, product = matches[0], matches[0].subject.product
        if best.is_whole or len(tokens(best.name)) > 1 or not best.unexplained:
            topic = best.unexplained
            return _is_about(text, topic) and _coverage(text, topic) > _coverage(product, topic)
        return is_first or _coverage(text, self.topic) > _coverage(product, self.topic)

    def _describe(self, subject: Subject, topic: Tokens, is_brief: bool = False) -> str:
        """Describe a product. `topic` is what was asked beyond its name, options, price and stock."""
        product, voice = subject.product, self.voice
        variants = [each for each in product.variants if subject.sku and each.sku == subject.sku]
        if subject.variant:
            variants = variants or list(product.variants)
            fitting = matching_indexes([each.options for each in variants], subject.variant)
            variants = [variants[index] for index in fitting]
        lines = [formatting.offers(product, variants, voice)]
        count = take_quantity(self.text, self.lexicon)
        topic = [word for word in topic if not word.plain.isdigit() or not count.is_number]
        if fields := _asked_fields(product, tokens(self.text) if topic else ()):
            return "\n".join([*lines, *fields])
        if (subject.variant and not variants) or self._is_not_covered(product, topic):
            lines.insert(0, Reply.NOT_STATED.say(voice))
        if not (is_brief or self.is_about_terms or (subject.variant and not topic)):
            lines.append(_description(product, topic))
        return "\n".join(filter(None, lines))


def _is_meant(best: Match, kind: Sequence[Found], products: Sequence[Found]) -> bool:
    """Whether one product is meant, and not a kind of them: "the Hoodie", but not "hoodies"."""
    if len(kind) > 1:
        return best.is_whole and tokens(best.name)[-1].plain == tokens(best.subject.product.title)[-1].plain
    return best.is_whole or not best.unexplained or best.subject.product is products[0]


def _refresh(subject: Subject, outcome: Outcome) -> Subject | None:
    same = (each for each in outcome.found if each.title == subject.product.title)
    return next((Subject(each, subject.said, subject.sku) for each in same), None)


def _coverage(found: Found, topic: Tokens) -> int:
    options = (value for _, value in found.options)
    words = tokens(" ".join([found.title, found.text, *found.fields, *found.fields.values(), *options]))
    return sum(has_word(words, word) for word in topic)


def _is_about(text: Found, topic: Tokens) -> bool:
    """Whether an entry is about the topic. One word of several, found only in its answer, is chance."""
    is_in_title = any(has_word(tokens(text.title), word) for word in topic)
    return is_in_title or _coverage(text, topic) * 2 > len(topic)


def _covers(found: Found, topic: Tokens) -> bool:
    return 0 < len(topic) == _coverage(found, topic)


def _asked_fields(product: Found, topic: Tokens) -> list[str]:
    """Return the cells whose column the question names: "what warranty does it have?"."""
    return [
        f"{name}: {cell}"
        for name, cell in product.fields.items()
        if any(occurrences(tokens(re.sub(r"\(.*\)", "", name))[:2], topic))
    ]


def _description(product: Found, topic: Tokens) -> str:
    """Return the sentences about the topic, or else the first ones, or else the product's other cells."""
    sentences = [each for each in re.split(r"(?<=[.!?]) +|\n+", product.text) if not is_empty(each)]
    cells = [f"{name}: {cell}" for name, cell in product.fields.items() if not _CODE_FIELD.fullmatch(name)]
    relevant = [each for each in sentences + cells if any(has_word(tokens(each), word) for word in topic)]
    kept: list[str] = []
    for sentence in relevant or sentences or cells[:MAX_FIELDS]:
        if kept and sum(map(len, kept)) + len(sentence) > MAX_DESCRIPTION:
            break
        kept.append(sentence)
    return "".join(each + (" " if each[-1] in ".!?" else "\n") for each in kept).strip()

"""Says which conversations and requests a person may see, and which of them wait for that person."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from agents.models import Approval, Conversation, ReadMark, UnknownOutcome
from agents.tools import all_tools
from console.access import MERCHANTS, OPERATORS, ShopRequest, shops_with_role
from console.models import Shop, User

OUTCOME_RELATIONS = (
    "call__outcome__response",
    "call__step__turn__conversation__agent",
    "call__step__turn__conversation__principal",
)


@dataclass(frozen=True)
class Queues:
    """One person's conversations, in one shop or in all of theirs."""

    user: User
    only_shop: Shop | None

    @classmethod
    def of(cls, request: HttpRequest, user: User, shop: Shop) -> "Queues":
        return cls(user, None if request.GET.get("shops") == "all" else shop)

    @property
    def shops(self) -> QuerySet[Shop]:
        served = shops_with_role(self.user, MERCHANTS)
        return served.filter(pk=self.only_shop.pk) if self.only_shop else served

    def visible(self) -> QuerySet[Conversation]:
        """Return all that the person may see. Only operators see staff's own conversations."""
        may_see = Q(principal__is_staff=False) | Q(agent__shop__in=shops_with_role(self.user, OPERATORS))
        return Conversation.objects.filter(may_see, agent__shop__in=self.shops)

    def mine(self) -> QuerySet[Conversation]:
        return self.visible().filter(assignee=self.user)

    def needing_me(self) -> QuerySet[Conversation]:
        """Return those that wait for this person, for anybody, or for an approval that they may give."""
        return self._with_approvals(Q(assignee=self.user, waiting_since__isnull=False))

    def unread(self) -> QuerySet[Conversation]:
        """Return those that need the person or are theirs, with news since they last looked."""
        marks = ReadMark.objects.filter(user=self.user, conversation=OuterRef("pk"))
        seen = Exists(marks.filter(news_at__gte=OuterRef("news_at")))
        return self._with_approvals(Q(assignee=self.user)).filter(~seen, news_at__isnull=False)

    def waiting_approvals(self) -> QuerySet[Approval]:
        return answerable_approvals(self.user).filter(state=Approval.State.WAITING)

    def _with_approvals(self, assigned: Q) -> QuerySet[Conversation]:
        """Return the conversations that match, wait for anybody, or have a request."""
        for_anybody = Q(assignee=None, waiting_since__isnull=False, handed_off_at__isnull=False)
        asking = self.waiting_approvals().order_by().values("conversation")
        ids = Conversation.objects.filter(assigned | for_anybody).values("pk").union(asking)
        return self.visible().filter(pk__in=ids)


def unread_count(request: HttpRequest, user: User, shop: Shop) -> int:
    return Queues.of(request, user, shop).unread().count()


def answerable_approvals(user: User) -> QuerySet[Approval]:
    """Return the staff approvals that a user may decide, in all their shops."""
    for_staff = Approval.objects.filter(approver=Approval.Approver.STAFF)
    return for_staff.filter(_may_answer(user, "conversation__agent__shop__in"))


def shop_approvals(request: ShopRequest) -> QuerySet[Approval]:
    here = answerable_approvals(request.user).filter(conversation__agent__shop=request.shop)
    return here.select_related(
        "content", "used_by__outcome__response", "conversation__agent", "conversation__principal"
    )


def visible_outcomes(request: ShopRequest) -> QuerySet[UnknownOutcome]:
    """Return this shop's unknown outcomes that the user may settle."""
    shop = "call__step__turn__conversation__agent__shop"
    visible = UnknownOutcome.objects.filter(_may_answer(request.user, f"{shop}__in"), **{shop: request.shop})
    return visible.select_related(*OUTCOME_RELATIONS)


def _may_answer(user: User, shop_in: str) -> Q:
    """Return a filter for the calls that a user may decide: for a merchant, only those of business tools.

    `shop_in` is the `__in` lookup that leads to the shop.
    """
    if user.is_admin:
        return Q()
    operated, served = shops_with_role(user, OPERATORS), shops_with_role(user, MERCHANTS)
    business = [name for name, tool in all_tools().items() if tool.is_business]
    is_business = Q(call__tool__in=business) | Q(call__tool__contains="__")
    return Q(**{shop_in: operated}) | (Q(**{shop_in: served}) & is_business)

"""Reviews a draft, publishes it, lists a layer's versions and rolls back to one."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from agents.models import PolicyVersion, policies
from agents.models.comparisons import ReasonNeeded
from agents.policy.differences import differences, merge
from agents.policy.rules import Rules
from agents.views import comparisons
from agents.views.policy.forms import PublishForm
from agents.views.policy.layers import Layer
from agents.views.policy.replay import replay
from console.access import OPERATORS, ShopRequest, shop_view
from console.pagination import page_of
from console.text import N_
from console.translation import localize

MAX_NEWER_VERSIONS = 10


def publish(request: ShopRequest, layer: Layer, base: PolicyVersion) -> HttpResponse:
    """Answer the review's buttons, which publish its draft or compare it with the rules in force."""
    form = PublishForm(request.POST)
    valid = form.is_valid()
    if "draft" in form.errors:
        raise BadRequest("This is not a draft from the policy editor.")
    rules = form.cleaned_data["draft"]
    if request.POST["do"] == "compare":
        return comparisons.compare(request, policies.candidate_of(request.actor, base, rules))
    if valid:
        try:
            reason, override = form.cleaned_data["reason"], form.cleaned_data["override"]
            version = policies.publish(
                request.actor, layer.shop, layer.agent, rules, reason, based_on=base.number, override=override
            )
        except ReasonNeeded as refusal:
            form.add_error(None, localize(refusal))
        except policies.VersionConflict:
            layer = Layer.at(request, layer.agent.slug if layer.agent else None)
        else:
            messages.success(
                request, N_(f"Version {version.number} is published. It binds the very next call.")
            )
            return HttpResponseClientRedirect(layer.url) if request.htmx else redirect(layer.url)
    return review(request, layer, base, rules, form)


def review(
    request: ShopRequest, layer: Layer, base: PolicyVersion, rules: Rules, form: PublishForm
) -> HttpResponse:
    """Render the review, after merging into the draft whatever was published since `base`."""
    current = layer.current
    merged = merge(base.rules, rules, current.rules)
    changes = differences(current.rules, merged.rules)
    newer = layer.versions.filter(number__range=(base.number + 1, current.number))
    context = {
        "layer": layer,
        "form": form,
        "draft": merged.rules.model_dump_json(exclude_defaults=True),
        "changes": changes,
        "newer_versions": newer[:MAX_NEWER_VERSIONS],
        "their_changes": differences(base.rules, current.rules),
        "clashes": [*map(localize, merged.clashes)],
        "replay": replay(layer.shop, layer.agent, merged.rules) if changes else None,
    }
    if changes:
        context |= comparisons.review_context(policies.candidate_of(request.actor, current, merged.rules))
    return render(request, "agents/policy/review.html", context)


@shop_view(OPERATORS)
def history(request: ShopRequest, agent: str | None = None) -> HttpResponse:
    layer = Layer.at(request, agent)
    if request.method == "POST":
        return _roll_back(request, layer)
    page = page_of(request, layer.versions)
    numbers = [version.number - 1 for version in page]
    earlier = {version.number: version.rules for version in layer.versions.filter(number__in=numbers)}
    rows = [(each, differences(earlier.get(each.number - 1, Rules()), each.rules)) for each in page]
    return render(request, "agents/policy/history.html", {"layer": layer, "page": page, "rows": rows})


def _roll_back(request: ShopRequest, layer: Layer) -> HttpResponse:
    version, seen = (layer.version(request.POST.get(field)) for field in ("version", "based_on"))
    try:
        published = policies.roll_back(request.actor, version, based_on=seen.number)
    except policies.VersionConflict as refusal:
        messages.error(request, str(refusal))
    else:
        if published.number == seen.number:
            messages.info(request, N_(f"The rules of version {version.number} are already in force."))
        else:
            was, now = version.number, published.number
            done = N_(f"Rolled back to version {was}, as version {now}. It binds the very next call.")
            messages.success(request, done)
    return redirect(request.path)

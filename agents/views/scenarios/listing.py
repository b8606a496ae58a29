"""Lists an agent's suite and its runs, and imports and downloads it as YAML."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.scenarios import schema, suite
from agents.scenarios.runner import MAX_REPEATS
from agents.views.containers import get_agent_or_404
from agents.views.scenarios.runs import with_counts
from console import yaml_files
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.downloads import download as file_download
from console.errors import Refusal
from console.forms import refusal_as_message

SHOWN_RUNS = 10


@shop_view(OPERATORS)
def scenario_list(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    if "X-Live" not in request.headers:
        suite.redraw(found)
    results = suite.last_results(found).select_related("run").defer("result")
    last = {each.scenario_id: each for each in results}
    context = {
        "agent": found,
        "rows": [(each, last.get(each.pk)) for each in suite.scenarios_of(found)],
        "runs": with_counts(found.suite_runs.all())[:SHOWN_RUNS],
        "max_repeats": MAX_REPEATS,
        "max_bytes": yaml_files.MAX_BYTES,
    }
    return render(request, "agents/scenarios/list.html", context)


@shop_action(OPERATORS)
def upload(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    with refusal_as_message(request):
        if not (files := request.FILES.getlist("files")):
            raise Refusal(_("Choose a YAML file first."))
        scenarios = schema.read((each.name or "", each.read(yaml_files.MAX_BYTES + 1)) for each in files)
        suite.save_all(request.actor, found, scenarios)
        messages.success(request, _("Scenarios imported: %(count)d.") % {"count": len(scenarios)})
    return redirect("scenarios", request.shop.slug, found.slug)


@shop_view(OPERATORS)
def download(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    suite.redraw(found)
    # The database keeps no order of fields, and the schema puts it back.
    written = [
        schema.Scenario.model_validate(each.definition).as_written() for each in suite.scenarios_of(found)
    ]
    data = yaml_files.dump_all(written).encode()
    return file_download(f"{found.full_name}-scenarios.yaml", data, "application/yaml")

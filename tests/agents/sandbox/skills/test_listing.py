import json

from django.core.management import call_command

from agents.api import openclaw_commands
from tests.agents.sandbox.skills.samples import add, manifest, states, write

TAB = "/shops/tea-house/agents/support/skills/"


def listed(agent):
    return json.loads(openclaw_commands.skills_report(agent).render(as_json=True))


def test_on_the_router_no_skill_is_ready(embedded, agent, signed_in):
    add(agent, "greet")
    operator = signed_in("operator")
    page = operator.get(TAB).text

    assert states(agent)["greet"][0] == "needs a model"
    assert "Skills need a language model" in page
    assert " of 5 ready" not in page
    assert openclaw_commands.skills_report(agent).text.startswith(
        "Skills (0/5 ready): they need a language model\n"
    )
    assert not any(each["eligible"] or each["modelVisible"] for each in listed(agent)["skills"])
    assert "cannot be used yet" in operator.post(f"{TAB}greet/switch", {"to": "on"}, follow=True).text


def test_a_shops_skill_behind_the_agents_own_is_not_in_use(workspace, model, agent, signed_in, capsys):
    add(agent, "greet", description="The agent's.")
    write(workspace, {"kit/SKILL.md": manifest("greet", description="For everyone.")})
    operator = signed_in("operator")

    page = operator.post(TAB, {"source": "kit", "target": "global"}, follow=True)
    assert "It is not used by support" in page.text
    assert (page.context["skill"]["label"], page.context["installed"].agent) == ("Not in use", None)
    assert "Switch o" not in page.text
    rows = [each for each in operator.get(TAB).context["skills"] if each["entry"].name == "greet"]
    assert [(each["scope"], each["label"]) for each in rows] == [
        ("This agent", "Ready"),
        ("All agents", "Not in use"),
    ]
    call_command("skills", "install", f"{workspace}/kit", "--shop", "tea-house", "--global", "--overwrite")
    assert "It is not used by support" in capsys.readouterr().out


def test_the_json_has_openclaws_fields(embedded, model, agent):
    more = (
        "homepage: https://a.example\n"
        + "metadata: {openclaw: {emoji: '👋', primaryEnv: K, requires: {env: [K]}}}"
    )
    add(agent, "greet", more, shared=True, starts_on=False)
    document = listed(agent)

    assert (document["workspaceDir"], document["managedSkillsDir"]) == ("/workspace", "/keepword/skills")
    assert document["skills"][0] == {
        "name": "greet",
        "description": "Greets people.",
        "emoji": "👋",
        "eligible": False,
        "disabled": True,
        "blockedByAllowlist": False,
        "blockedByAgentFilter": False,
        "modelVisible": False,
        "userInvocable": False,
        "commandVisible": False,
        "source": "openclaw-managed",
        "bundled": False,
        "primaryEnv": "K",
        "homepage": "https://a.example",
        "missing": {"bins": [], "anyBins": [], "env": ["K"], "config": [], "os": []},
        "scope": "shop",
        "status": "disabled",
        "reason": "It is switched off for this agent.",
        "location": "/keepword/skills/greet/SKILL.md",
    }

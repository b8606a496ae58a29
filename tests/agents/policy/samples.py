"""What the policy tests share: the sample files, and generated rules."""

import json

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from agents.policy.rules import ExecMode, Profile, Rules
from agents.policy.tool_names import KNOWN_ENTRIES, KNOWN_TOOLS
from tests.paths import SHARED_DATA

SHARED = SHARED_DATA / "policy"
needs_samples = pytest.mark.skipif(not SHARED.exists(), reason="../shared/data/policy is absent")
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

tools = st.sampled_from([*sorted(KNOWN_TOOLS), "shop__create_order", "Bash", "cron", "unheard_of"])
entries = st.sampled_from([*KNOWN_ENTRIES, "*", "web_*", "*_order", "shop__*", "s*s*", "wr*", "BASH"])
lists = st.lists(entries, max_size=4).map(tuple)
rules = st.builds(
    Rules,
    profile=st.none() | st.sampled_from(Profile),
    allow=st.just(()) | lists,
    also_allow=st.none() | lists,
    deny=lists,
    workspace_only=st.none() | st.booleans(),
    safe_bins=st.none() | st.lists(st.sampled_from(["ls", "wc", "git", 'a"b', "chè"]), max_size=3).map(tuple),
    exec_mode=st.none() | st.sampled_from(ExecMode),
)

OLDER = """\
// The stall's bot.
{
  gateway: { auth: { token: 'hunter2-token' } }, /* not for sharing */
  channels: { discord: { token: "${DISCORD_TOKEN}" } },
  owner: 'Lan',
  agents: {
    list: [
      { id: 'support', name: 'Quầy trà' },
      { id: 'night-shift', tools: { deny: ['write'], exec: { security: 'allowlist' } } },
    ],
  },
  tools: {
    deny: [
      'gateway', // it restarts
      'CRON', 'image',
    ],
    alsoAllow: [ /* none yet */ ],
    exec: { security: 'allowlist', ask: 'on-miss', timeoutSec: 60, safeBins: ['ls', 'wc', 'jq', 'python3'] },
  },
}
"""


def cases(name):
    return [json.loads(line) for line in (SHARED / name).read_text().splitlines()]

"""What this app registers with the layers below it at start-up."""

from django.apps import AppConfig
from django.utils.functional import lazy


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.api.openclaw_commands import inline_answers
        from agents.base.catalogues import language_codes, own_name
        from agents.channels.persistent import persistent_channels
        from agents.connectors.commerce import source as store_source
        from agents.models import events
        from agents.models.conversations import CHANNEL_LABELS
        from agents.ops import metrics, people, system_status
        from agents.ops.offboarding import end_access
        from agents.runtime import deliveries
        from agents.runtime.citations import without_cited
        from agents.sandbox.bubblewrap import supervisor
        from agents.scenarios import background, comparing
        from agents.store.stock import follow_version
        from agents.tools.exec import STAFF_SCRIPT_REWRITERS
        from agents.views.inbox.queues import unread_count
        from audit.people import ID_LOOKUPS, NAME_LOOKUPS
        from console.embedded.stack import SANDBOX_SERVERS
        from console.forms import CHAT_LANGUAGES
        from console.members import OFFBOARDING
        from console.metrics import METRIC_SOURCES
        from console.navigation import UNREAD_COUNTS
        from console.status import STATUS_SOURCES
        from knowledge import sources
        from knowledge.pipeline.pruning import KEEP_HOOKS
        from knowledge.pipeline.publishing import PUBLISH_HOOKS

        deliveries.CHANNELS.update(persistent_channels())
        CHANNEL_LABELS.update({kind: each.label for kind, each in persistent_channels().items()})
        lazy_name = lazy(own_name, str)  # A locale is slow to load, and only the settings page needs these.
        CHAT_LANGUAGES.update({code: lazy_name(code) for code in language_codes()})
        UNREAD_COUNTS["inbox"] = unread_count
        events.register()
        background.draft_hooks.append(comparing.apply_draft)
        OFFBOARDING.append(end_access)
        sources.register(store_source.KIND, store_source.PAGES_KIND)
        PUBLISH_HOOKS.append(follow_version)
        KEEP_HOOKS.append(without_cited)
        METRIC_SOURCES.append(metrics.read)
        STATUS_SOURCES.extend([system_status.messages, system_status.channels, system_status.sandboxes])
        SANDBOX_SERVERS.append(supervisor.start_process)
        NAME_LOOKUPS.append(people.find_by_name)
        ID_LOOKUPS.append(people.find_by_ids)
        STAFF_SCRIPT_REWRITERS.append(inline_answers)

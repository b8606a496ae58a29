"""The addresses of the agents app's pages, within a shop."""

from django.urls import path

from agents.views import (
    agents,
    chat,
    containers,
    conversations,
    erasure,
    files,
    inbox,
    openclaw,
    orders,
    overview,
)
from agents.views.policy import editor, layers, publishing

urlpatterns = [
    path("overview/", overview.overview, name="overview"),
    path("find", overview.find, name="find"),
    path("agents/", agents.agent_list, name="agents"),
    path("agents/new-agent", agents.new_agent, name="new-agent"),
    path("agents/<slug:agent>/", agents.agent_detail, name="agent"),
    path("agents/<slug:agent>/pause", agents.pause, name="pause"),
    path("agents/<slug:agent>/chat", chat.send, name="chat"),
    path("agents/<slug:agent>/confirm/<int:confirmation>", chat.confirm, name="confirm"),
    path("agents/<slug:agent>/container/", containers.container, name="container"),
    path("agents/<slug:agent>/container/power", containers.power, name="container-power"),
    path("agents/<slug:agent>/container/network", containers.network, name="container-network"),
    path("agents/<slug:agent>/files/", files.files, name="files"),
    path("agents/<slug:agent>/files/download", files.download, name="download"),
    path("inbox/", inbox.waiting, name="inbox"),
    path("inbox/settled/", inbox.settled, name="inbox-settled"),
    path("inbox/<int:approval>/", inbox.approval_detail, name="approval"),
    path("inbox/always/", inbox.grant_list, name="grants"),
    path("inbox/always/<int:grant>/revoke", inbox.revoke, name="grant-revoke"),
    path("policy/", layers.layer_list, name="policy"),
    path("policy/shop/", editor.editor, name="shop-policy"),
    path("policy/shop/history/", publishing.history, name="shop-policy-history"),
    path("policy/agents/<slug:agent>/", editor.editor, name="agent-policy"),
    path("policy/agents/<slug:agent>/history/", publishing.history, name="agent-policy-history"),
    path("policy/openclaw/", openclaw.openclaw, name="openclaw"),
    path("policy/openclaw/export", openclaw.export, name="openclaw-export"),
    path("conversations/", conversations.conversation_list, name="conversations"),
    path("conversations/<int:conversation>/", conversations.conversation_detail, name="conversation"),
    path("conversations/<int:conversation>/erase", erasure.erase, name="erase"),
    path("orders/", orders.order_list, name="orders"),
    path("orders/export", orders.export, name="orders-export"),
    path("orders/settings", orders.order_settings, name="order-settings"),
    path("orders/<int:order>/", orders.order_detail, name="order"),
]

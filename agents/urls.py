"""The addresses of the agents app's pages, within a shop."""

from django.urls import path

from agents.views import agents, chat, conversations, orders, overview

urlpatterns = [
    path("overview/", overview.overview, name="overview"),
    path("find", overview.find, name="find"),
    path("agents/", agents.agent_list, name="agents"),
    path("agents/new-agent", agents.new_agent, name="new-agent"),
    path("agents/<slug:agent>/", agents.agent_detail, name="agent"),
    path("agents/<slug:agent>/pause", agents.pause, name="pause"),
    path("agents/<slug:agent>/chat", chat.send, name="chat"),
    path("conversations/", conversations.conversation_list, name="conversations"),
    path("conversations/<int:conversation>/", conversations.conversation_detail, name="conversation"),
    path("orders/", orders.order_list, name="orders"),
    path("orders/export", orders.export, name="orders-export"),
    path("orders/settings", orders.order_settings, name="order-settings"),
    path("orders/<int:order>/", orders.order_detail, name="order"),
]

"""The root URL configuration, which includes the other apps' own."""

from django.urls import URLPattern, URLResolver, include, path

from console.health import healthz
from console.metrics import metrics
from console.views import accounts, alerts, events, shops, system, webhooks

in_shop: list[URLPattern | URLResolver] = [
    path("", shops.enter, name="shop"),
    path("events", events.events, name="events"),
    path("settings/", shops.details, name="settings"),
    path("settings/members/", shops.member_list, name="members"),
    path("settings/members/<int:member>/", shops.change_member, name="member"),
    path("settings/invitations/<int:invitation>/withdraw", shops.withdraw_invitation, name="withdraw"),
    path("settings/keys/", shops.key_list, name="keys"),
    path("settings/keys/<int:key>/revoke", shops.revoke_key, name="revoke"),
    path("settings/webhooks/", webhooks.webhook_list, name="webhooks"),
    path("settings/webhooks/<int:webhook>/", webhooks.webhook_detail, name="webhook"),
    path("audit/", include("audit.urls")),
    path("knowledge/", include("knowledge.urls")),
    path("", include("agents.urls")),
]

urlpatterns = [
    path("", shops.home, name="home"),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("login/", accounts.sign_in, name="sign-in"),
    path("logout/", accounts.sign_out, name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("account/language", accounts.choose_language, name="language"),
    path("account/alerts/", alerts.alerts, name="alerts"),
    path("account/alerts/<int:destination>", alerts.change, name="alerts-change"),
    path("account/alerts/browser", alerts.add_browser, name="alerts-browser"),
    path("account/alerts/telegram", alerts.link_telegram, name="alerts-telegram"),
    path("password/", accounts.forgot_password, name="password-forgot"),
    path("password/<uidb64>/<token>/", accounts.set_password, name="password-set"),
    path("join/<token>/", accounts.join, name="join"),
    path("system/", system.status, name="system"),
    path("system/alerts/", alerts.system_alerts, name="system-alerts"),
    path("system/shops/", system.shop_list, name="system-shops"),
    path("system/users/", system.user_list, name="system-users"),
    path("system/users/<int:user>/password", system.reset_link, name="system-reset"),
    path("system/", include("agents.system_urls")),
    path("shops/<slug:shop>/", include(in_shop)),
    path("chat/<uuid:link>/", include("agents.channels.webchat.urls")),
    path("channels/authorized", include("agents.views.channel_oauth")),
    path("channels/<uuid:hook>", include("agents.channels.webhook")),
    path("pay/", include("agents.pay_urls")),
    path("", include("agents.api.urls")),
]

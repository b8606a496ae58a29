"""The audit pages' addresses, within a shop."""

from django.urls import path

from audit.views import chains, custody

urlpatterns = [
    path("", chains.chain_list, name="audit"),
    path("key.pem", custody.public_key, name="public-key"),
    path("checkpoint.json", custody.checkpoint, name="checkpoint"),
    path("integrity/", custody.overview, name="custody"),
    path("integrity/inspect", custody.inspect, name="inspect"),
    path("integrity/webhook", custody.webhook, name="checkpoint-webhook"),
    path("<slug:chain>/", chains.chain_detail, name="chain"),
    path("<slug:chain>/<int:sequence>", chains.receipt, name="receipt"),
    path("<slug:chain>/export", chains.export, name="chain-export"),
]

"""The audit pages' addresses, within a shop."""

from django.urls import path

from audit.views import chains, custody, evidence, imports, search

urlpatterns = [
    path("", search.receipts, name="audit"),
    path("receipts.csv", search.spreadsheet, name="audit-csv"),
    path("chains/", chains.chain_list, name="chains"),
    path("key.pem", custody.public_key, name="public-key"),
    path("checkpoint.json", custody.checkpoint, name="checkpoint"),
    path("integrity/", custody.overview, name="custody"),
    path("integrity/inspect", custody.inspect, name="inspect"),
    path("integrity/webhook", custody.webhook, name="checkpoint-webhook"),
    path("orders/<int:order>/evidence", evidence.of_order, name="order-evidence"),
    path("imported/", imports.chain_list, name="imports"),
    path("imported/upload", imports.upload, name="import-upload"),
    path("imported/<int:imported>/", imports.chain_detail, name="import"),
    path("imported/<int:imported>/export", imports.export, name="import-export"),
    path("imported/<int:imported>/remove", imports.remove, name="import-remove"),
    path("<slug:chain>/evidence", evidence.of_chain, name="chain-evidence"),
    path("<slug:chain>/", chains.chain_detail, name="chain"),
    path("<slug:chain>/<int:sequence>", chains.receipt, name="receipt"),
    path("<slug:chain>/export", chains.export, name="chain-export"),
]

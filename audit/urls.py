"""The audit pages' addresses, within a shop."""

from django.urls import path

from audit.views import chains, imports, integrity, search

urlpatterns = [
    path("", search.receipts, name="audit"),
    path("receipts.csv", search.spreadsheet, name="audit-csv"),
    path("chains/", chains.chain_list, name="chains"),
    path("key.pem", integrity.public_key, name="public-key"),
    path("checkpoint.json", integrity.checkpoint, name="checkpoint"),
    path("integrity/", integrity.overview, name="integrity"),
    path("integrity/inspect", integrity.inspect, name="inspect"),
    path("integrity/webhook", integrity.webhook, name="checkpoint-webhook"),
    path("orders/<int:order>/evidence", chains.order_bundle, name="order-evidence"),
    path("imported/", imports.chain_list, name="imports"),
    path("imported/upload", imports.upload, name="import-upload"),
    path("imported/<int:imported>/", imports.chain_detail, name="import"),
    path("imported/<int:imported>/export", imports.export, name="import-export"),
    path("imported/<int:imported>/remove", imports.remove, name="import-remove"),
    path("<slug:chain>/evidence", chains.chain_bundle, name="chain-evidence"),
    path("<slug:chain>/", chains.chain_detail, name="chain"),
    path("<slug:chain>/<int:sequence>", chains.receipt, name="receipt"),
    path("<slug:chain>/export", chains.export, name="chain-export"),
]

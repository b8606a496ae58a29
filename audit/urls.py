"""The audit pages' addresses, within a shop."""

from django.urls import path

from audit import views

urlpatterns = [
    path("", views.chain_list, name="audit"),
    path("key.pem", views.public_key, name="public-key"),
    path("<slug:chain>/", views.chain_detail, name="chain"),
    path("<slug:chain>/<int:sequence>", views.receipt, name="receipt"),
    path("<slug:chain>/export", views.export, name="chain-export"),
]

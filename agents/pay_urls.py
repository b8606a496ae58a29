"""The public URLs of payments."""

from django.urls import path

from agents.views import pay

urlpatterns = [
    path("<uuid:pay_token>", pay.page, name="pay"),
    path("<uuid:pay_token>/qr.png", pay.picture, name="pay-picture"),
    path("<uuid:pay_token>/checkout", pay.checkout, name="pay-checkout"),
    path("<uuid:pay_token>/return", pay.come_back, name="pay-return"),
    path("notices/<uuid:uid>", pay.notice, name="payment-notice"),
]

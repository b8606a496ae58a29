"""The URLs of one web chat."""

from django.urls import path

from agents.channels.webchat import views

urlpatterns = [
    path("", views.page, name="webchat"),
    path("history", views.history, name="webchat-history"),
    path("send", views.send, name="webchat-send"),
    path("answer/<uuid:asked>", views.answer, name="webchat-answer"),
    path("photos/<slug:photo>", views.photo, name="webchat-photo"),
    path("events", views.events, name="webchat-events"),
]

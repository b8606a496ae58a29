"""The URLs of the agents app's pages under System."""

from django.urls import path

from agents.views import model_choice

urlpatterns = [path("model/", model_choice.default_model, name="system-model")]

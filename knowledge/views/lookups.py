"""Looks up the source, version or record that a URL names, within the request's shop."""

from django.db.models import Model
from django.shortcuts import get_object_or_404

from console.access import ShopRequest
from knowledge.models import Record, Source, Version


def source_of(request: ShopRequest, pk: int) -> Source:
    return get_object_or_404(request.shop.sources, pk=pk)


def version_of(request: ShopRequest, pk: int) -> Version:
    return get_object_or_404(Version.objects.select_related("source__shop"), source__shop=request.shop, pk=pk)


def is_deleted(model: type[Model], pk: int) -> bool:
    """Whether a row is gone altogether. One that is another shop's is not, and stays a 404."""
    return not model._base_manager.filter(pk=pk).exists()


def record_of(request: ShopRequest, pk: int) -> Record:
    return get_object_or_404(request.shop.records.select_related("source__shop"), pk=pk)

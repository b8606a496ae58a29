"""Foreign keys to audit's rows that still work after someone has deleted such a row in the database."""

from copy import copy
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import models
from django.db.models.fields import related_descriptors as descriptors

Set = TypeVar("Set", contravariant=True)
Get = TypeVar("Get", covariant=True)


class _PlaceholderDescriptor(descriptors.ForwardManyToOneDescriptor[Any]):
    """Gives the related model's `placeholder(pk)` for a row that is gone."""

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        try:
            found = super().__get__(instance, cls)
        except ObjectDoesNotExist:
            found = None
        if found is None and (pk := getattr(instance, self.field.attname)) is not None:
            found = self.field.related_model.placeholder(pk)
            self.field.set_cached_value(instance, found)
        return found


class Reference(models.ForeignKey[Set, Get]):
    """A foreign key that gives a placeholder for a row that is gone. Its column is an ordinary one."""

    forward_related_accessor_class: Any = _PlaceholderDescriptor

    def get_path_info(self, filtered_relation: Any = None) -> Any:
        """Use an outer join, since an inner one would drop the referring row as well."""
        nullable = copy(self)
        nullable.null = True
        return [each._replace(join_field=nullable) for each in super().get_path_info(filtered_relation)]

    def deconstruct(self) -> Any:
        """Appear in migrations as Django's own field."""
        name, _, arguments, options = super().deconstruct()
        kind = "OneToOneField" if self.one_to_one else "ForeignKey"
        return name, f"django.db.models.{kind}", arguments, options


class OneReference(Reference[Set, Get], models.OneToOneField[Set, Get]):
    """A one-to-one `Reference`."""

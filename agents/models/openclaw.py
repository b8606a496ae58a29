"""An openclaw.json that a shop imported, kept so that an export changes no more than it must."""

from base64 import b64decode, b64encode

from django.db import models

from console.errors import Refusal
from console.models import Shop
from console.secrets import seal, unseal


class OpenClawFile(models.Model):
    """An uploaded openclaw.json. Until it is imported it is a draft, which only its uploader sees."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="openclaw_files")
    uploader = models.CharField(max_length=40)  # An actor's id.
    sealed = models.BinaryField()  # Such files hold tokens.
    imported_at = models.DateTimeField(null=True)
    agents = models.JSONField(default=dict)  # From ids in the file to short names here.

    def store(self, data: bytes) -> None:
        self.sealed = seal(b64encode(data).decode(), bound_to=self._binding)

    def read(self) -> bytes:
        try:
            return b64decode(unseal(self.sealed, bound_to=self._binding))
        except Refusal:
            raise Refusal(
                "The stored file cannot be opened, because this installation’s secret key has changed. "
                "Import it again."
            ) from None

    @property
    def _binding(self) -> str:
        return f"openclaw.json of shop {self.shop_id}"

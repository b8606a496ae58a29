"""What this app registers with the layers below it at start-up."""

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from console.metrics import METRIC_SOURCES
        from console.startup import WORKER_PREPARATIONS
        from knowledge import embedding, metrics, sources
        from knowledge.sources import google_sheets, upload, website

        sources.register(website.KIND, google_sheets.KIND, upload.KIND, sources.WRITTEN)
        METRIC_SOURCES.append(metrics.read)
        WORKER_PREPARATIONS.append(embedding.prepare_with_retries)

"""The knowledge pages' addresses, within a shop."""

from django.urls import path

from knowledge.views import answers, documents, progress, review, sources, website

urlpatterns = [
    path("", sources.source_list, name="knowledge"),
    path("paste", documents.paste, name="source-paste"),
    path("connect", sources.connect, name="source-connect"),
    path("sources/<int:source>/", sources.source_detail, name="source"),
    path("sources/<int:source>/versions/", sources.history, name="versions"),
    path("sources/<int:source>/pages/", website.pages, name="source-pages"),
    path("sources/<int:source>/check", sources.check, name="source-check"),
    path("sources/<int:source>/remove", sources.remove, name="source-remove"),
    path("sources/<int:source>/progress/", progress.progress, name="source-progress"),
    path("sources/<int:source>/review/", review.review, name="review"),
    path("versions/<int:version>/", sources.version_detail, name="version"),
    path("versions/<int:version>/file", sources.download, name="version-file"),
    path("versions/<int:version>/restore", sources.restore, name="version-restore"),
    path("versions/<int:version>/reread", review.reread, name="version-reread"),
    path("versions/<int:version>/decide", review.decide, name="version-decide"),
    path("records/<int:record>/", sources.record_detail, name="record"),
    path("records/<int:record>/edit", answers.edit, name="record-edit"),
    path("records/<int:record>/delete", answers.delete, name="record-delete"),
    path("answers/new", answers.add, name="answer-add"),
    path("prices/", sources.price_conflicts, name="price-conflicts"),
    path("search/", sources.try_search, name="knowledge-search"),
    path("questions/", answers.question_list, name="questions"),
    path("questions/<int:question>/", answers.answer_question, name="question"),
]

"""The embedded database, as the product needs it."""

import pytest
from django.db import connection


def ask(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


@pytest.mark.django_db
def test_the_database_folds_vietnamese_case():
    assert ask("SELECT lower('ĐƠN HÀNG')") == "đơn hàng"


@pytest.mark.django_db
def test_the_database_measures_vectors():
    connection.cursor().execute("CREATE EXTENSION IF NOT EXISTS vector")
    assert ask("SELECT '[0,0]'::vector <-> '[3,4]'") == 5

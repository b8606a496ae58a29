"""Django's PostgreSQL engine, changed to skip pooled connections that have died."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Take connections from the pool until one works.

        The pool's own check pauses ever longer after each dead connection, and a restart kills them all, so
        it would time out on a database that is already back.
        """
        pool = self.pool
        for _ in range(pool.max_size if pool else 0):
            connection = super().get_new_connection(conn_params)
            try:
                pool.check_connection(connection)
            except psycopg.Error:
                pool.putconn(connection)
            else:
                return connection
        return super().get_new_connection(conn_params)

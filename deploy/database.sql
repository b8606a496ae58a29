-- Keepword's database and its three roles. Run it once, as a superuser, with psql 15 or newer,
-- and with OWNER_PASSWORD, WORKERS_PASSWORD and SIGNER_PASSWORD in the environment.
\set ON_ERROR_STOP on
\getenv owner OWNER_PASSWORD
\getenv workers WORKERS_PASSWORD
\getenv signer SIGNER_PASSWORD

CREATE ROLE keepword_owner LOGIN PASSWORD :'owner';
CREATE ROLE keepword_workers LOGIN PASSWORD :'workers';
CREATE ROLE keepword_signer LOGIN PASSWORD :'signer';
-- Under the locale C, Vietnamese letters have no case.
CREATE DATABASE keepword OWNER keepword_owner TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8';
-- A failed statement may quote a customer.
ALTER DATABASE keepword SET log_min_error_statement = 'panic';
ALTER DATABASE keepword SET jit = off;

\connect keepword
CREATE EXTENSION vector;

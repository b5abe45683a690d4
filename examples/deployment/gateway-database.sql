-- PostgreSQL's image runs this at its first start. The gateway gets a database of its own, and no way into Marquez's.
-- On an existing server, correct the host in secrets/gateway/database, and run as a superuser:
--   (set -a; . secrets/gateway-role.env; psql --dbname marquez --file gateway-database.sql)
-- First grant CONNECT on marquez to each role that needs it and does not own it: the last line takes it from PUBLIC.
\set ON_ERROR_STOP on
\getenv password GATEWAY_PASSWORD
CREATE ROLE gateway LOGIN PASSWORD :'password';
CREATE DATABASE gateway OWNER gateway;
REVOKE CONNECT ON DATABASE marquez, gateway FROM PUBLIC;

-- Postgres's catalog, as far as clients read it. A query gets only the parts that it names.
-- _relations, _columns, _types and _settings are filled from Python. Any other pg_ table is empty.

CREATE TEMP MACRO version() AS 'PostgreSQL 16.0 (skipto)';
CREATE TEMP MACRO current_schema() AS 'public';
CREATE TEMP MACRO current_schemas(implicit) AS if(implicit, ['pg_catalog', 'public'], ['public']);
CREATE TEMP MACRO current_database() AS 'skipto';
CREATE TEMP MACRO current_setting(wanted, optional := false) AS (
    SELECT coalesce(max(setting), if(optional, NULL, error('There is no setting ' || wanted || '.')))
    FROM _settings WHERE lower(name) = lower(wanted));
CREATE TEMP MACRO set_config(wanted, setting, is_local) AS if(
    wanted IN ('jit', 'search_path', 'application_name'), setting, error('A client cannot change ' || wanted || '.'));
CREATE TEMP MACRO array_upper(list, dimension) AS nullif(len(list), 0);
CREATE TEMP MACRO array_lower(list, dimension) AS if(len(list) > 0, 1, NULL);
CREATE TEMP MACRO pg_get_userbyid(id) AS 'skipto';
CREATE TEMP MACRO pg_table_is_visible(id) AS true;
CREATE TEMP MACRO pg_type_is_visible(id) AS true;
CREATE TEMP MACRO pg_collation_is_visible(id) AS true;
CREATE TEMP MACRO pg_is_in_recovery() AS false;
CREATE TEMP MACRO pg_advisory_unlock_all() AS '';
CREATE TEMP MACRO pg_encoding_to_char(id) AS 'UTF8';
CREATE TEMP MACRO pg_get_expr(text, id, pretty := false) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_viewdef(id, pretty := false) AS '';
CREATE TEMP MACRO pg_get_partkeydef(id) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_serial_sequence(relation, attribute) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_table_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_relation_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO pg_total_relation_size(id) AS NULL::BIGINT;
CREATE TEMP MACRO quote_ident(name) AS
    if(regexp_full_match(name, '[a-z_][a-z0-9_]*'), name, '"' || replace(name, '"', '""') || '"');
CREATE TEMP MACRO format_type(id, modifier) AS (SELECT max(t.title) FROM _types t WHERE t.type_id = id);
CREATE TEMP MACRO to_regtype(wanted) AS (SELECT max(t.type_id) FROM _types t WHERE wanted IN (t.type_name, t.title));
CREATE TEMP MACRO to_regclass(wanted) AS coalesce(
    TRY_CAST(wanted AS BIGINT),
    if(wanted::VARCHAR LIKE '%pg_class', 1259, NULL),
    (SELECT max(r.relation_id) FROM _relations r
     WHERE lower(r.relation) = lower(regexp_replace(replace(wanted::VARCHAR, '"', ''), '^public\.', ''))));
CREATE TEMP MACRO col_description(id, place) AS (
    SELECT max(c.remark) FROM _columns c WHERE c.relation_id = id::BIGINT AND c.column_number = place);
CREATE TEMP MACRO obj_description(id, catalog := NULL) AS (
    SELECT max(r.remark) FROM _relations r WHERE r.relation_id = id::BIGINT);
CREATE TEMP MACRO shobj_description(id, catalog) AS NULL::VARCHAR;

CREATE TEMP VIEW pg_namespace AS
SELECT oid::BIGINT AS oid, nspname, 10::BIGINT AS nspowner, NULL::VARCHAR[] AS nspacl
FROM (VALUES (11, 'pg_catalog'), (2200, 'public'), (13000, 'information_schema')) AS t(oid, nspname);

CREATE TEMP VIEW pg_database AS
SELECT 1::BIGINT AS oid, 'skipto' AS datname, 10::BIGINT AS datdba, 6 AS encoding, 'c' AS datlocprovider,
    false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 1663::BIGINT AS dattablespace,
    'C' AS datcollate, 'C' AS datctype, NULL::VARCHAR AS daticulocale, NULL::VARCHAR AS daticurules,
    NULL::VARCHAR[] AS datacl;

CREATE TEMP VIEW pg_roles AS
SELECT 10::BIGINT AS oid, 'skipto' AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole,
    false AS rolcreatedb, true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit,
    NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls;

CREATE TEMP VIEW pg_settings AS SELECT name, setting FROM _settings;

CREATE TEMP VIEW pg_type AS
SELECT type_id AS oid, type_name AS typname, 11::BIGINT AS typnamespace, 10::BIGINT AS typowner,
    -1::SMALLINT AS typlen, 'b' AS typtype, category AS typcategory, true AS typisdefined, ',' AS typdelim,
    0::BIGINT AS typrelid, element_id AS typelem, array_id AS typarray,
    if(element_id = 0, type_name || 'in', 'array_in') AS typinput,
    if(element_id = 0, type_name || 'recv', 'array_recv') AS typreceive, 'x' AS typstorage, false AS typnotnull,
    0::BIGINT AS typbasetype, -1 AS typtypmod, 0 AS typndims, 0::BIGINT AS typcollation,
    NULL::VARCHAR AS typdefault
FROM _types;

CREATE TEMP VIEW pg_class AS
SELECT relation_id AS oid, relation AS relname, 2200::BIGINT AS relnamespace, 0::BIGINT AS reltype,
    0::BIGINT AS reloftype, 10::BIGINT AS relowner, 0::BIGINT AS relam, 0::BIGINT AS reltablespace,
    0 AS relpages, -1::FLOAT AS reltuples, 0::BIGINT AS reltoastrelid, false AS relhasindex,
    false AS relisshared, 'p' AS relpersistence, if(is_view, 'v', 'r') AS relkind,
    width::SMALLINT AS relnatts, 0::SMALLINT AS relchecks, false AS relhasrules, false AS relhastriggers,
    false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated,
    'd' AS relreplident, false AS relispartition, NULL::VARCHAR[] AS relacl, NULL::VARCHAR[] AS reloptions,
    NULL::VARCHAR AS relpartbound
FROM _relations;

CREATE TEMP VIEW pg_attribute AS
SELECT relation_id AS attrelid, column_name AS attname, type_id AS atttypid, -1::SMALLINT AS attlen,
    column_number::SMALLINT AS attnum, 0 AS attndims, -1 AS atttypmod, -1 AS attstattarget, 'x' AS attstorage,
    '' AS attcompression, false AS attnotnull, false AS atthasdef, '' AS attidentity, '' AS attgenerated,
    false AS attisdropped, true AS attislocal, 0 AS attinhcount, 0::BIGINT AS attcollation,
    NULL::VARCHAR[] AS attacl, NULL::VARCHAR[] AS attoptions, NULL::VARCHAR[] AS attfdwoptions
FROM _columns;

CREATE TEMP VIEW pg_description AS
SELECT relation_id AS objoid, 1259::BIGINT AS classoid, 0 AS objsubid, remark AS description
FROM _relations WHERE remark IS NOT NULL
UNION ALL SELECT relation_id, 1259, column_number::INTEGER, remark FROM _columns WHERE remark IS NOT NULL;

CREATE TEMP VIEW pg_tables AS
SELECT 'public' AS schemaname, relation AS tablename, 'skipto' AS tableowner, NULL::VARCHAR AS tablespace,
    false AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM _relations WHERE NOT is_view;

CREATE TEMP VIEW pg_views AS
SELECT 'public' AS schemaname, relation AS viewname, 'skipto' AS viewowner, '' AS definition
FROM _relations WHERE is_view;

CREATE TEMP VIEW information_schema_schemata AS
SELECT 'skipto' AS catalog_name, nspname AS schema_name, 'skipto' AS schema_owner FROM pg_namespace;

CREATE TEMP VIEW information_schema_tables AS
SELECT 'skipto' AS table_catalog, 'public' AS table_schema, relation AS table_name,
    if(is_view, 'VIEW', 'BASE TABLE') AS table_type, 'NO' AS is_insertable_into
FROM _relations;

CREATE TEMP VIEW information_schema_views AS
SELECT 'skipto' AS table_catalog, 'public' AS table_schema, relation AS table_name, '' AS view_definition
FROM _relations WHERE is_view;

CREATE TEMP VIEW information_schema_columns AS
SELECT 'skipto' AS table_catalog, 'public' AS table_schema, relation AS table_name, column_name,
    column_number::INTEGER AS ordinal_position, NULL::VARCHAR AS column_default, 'YES' AS is_nullable,
    if(element_id = 0, title, 'ARRAY') AS data_type, NULL::INTEGER AS character_maximum_length,
    NULL::INTEGER AS character_octet_length, NULL::INTEGER AS numeric_precision,
    NULL::INTEGER AS numeric_precision_radix, NULL::INTEGER AS numeric_scale,
    NULL::INTEGER AS datetime_precision, NULL::VARCHAR AS collation_name, NULL::VARCHAR AS domain_name,
    'skipto' AS udt_catalog, 'pg_catalog' AS udt_schema, type_name AS udt_name, 'NO' AS is_identity,
    'NEVER' AS is_generated, 'NO' AS is_updatable
FROM _columns JOIN _relations USING (relation_id) JOIN _types USING (type_id)
ORDER BY relation, column_number;

CREATE TEMP VIEW information_schema_character_sets AS SELECT 'UTF8' AS character_set_name;

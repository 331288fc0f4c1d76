-- Made by pg_dump --no-owner --no-privileges --inserts, with the clock at that of package webtest.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.add_usage_partitions(moment timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    SET "TimeZone" TO 'UTC'
    AS $$
DECLARE
    parent text;
    unit text;
    part text;
    starts timestamptz;
    ends timestamptz;
BEGIN
    FOR parent, unit IN VALUES ('usage_minutes', 'day'), ('usage_app_minutes', 'day'), ('usage_refusals', 'day'), ('usage_ceilings', 'day'),
                               ('usage_hours', 'month'), ('usage_app_hours', 'month') LOOP
        starts := date_trunc(unit, moment);
        ends := starts + ('1 ' || unit)::interval;
        part := parent || to_char(starts, '_YYYYMMDD');
        INSERT INTO usage_partitions VALUES (part, unit = 'month', ends)
        ON CONFLICT (name) DO UPDATE SET dropped = false WHERE usage_partitions.dropped;
        IF FOUND THEN
            EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING DEFAULTS INCLUDING CONSTRAINTS)', part, parent);
            EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', parent, part, starts, ends);
        END IF;
    END LOOP;
END $$;
CREATE FUNCTION public.drop_usage_before(minutes_before timestamp with time zone, hours_before timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '500ms'
    AS $$
DECLARE
    part text;
BEGIN
    DELETE FROM usage_totals WHERE minute < minutes_before;
    FOR part IN UPDATE usage_partitions SET dropped = true
                WHERE NOT dropped AND ends_at <= CASE WHEN hourly THEN hours_before ELSE minutes_before END RETURNING name LOOP
        EXECUTE format('DROP TABLE %I', part);
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    RETURN;
END $$;
CREATE FUNCTION public.has_text(search text, part text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT search LIKE '%' || replace(replace(replace(part, '!', '!!'), '%', '!%'), '_', '!_') || '%' ESCAPE '!'
$$;
CREATE FUNCTION public.key_is(status text, revoked_at timestamp with time zone, expires_at timestamp with time zone, suspended boolean, at timestamp with time zone) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE status
        WHEN 'revoked' THEN revoked_at IS NOT NULL
        WHEN 'expired' THEN revoked_at IS NULL AND expires_at <= at
        ELSE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > at) AND suspended = (status = 'suspended')
    END
$$;
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.audit_events (
    id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    actor_id uuid,
    via_key_id uuid,
    action text NOT NULL,
    object_id uuid,
    object_name text NOT NULL,
    search text NOT NULL,
    remark text NOT NULL,
    before jsonb NOT NULL,
    after jsonb NOT NULL,
    owner_id uuid
);
CREATE TABLE public.change_head (
    only_row boolean DEFAULT true NOT NULL,
    seq bigint NOT NULL,
    CONSTRAINT change_head_only_row_check CHECK (only_row)
);
CREATE TABLE public.changes (
    seq bigint NOT NULL,
    everything boolean NOT NULL,
    hashes bytea[] NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.counters (
    caller text NOT NULL,
    state bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.deliveries (
    id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    notice_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    answer text DEFAULT ''::text NOT NULL,
    next_at timestamp with time zone
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.goose_lock (
    lock_id bigint NOT NULL,
    locked boolean DEFAULT false NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    lease_expires_at timestamp with time zone,
    updated_at timestamp with time zone
);
CREATE TABLE public.imported_secrets (
    hash bytea NOT NULL,
    key_id uuid NOT NULL
);
CREATE TABLE public.issuers (
    id uuid NOT NULL,
    issuer text NOT NULL,
    jwks_url text NOT NULL,
    audience text NOT NULL
);
CREATE TABLE public.key_secrets (
    hash bytea NOT NULL,
    key_id uuid NOT NULL,
    grace_ends_at timestamp with time zone
);
CREATE TABLE public.keys (
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    name text NOT NULL,
    search text NOT NULL,
    hint text NOT NULL,
    scopes text[] NOT NULL,
    plan_id uuid,
    cap_per_minute bigint DEFAULT 0 NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    self_made boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    suspended_at timestamp with time zone,
    watch boolean DEFAULT false NOT NULL,
    external_id text DEFAULT ''::text NOT NULL,
    client_id text,
    issuer text DEFAULT ''::text NOT NULL,
    description text DEFAULT ''::text NOT NULL,
    redirect_uris text[] DEFAULT '{}'::text[] NOT NULL,
    public boolean DEFAULT false NOT NULL
);
CREATE TABLE public.last_uses (
    caller uuid NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.settings (
    only_row boolean DEFAULT true NOT NULL,
    installation_id uuid DEFAULT gen_random_uuid() NOT NULL,
    base_url text DEFAULT ''::text NOT NULL,
    options jsonb DEFAULT '{}'::jsonb NOT NULL,
    key_plan_id uuid NOT NULL,
    app_plan_id uuid NOT NULL,
    CONSTRAINT settings_only_row_check CHECK (only_row)
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    email text NOT NULL,
    name text NOT NULL,
    search text NOT NULL,
    role text NOT NULL,
    password_hash text DEFAULT ''::text NOT NULL,
    plan_id uuid,
    cap_per_minute bigint DEFAULT 0 NOT NULL,
    max_keys bigint NOT NULL,
    max_apps bigint NOT NULL,
    max_keys_per_day bigint NOT NULL,
    external_id text DEFAULT ''::text NOT NULL,
    usage_mail boolean DEFAULT true NOT NULL,
    suspended_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    sso_issuer text DEFAULT ''::text NOT NULL,
    sso_subject text DEFAULT ''::text NOT NULL,
    former_role text DEFAULT ''::text NOT NULL,
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['developer'::text, 'reviewer'::text, 'admin'::text])))
);
CREATE VIEW public.owned_keys AS
 SELECT k.id,
    k.user_id,
    k.name,
    k.search,
    k.hint,
    k.scopes,
    k.cap_per_minute,
    k.expires_at,
    k.revoked_at,
    k.created_at,
    k.suspended_at,
    k.client_id,
    k.issuer,
    k.description,
    k.redirect_uris,
    k.public,
    k.watch,
    k.external_id,
    k.plan_id AS own_plan_id,
    u.plan_id AS owner_plan_id,
    u.external_id AS owner_external_id,
    u.name AS owner_name,
    u.email AS owner_email,
    u.search AS owner_search,
    u.role AS owner_role,
    u.suspended_at AS owner_suspended_at,
    u.cap_per_minute AS owner_cap_per_minute,
        CASE
            WHEN (k.client_id IS NULL) THEN COALESCE(k.plan_id, u.plan_id, ( SELECT settings.key_plan_id
               FROM public.settings))
            ELSE COALESCE(k.plan_id, ( SELECT settings.app_plan_id
               FROM public.settings))
        END AS plan_id,
        CASE
            WHEN (k.plan_id IS NOT NULL) THEN 'key'::text
            WHEN ((u.plan_id IS NOT NULL) AND (k.client_id IS NULL)) THEN 'user'::text
            ELSE 'default'::text
        END AS plan_source
   FROM (public.keys k
     JOIN public.users u ON ((u.id = k.user_id)));
CREATE TABLE public.plans (
    id uuid NOT NULL,
    name text NOT NULL,
    search text NOT NULL,
    limits jsonb NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    watch boolean DEFAULT false NOT NULL,
    auto jsonb
);
CREATE TABLE public.raises (
    id uuid NOT NULL,
    key_id uuid NOT NULL,
    request_id uuid,
    limits jsonb NOT NULL,
    note text NOT NULL,
    starts_at timestamp with time zone,
    expires_at timestamp with time zone,
    daily jsonb,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    checked_at timestamp with time zone,
    unused boolean DEFAULT false NOT NULL
);
CREATE VIEW public.key_details AS
 SELECT k.id,
    k.user_id,
    k.name,
    k.search,
    k.hint,
    k.scopes,
    k.cap_per_minute,
    k.expires_at,
    k.revoked_at,
    k.created_at,
    k.suspended_at,
    k.client_id,
    k.issuer,
    k.description,
    k.redirect_uris,
    k.public,
    k.watch,
    k.external_id,
    k.own_plan_id,
    k.owner_plan_id,
    k.owner_external_id,
    k.owner_name,
    k.owner_email,
    k.owner_search,
    k.owner_role,
    k.owner_suspended_at,
    k.owner_cap_per_minute,
    k.plan_id,
    k.plan_source,
    p.name AS plan,
    p.limits AS plan_limits,
    p.watch AS plan_watch,
    ( SELECT jsonb_agg(r.* ORDER BY r.id) AS jsonb_agg
           FROM public.raises r
          WHERE ((r.key_id = k.id) AND (r.revoked_at IS NULL))) AS raises,
    old_1.grace_ends_at,
    used.at AS last_used_at
   FROM (((public.owned_keys k
     JOIN public.plans p ON ((p.id = k.plan_id)))
     LEFT JOIN public.key_secrets old_1 ON (((old_1.key_id = k.id) AND (old_1.grace_ends_at IS NOT NULL))))
     LEFT JOIN public.last_uses used ON ((used.caller = k.id)));
CREATE TABLE public.nodes (
    id uuid NOT NULL,
    name text NOT NULL,
    shared boolean NOT NULL,
    failing_open boolean NOT NULL,
    version text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.notices (
    id uuid NOT NULL,
    event text NOT NULL,
    at timestamp with time zone NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    path text NOT NULL,
    user_id uuid,
    key_id uuid,
    request_id uuid,
    actor_id uuid,
    sign_up_id uuid,
    once text,
    listed boolean NOT NULL
);
CREATE TABLE public.oauth_grants (
    id uuid NOT NULL,
    app_id uuid NOT NULL,
    user_id uuid,
    scopes text[] NOT NULL,
    redirect_uri text NOT NULL,
    challenge text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.oauth_tokens (
    hash bytea NOT NULL,
    grant_id uuid NOT NULL,
    kind text NOT NULL,
    scopes text[] NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    used_at timestamp with time zone,
    CONSTRAINT oauth_tokens_kind_check CHECK ((kind = ANY (ARRAY['code'::text, 'access'::text, 'refresh'::text])))
);
CREATE TABLE public.quota_requests (
    id uuid NOT NULL,
    key_id uuid NOT NULL,
    version bigint NOT NULL,
    status text NOT NULL,
    purpose text NOT NULL,
    search text NOT NULL,
    need jsonb NOT NULL,
    schedule jsonb NOT NULL,
    renews uuid,
    held_because text DEFAULT ''::text NOT NULL,
    filed_by_bare_key boolean NOT NULL,
    current_limits jsonb NOT NULL,
    proposed_limits jsonb NOT NULL,
    approved_limits jsonb,
    note text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    CONSTRAINT quota_requests_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'needs_info'::text, 'approved'::text, 'rejected'::text, 'withdrawn'::text])))
);
CREATE TABLE public.request_steps (
    id bigint NOT NULL,
    request_id uuid NOT NULL,
    kind text NOT NULL,
    at timestamp with time zone NOT NULL,
    actor_id uuid,
    bare_key boolean NOT NULL,
    text text NOT NULL,
    limits jsonb,
    schedule jsonb
);
ALTER TABLE public.request_steps ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.request_steps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.routes (
    id uuid NOT NULL,
    prefix text NOT NULL,
    methods text[] NOT NULL,
    upstream text NOT NULL,
    cost bigint NOT NULL,
    scope text NOT NULL,
    public boolean NOT NULL
);
CREATE TABLE public.scopes (
    name text NOT NULL,
    description text NOT NULL,
    self_service boolean NOT NULL
);
CREATE TABLE public.sign_ups (
    id uuid NOT NULL,
    email text NOT NULL,
    name text DEFAULT ''::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    verified boolean DEFAULT false NOT NULL,
    waiting boolean DEFAULT false NOT NULL,
    link_hash bytea,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    hash bytea NOT NULL,
    kind text NOT NULL,
    user_id uuid,
    expires_at timestamp with time zone NOT NULL,
    exempt boolean DEFAULT false NOT NULL,
    CONSTRAINT tokens_kind_check CHECK ((kind = ANY (ARRAY['sign_in'::text, 'device'::text, 'link'::text])))
);
CREATE TABLE public.usage_app_hours (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak bigint NOT NULL
)
PARTITION BY RANGE (hour);
CREATE TABLE public.usage_app_hours_20300301 (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak bigint NOT NULL
);
CREATE TABLE public.usage_app_minutes (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak bigint NOT NULL
)
PARTITION BY RANGE (minute);
CREATE TABLE public.usage_app_minutes_20300303 (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak bigint NOT NULL
);
CREATE TABLE public.usage_batches (
    writer uuid NOT NULL,
    number bigint NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.usage_ceilings (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    period bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    full_minutes bigint NOT NULL
)
PARTITION BY RANGE (hour);
CREATE TABLE public.usage_ceilings_20300303 (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    period bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    full_minutes bigint NOT NULL
);
CREATE TABLE public.usage_hours (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    spent bigint NOT NULL,
    peak bigint NOT NULL
)
PARTITION BY RANGE (hour);
CREATE TABLE public.usage_hours_20300301 (
    caller uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    spent bigint NOT NULL,
    peak bigint NOT NULL
);
CREATE TABLE public.usage_minutes (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    spent bigint NOT NULL,
    fullness bigint NOT NULL,
    period bigint NOT NULL
)
PARTITION BY RANGE (minute);
CREATE TABLE public.usage_minutes_20300303 (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    spent bigint NOT NULL,
    fullness bigint NOT NULL,
    period bigint NOT NULL
);
CREATE TABLE public.usage_partitions (
    name text NOT NULL,
    hourly boolean NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    dropped boolean DEFAULT false NOT NULL
);
CREATE TABLE public.usage_refusals (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    period bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL
)
PARTITION BY RANGE (minute);
CREATE TABLE public.usage_refusals_20300303 (
    caller uuid NOT NULL,
    minute timestamp with time zone NOT NULL,
    subject uuid NOT NULL,
    period bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL
);
CREATE TABLE public.usage_totals (
    minute timestamp with time zone NOT NULL,
    spent bigint NOT NULL
);
CREATE VIEW public.user_details AS
 SELECT u.id,
    u.email,
    u.name,
    u.role,
    (u.password_hash <> ''::text) AS has_password,
    COALESCE(p.name, ''::text) AS plan,
    u.cap_per_minute,
    u.max_keys,
    u.max_apps,
    u.max_keys_per_day,
    u.external_id,
    u.usage_mail,
    u.suspended_at,
    u.created_at,
    (u.sso_subject <> ''::text) AS single_sign_on,
    u.former_role
   FROM (public.users u
     LEFT JOIN public.plans p ON ((p.id = u.plan_id)));
CREATE TABLE public.webhooks (
    id uuid NOT NULL,
    url text NOT NULL,
    format text NOT NULL,
    events text[] NOT NULL,
    secret text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.usage_app_hours ATTACH PARTITION public.usage_app_hours_20300301 FOR VALUES FROM ('2030-03-01 00:00:00+00') TO ('2030-04-01 00:00:00+00');
ALTER TABLE ONLY public.usage_app_minutes ATTACH PARTITION public.usage_app_minutes_20300303 FOR VALUES FROM ('2030-03-03 00:00:00+00') TO ('2030-03-04 00:00:00+00');
ALTER TABLE ONLY public.usage_ceilings ATTACH PARTITION public.usage_ceilings_20300303 FOR VALUES FROM ('2030-03-03 00:00:00+00') TO ('2030-03-04 00:00:00+00');
ALTER TABLE ONLY public.usage_hours ATTACH PARTITION public.usage_hours_20300301 FOR VALUES FROM ('2030-03-01 00:00:00+00') TO ('2030-04-01 00:00:00+00');
ALTER TABLE ONLY public.usage_minutes ATTACH PARTITION public.usage_minutes_20300303 FOR VALUES FROM ('2030-03-03 00:00:00+00') TO ('2030-03-04 00:00:00+00');
ALTER TABLE ONLY public.usage_refusals ATTACH PARTITION public.usage_refusals_20300303 FOR VALUES FROM ('2030-03-03 00:00:00+00') TO ('2030-03-04 00:00:00+00');
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.audit_events VALUES
	('01a2e9c3-1be1-72b6-83b5-e01be5360bca', '2030-03-03 12:00:00+00', NULL, NULL, 'user.create', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'admin@example.com', 'admin@example.com
', '', 'null', '{"id": "01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6", "name": "admin", "role": "admin", "email": "admin@example.com", "max_apps": 10, "max_keys": 25, "created_at": "2030-03-03T12:00:00Z", "usage_mail": true, "max_keys_per_day": 50}', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1be9-7d38-95b2-2af5ba84bf30', '2030-03-03 12:00:00+00', NULL, NULL, 'key.create', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'bootstrap (admin@example.com)', 'bootstrap (admin@example.com)
', '', 'null', '{"id": "01a2e9c3-1be3-7349-921f-8b33cd08d285", "hint": "6000", "name": "bootstrap", "plan": "standard", "owner": {"name": "admin", "email": "admin@example.com"}, "limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "scopes": ["account", "admin"], "status": "active", "user_id": "01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6", "created_at": "2030-03-03T12:00:00Z", "plan_limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "plan_source": "default"}', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1bea-761c-be79-3733ab2b01b6', '2030-03-03 12:00:00+00', NULL, NULL, 'user.issue_link', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'admin@example.com', 'admin@example.com
', '', 'null', 'null', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1c48-7890-9627-41e76393182c', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', NULL, 'user.set_password', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'admin@example.com', 'admin@example.com
', '', 'null', 'null', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1c76-7566-b5ea-df15000bea4b', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'settings.edit', NULL, 'settings', 'settings
', '', '{"sign_up": "invitation", "portal_name": "Quotalift", "review_emails": [], "support_email": ""}', '{"sign_up": "approval", "portal_name": "Example API", "review_emails": ["desk@example.com"], "support_email": "help@example.com"}', NULL),
	('01a2e9c3-1c78-7735-850f-7cfa94d7c04b', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'scope.save', NULL, 'orders', 'orders
', '', 'null', '{"name": "orders", "description": "Read orders", "self_service": true}', NULL),
	('01a2e9c3-1c7a-7fe9-b986-4a750ea42cc3', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'plan.create', '01a2e9c3-1c79-79c4-bb99-057571c8e14c', 'gold', 'gold
', '', 'null', '{"id": "01a2e9c3-1c79-79c4-bb99-057571c8e14c", "name": "gold", "limits": [{"kind": "bucket", "burst": 200, "limit": 50, "period": "second"}, {"kind": "fixed", "limit": 100000, "period": "month"}], "version": 1, "auto_approval": {"multiple": 2, "within_days": 7}}', NULL),
	('01a2e9c3-1c7e-71a4-9d11-b6e2e425c5fe', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'route.create', '01a2e9c3-1c7d-75c3-bc93-f5d9cc17e840', '/orders', '/orders
', '', 'null', '{"id": "01a2e9c3-1c7d-75c3-bc93-f5d9cc17e840", "cost": 2, "scope": "orders", "prefix": "/orders", "methods": ["GET"]}', NULL),
	('01a2e9c3-1c88-70ef-811e-8d501fff04ef', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'issuer.trust', NULL, 'https://id.example', 'https://id.example
', '', 'null', '{"id": "01a2e9c3-1c86-78e2-be6a-caa9ccbb3063", "issuer": "https://id.example", "audience": "api", "jwks_url": "http://127.0.0.1/keys"}', NULL),
	('01a2e9c3-1c8e-70d6-b920-f7723440cf0e', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'user.create', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'dev@example.com', 'dev@example.com
', '', 'null', '{"id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "name": "dev", "role": "developer", "email": "dev@example.com", "max_apps": 10, "max_keys": 25, "created_at": "2030-03-03T12:00:00Z", "usage_mail": true, "max_keys_per_day": 50}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1c98-7510-bc81-1aa105835c95', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'key.create', '01a2e9c3-1c93-7f82-a855-0c8d533e337b', 'main (dev@example.com)', 'main (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1c93-7f82-a855-0c8d533e337b", "hint": "80fa", "name": "main", "plan": "standard", "owner": {"name": "dev", "email": "dev@example.com"}, "limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "scopes": ["account"], "status": "active", "user_id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "created_at": "2030-03-03T12:00:00Z", "plan_limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "plan_source": "default"}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1cd7-7ec9-8fc5-b837376129e2', '2030-03-03 12:00:00+00', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', NULL, 'user.set_password', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'dev@example.com', 'dev@example.com
', '', 'null', 'null', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1ce5-759a-a73a-f659a8baec87', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'key.create', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1ce2-7f91-a566-44130ab10ec6", "hint": "1823", "name": "Отчёт", "plan": "standard", "owner": {"name": "dev", "email": "dev@example.com"}, "limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "scopes": ["orders"], "status": "active", "user_id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "created_at": "2030-03-03T12:00:00Z", "plan_limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "plan_source": "default"}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1cea-71c4-a913-32c18eb1cbbf', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'key.create', '01a2e9c3-1ce7-7f3c-9e9b-708a77bf2172', 'old (dev@example.com)', 'old (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1ce7-7f3c-9e9b-708a77bf2172", "hint": "9f08", "name": "old", "plan": "standard", "owner": {"name": "dev", "email": "dev@example.com"}, "limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "scopes": [], "status": "active", "user_id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "created_at": "2030-03-03T12:00:00Z", "plan_limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "plan_source": "default"}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1cf1-7176-887a-3f7aca24032b', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'key.revoke', '01a2e9c3-1ce7-7f3c-9e9b-708a77bf2172', 'old (dev@example.com)', 'old (dev@example.com)
', '', '{"status": "active", "revoked_at": null}', '{"status": "revoked", "revoked_at": "2030-03-03T12:00:00Z"}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1cfb-71a7-8f8b-7e36e5c66890', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'key.import', NULL, '1 row', '1 row
', '', 'null', '{"created": 1, "owners_created": 1}', NULL),
	('01a2e9c3-1d26-7e1c-8878-397239353c69', '2030-03-03 12:00:00+00', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'request.file', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1d22-7ef9-b233-05d3719ee8cf", "key_id": "01a2e9c3-1ce2-7f91-a566-44130ab10ec6", "status": "pending", "purpose": "A nightly refresh", "user_id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "version": 1, "key_name": "Отчёт", "created_at": "2030-03-03T12:00:00Z", "updated_at": "2030-03-03T12:00:00Z", "current_limits": [{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}], "peak_per_minute": 600, "proposed_limits": [{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}], "filed_by_bare_key": true}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1d47-7498-bc14-d9b33104f40f', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'request.staff_note', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', '{}', '{}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1d4f-71f1-a067-30f19c4067f0', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'request.approve', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', '{"note": "", "status": "pending", "version": 1}', '{"note": "Go ahead", "status": "approved", "version": 2, "approved_limits": [{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1d58-7981-a1db-93fbe824ebfd', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'raise.grant', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1d57-7cf0-b3ed-c8c80d8c5b92", "daily": {"to": "04:00", "from": "01:00", "zone": "Europe/Berlin"}, "key_id": "01a2e9c3-1ce2-7f91-a566-44130ab10ec6", "limits": [{"kind": "fixed", "limit": 900, "period": "minute"}], "created_at": "2030-03-03T12:00:00Z", "expires_at": "2030-03-13T12:00:00Z"}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1d62-7f18-91e3-8d2a56992d17', '2030-03-03 12:00:00+00', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'request.file', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 'Отчёт (dev@example.com)', 'отчет (dev@example.com)
', '', 'null', '{"id": "01a2e9c3-1d61-7942-8296-f735dc06688a", "key_id": "01a2e9c3-1ce2-7f91-a566-44130ab10ec6", "status": "pending", "purpose": "A launch", "user_id": "01a2e9c3-1c8c-7fad-be3d-554902dd43de", "version": 1, "key_name": "Отчёт", "created_at": "2030-03-03T12:00:00Z", "updated_at": "2030-03-03T12:00:00Z", "current_limits": [{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}], "peak_per_minute": 2000, "proposed_limits": [{"kind": "fixed", "limit": 2000, "period": "minute"}, {"kind": "sliding", "limit": 110000, "period": "hour"}], "filed_by_bare_key": true}', '01a2e9c3-1c8c-7fad-be3d-554902dd43de'),
	('01a2e9c3-1d70-7676-8900-c8a7d1cc7cea', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'app.create', '01a2e9c3-1d6c-7149-a2f9-85876a82735f', 'app (admin@example.com)', 'app (admin@example.com)
', '', 'null', '{"id": "01a2e9c3-1d6c-7149-a2f9-85876a82735f", "app": {"client_id": "01a2e9c3-1d6c-7149-a2f9-85876a82735f", "redirect_uris": ["http://127.0.0.1:44717"]}, "hint": "67ef", "name": "app", "plan": "burst", "owner": {"name": "admin", "email": "admin@example.com"}, "limits": [{"kind": "bucket", "burst": 60, "limit": 60, "period": "minute"}], "scopes": [], "status": "active", "user_id": "01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6", "created_at": "2030-03-03T12:00:00Z", "plan_limits": [{"kind": "bucket", "burst": 60, "limit": 60, "period": "minute"}], "plan_source": "default"}', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1d75-7b7c-803d-06f14980308f', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', NULL, 'app.authorize', '01a2e9c3-1d6c-7149-a2f9-85876a82735f', 'app (admin@example.com)', 'app (admin@example.com)
', '', 'null', 'null', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6'),
	('01a2e9c3-1d94-7229-be46-3ea69193a9e7', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '01a2e9c3-1be3-7349-921f-8b33cd08d285', 'webhook.create', '01a2e9c3-1d93-7848-a5a6-5a7fdba76099', '127.0.0.1', '127.0.0.1
', '', 'null', '{"url": "127.0.0.1", "events": ["key.expiring"], "format": "standard"}', NULL);
INSERT INTO public.change_head VALUES
	(true, 6);
INSERT INTO public.changes VALUES
	(1, true, '{}', '2030-03-03 12:00:00+00'),
	(2, true, '{}', '2030-03-03 12:00:00+00'),
	(3, false, '{"\\x3b373b0b933e1febf8bb774431df6ccab7b48471dc6814a3f8fcc2559305e5df"}', '2030-03-03 12:00:00+00'),
	(4, true, '{}', '2030-03-03 12:00:00+00'),
	(5, false, '{"\\x875cfb1fd0e91dc26d88d68d42e75ada44b2f4097df8219eba67ad75c5948351"}', '2030-03-03 12:00:00+00'),
	(6, false, '{"\\x875cfb1fd0e91dc26d88d68d42e75ada44b2f4097df8219eba67ad75c5948351"}', '2030-03-03 12:00:00+00');
INSERT INTO public.counters VALUES
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f 01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '\x0180b8e6f7c26e02067800c0a90778', '2030-03-03 12:01:01+00'),
	('oauth 127.0.0.1', '\x0180b8e6f7c26e02060200d00fc801', '2030-03-03 12:01:00.01+00'),
	('sign-in sign-up w145f15627be24898843e26a11768cd65', '\x0180b8e6f7c26e0206a0380080bab70302', '2030-03-03 13:01:00+00'),
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '\x0180b8e6f7c26e040278c0a9077804a038020078', '2030-03-03 13:01:00+00'),
	('01a2e9c3-1be3-7349-921f-8b33cd08d285', '\x0180b8e6f7c26e040278c0a9070204a038020002', '2030-03-03 13:01:00+00');
INSERT INTO public.goose_db_version VALUES
	(1, 0, true, '2027-01-06 06:50:07.471415'),
	(2, 1, true, '2027-01-06 06:50:07.487444'),
	(3, 2, true, '2027-01-06 06:50:07.628159');
INSERT INTO public.goose_lock VALUES
	(4097083626, false, NULL, NULL, NULL, '2027-01-06 06:50:07.630445+00');
INSERT INTO public.imported_secrets VALUES
	('\x98ed349ac87765074d8366aa7a7543254fa7983b2ce1212fedd9819a34aa1fe4', '01a2e9c3-1cf7-753c-927e-40e5971539d1');
INSERT INTO public.issuers VALUES
	('01a2e9c3-1c86-78e2-be6a-caa9ccbb3063', 'https://id.example', 'http://127.0.0.1/keys', 'api');
INSERT INTO public.key_secrets VALUES
	('\xaacc9c1396df730d911109e7045ceb2b0ef73fc9fc688e8577cba0f223f628ed', '01a2e9c3-1be3-7349-921f-8b33cd08d285', NULL),
	('\x0c5c684e952d9935e1fe3df559cf9da3d06fd99ce76f782d52621ad74eecfc98', '01a2e9c3-1c93-7f82-a855-0c8d533e337b', NULL),
	('\x875cfb1fd0e91dc26d88d68d42e75ada44b2f4097df8219eba67ad75c5948351', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', NULL),
	('\x3b373b0b933e1febf8bb774431df6ccab7b48471dc6814a3f8fcc2559305e5df', '01a2e9c3-1ce7-7f3c-9e9b-708a77bf2172', NULL),
	('\x98ed349ac87765074d8366aa7a7543254fa7983b2ce1212fedd9819a34aa1fe4', '01a2e9c3-1cf7-753c-927e-40e5971539d1', NULL),
	('\xf7002a623e08b68ed1c380081f1e699a49617c4577d5778f078ba92a919298e1', '01a2e9c3-1d6c-7149-a2f9-85876a82735f', NULL);
INSERT INTO public.keys VALUES
	('01a2e9c3-1be3-7349-921f-8b33cd08d285', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'bootstrap', 'bootstrap', '6000', '{account,admin}', NULL, 0, NULL, NULL, false, '2030-03-03 12:00:00+00', NULL, false, '', NULL, '', '', '{}', false),
	('01a2e9c3-1c93-7f82-a855-0c8d533e337b', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'main', 'main', '80fa', '{account}', NULL, 0, NULL, NULL, false, '2030-03-03 12:00:00+00', NULL, false, '', NULL, '', '', '{}', false),
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'Отчёт', 'отчет', '1823', '{orders}', NULL, 0, NULL, NULL, false, '2030-03-03 12:00:00+00', NULL, false, '', NULL, '', '', '{}', false),
	('01a2e9c3-1ce7-7f3c-9e9b-708a77bf2172', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'old', 'old', '9f08', '{}', NULL, 0, NULL, '2030-03-03 12:00:00+00', false, '2030-03-03 12:00:00+00', NULL, false, '', NULL, '', '', '{}', false),
	('01a2e9c3-1cf7-753c-927e-40e5971539d1', '01a2e9c3-1cf7-74da-98c1-1fd6610b3f13', 'Legacy', 'legacy', 'omer', '{}', '01a2e9c3-1c79-79c4-bb99-057571c8e14c', 0, NULL, NULL, false, '2030-03-03 12:00:00+00', NULL, false, 'c-7', NULL, '', '', '{}', false),
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'app', 'app', '67ef', '{}', NULL, 0, NULL, NULL, true, '2030-03-03 12:00:00+00', NULL, false, '', '01a2e9c3-1d6c-7149-a2f9-85876a82735f', '', '', '{http://127.0.0.1:44717}', false);
INSERT INTO public.last_uses VALUES
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '2030-03-03 12:00:00+00'),
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '2030-03-03 12:00:00+00'),
	('01a2e9c3-1be3-7349-921f-8b33cd08d285', '2030-03-03 12:00:00+00');
INSERT INTO public.notices VALUES
	('01a2e9c3-1c8e-758c-844e-d127c92c9d16', 'user.invited', '2030-03-03 12:00:00+00', 'An account is waiting for dev@example.com', 'An admin has made this account, for managing API keys and limits. It is ready once a password is chosen.', '/sign-in', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', NULL, NULL, NULL, NULL, NULL, false),
	('01a2e9c3-1d2d-7d2b-9bc0-9123756a1dfd', 'request.filed', '2030-03-03 12:00:00+00', 'dev asks for more for Отчёт', '600 a minute, 33,000 an hour, with no end date.
A nightly refresh', '/admin/requests/01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', NULL, NULL, false),
	('01a2e9c3-1d52-79a0-86e4-42a46a0a89dd', 'request.approved', '2030-03-03 12:00:00+00', 'The request for Отчёт was approved', '600 a minute, 33,000 an hour, with no end date. The same key works as before.
Go ahead', '/requests/01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', NULL, NULL, true),
	('01a2e9c3-1d69-7a97-a1c7-27d8e3bc2b65', 'request.filed', '2030-03-03 12:00:00+00', 'dev asks for more for Отчёт', '2,000 a minute, 110,000 an hour, with no end date.
A launch', '/admin/requests/01a2e9c3-1d61-7942-8296-f735dc06688a', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '01a2e9c3-1d61-7942-8296-f735dc06688a', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', NULL, NULL, false),
	('01a2e9c3-1d8e-7b12-a4ef-2440a5475b31', 'sign_up.waiting', '2030-03-03 12:00:00+00', 'w0fa94dab9fa14e2f914a6db450d86ea8@example.com asks for an account', 'New', '/admin/sign-ups', NULL, NULL, NULL, NULL, '01a2e9c3-1d8d-78e8-869f-8679706b3c06', 'sign-up 01a2e9c3-1d8d-78e8-869f-8679706b3c06', false);
INSERT INTO public.oauth_grants VALUES
	('01a2e9c3-1d74-770e-9dc6-8bb021fb7d4c', '01a2e9c3-1d6c-7149-a2f9-85876a82735f', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '{}', 'http://127.0.0.1:44717', 'pOCH2zZzt3_4biUoaQjwMxB-J3A7lQPBlXE6LX2yp08', '2030-03-03 12:00:00+00', '2030-04-02 12:00:00+00');
INSERT INTO public.oauth_tokens VALUES
	('\xabc146b13120a6c10be556c043b0d536e9fc8c0958ec0cbff89c3a8cfb9445ce', '01a2e9c3-1d74-770e-9dc6-8bb021fb7d4c', 'code', '{}', '2030-03-03 12:02:00+00', '2030-03-03 12:00:00+00'),
	('\x42fa26d226efa4739f270d5254ada0464808071b7b6e8732143c0e15cda577c3', '01a2e9c3-1d74-770e-9dc6-8bb021fb7d4c', 'access', '{}', '2030-03-03 13:00:00+00', NULL),
	('\xa02c36f60613aadb519b661b56f536e6d3d4413f32eb5bbbf72c9c18fd358089', '01a2e9c3-1d74-770e-9dc6-8bb021fb7d4c', 'refresh', '{}', '2030-04-02 12:00:00+00', NULL);
INSERT INTO public.plans VALUES
	('b792de4c-37ba-40d1-b9c4-4d8a2ed19f50', 'standard', 'standard', '[{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}]', 1, false, NULL),
	('2dac314d-b6e1-4826-8273-6ffe8a0913ce', 'burst', 'burst', '[{"kind": "bucket", "burst": 60, "limit": 60, "period": "minute"}]', 1, false, NULL),
	('01a2e9c3-1c79-79c4-bb99-057571c8e14c', 'gold', 'gold', '[{"kind": "bucket", "burst": 200, "limit": 50, "period": "second"}, {"kind": "fixed", "limit": 100000, "period": "month"}]', 1, false, '{"multiple": 2, "within_days": 7}');
INSERT INTO public.quota_requests VALUES
	('01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 2, 'approved', 'A nightly refresh', 'a nightly refresh', '{"peak_per_minute": 600}', '{}', NULL, '', true, '[{"kind": "fixed", "limit": 60, "period": "minute"}, {"kind": "sliding", "limit": 3300, "period": "hour"}]', '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', 'Go ahead', '2030-03-03 12:00:00+00', '2030-03-03 12:00:00+00'),
	('01a2e9c3-1d61-7942-8296-f735dc06688a', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', 1, 'pending', 'A launch', 'a launch', '{"peak_per_minute": 2000}', '{}', NULL, '', true, '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', '[{"kind": "fixed", "limit": 2000, "period": "minute"}, {"kind": "sliding", "limit": 110000, "period": "hour"}]', NULL, '', '2030-03-03 12:00:00+00', '2030-03-03 12:00:00+00');
INSERT INTO public.raises VALUES
	('01a2e9c3-1d4d-73c8-bf3a-d679361c86a6', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', 'Go ahead', NULL, NULL, NULL, '2030-03-03 12:00:00+00', NULL, NULL, false),
	('01a2e9c3-1d57-7cf0-b3ed-c8c80d8c5b92', '01a2e9c3-1ce2-7f91-a566-44130ab10ec6', NULL, '[{"kind": "fixed", "limit": 900, "period": "minute"}]', '', NULL, '2030-03-13 12:00:00+00', '{"to": "04:00", "from": "01:00", "zone": "Europe/Berlin"}', '2030-03-03 12:00:00+00', NULL, NULL, false);
INSERT INTO public.request_steps OVERRIDING SYSTEM VALUE VALUES
	(1, '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', 'filed', '2030-03-03 12:00:00+00', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', true, 'A nightly refresh', '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', NULL),
	(2, '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', 'staff_note', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', false, 'Seems fair', NULL, NULL),
	(3, '01a2e9c3-1d22-7ef9-b233-05d3719ee8cf', 'approved', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', false, 'Go ahead', '[{"kind": "fixed", "limit": 600, "period": "minute"}, {"kind": "sliding", "limit": 33000, "period": "hour"}]', '{}'),
	(4, '01a2e9c3-1d61-7942-8296-f735dc06688a', 'filed', '2030-03-03 12:00:00+00', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', true, 'A launch', '[{"kind": "fixed", "limit": 2000, "period": "minute"}, {"kind": "sliding", "limit": 110000, "period": "hour"}]', NULL);
INSERT INTO public.river_migration VALUES
	('main', 1, '2027-01-06 06:50:07.581993+00'),
	('main', 2, '2027-01-06 06:50:07.586472+00'),
	('main', 3, '2027-01-06 06:50:07.597583+00'),
	('main', 4, '2027-01-06 06:50:07.600089+00'),
	('main', 5, '2027-01-06 06:50:07.608866+00'),
	('main', 6, '2027-01-06 06:50:07.618075+00'),
	('main', 7, '2027-01-06 06:50:07.621003+00'),
	('main', 8, '2027-01-06 06:50:07.626837+00');
INSERT INTO public.river_queue VALUES
	('default', '2027-01-06 06:50:07.689192+00', '{}', NULL, '2027-01-06 06:50:08.234068+00'),
	('webhooks', '2027-01-06 06:50:07.691031+00', '{}', NULL, '2027-01-06 06:50:08.234758+00');
INSERT INTO public.routes VALUES
	('01a2e9c3-1c7d-75c3-bc93-f5d9cc17e840', '/orders', '{GET}', '', 2, 'orders', false);
INSERT INTO public.scopes VALUES
	('account', 'Manage the owner''s keys and quota requests', true),
	('admin', 'Use the admin API, as far as the owner''s role allows', false),
	('orders', 'Read orders', true);
INSERT INTO public.settings VALUES
	(true, 'fa290383-2bb2-4a2f-83f7-733c37cea169', 'http://127.0.0.1:44717', '{"sign_up": "approval", "portal_name": "Example API", "review_emails": ["desk@example.com"], "support_email": "help@example.com", "self_service_keys": true, "usage_hour_months": 13, "usage_minute_days": 14}', 'b792de4c-37ba-40d1-b9c4-4d8a2ed19f50', '2dac314d-b6e1-4826-8273-6ffe8a0913ce');
INSERT INTO public.sign_ups VALUES
	('01a2e9c3-1d8d-78e8-869f-8679706b3c06', 'w0fa94dab9fa14e2f914a6db450d86ea8@example.com', 'New', '', false, true, NULL, '2030-03-03 12:00:00+00', '2030-04-02 12:00:00+00');
INSERT INTO public.tokens VALUES
	('\xf7f11635138297da594ff05168307a72ddc2f131670c0405ad4dc51a7d487448', 'sign_in', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '2030-03-17 12:00:00+00', false),
	('\xcb9b6a8f25a3370b242c551024b3f04a95de08dd5f120a6020a44b952184f0ea', 'device', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', '2031-03-03 12:00:00+00', false),
	('\x1215f7c5a00310afd4e8d4463fbea7449f9acd621e8e880e46be74b7186fb94d', 'sign_in', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '2030-03-17 12:00:00+00', false),
	('\x5bf3c58ecf11c733d7ee9376135e1fb108d4a84c77c42bc1ba7b2946be1ed579', 'device', '01a2e9c3-1c8c-7fad-be3d-554902dd43de', '2031-03-03 12:00:00+00', false);
INSERT INTO public.usage_app_hours_20300301 VALUES
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '2030-03-03 12:00:00+00', 1, 0, 0, 1);
INSERT INTO public.usage_app_minutes_20300303 VALUES
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '2030-03-03 12:00:00+00', 1, 0, 0, 1);
INSERT INTO public.usage_batches VALUES
	('01a2e9c3-1b98-7806-8448-1df00af86f3a', 2, '2030-03-03 12:00:00+00'),
	('01a2e9c3-1dbb-7a52-9590-09aec5eeac55', 1, '2030-03-03 12:00:00+00');
INSERT INTO public.usage_ceilings_20300303 VALUES
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '2030-03-03 12:00:00+00', 60, 1, 0, 1);
INSERT INTO public.usage_hours_20300301 VALUES
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '2030-03-03 12:00:00+00', '00000000-0000-0000-0000-000000000000', 60, 1, 0, 60, 60),
	('01a2e9c3-1be3-7349-921f-8b33cd08d285', '2030-03-03 12:00:00+00', '00000000-0000-0000-0000-000000000000', 1, 0, 0, 1, 1),
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 1, 0, 0, 1, 1);
INSERT INTO public.usage_minutes_20300303 VALUES
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '2030-03-03 12:00:00+00', '00000000-0000-0000-0000-000000000000', 60, 1, 0, 60, 100, 60),
	('01a2e9c3-1be3-7349-921f-8b33cd08d285', '2030-03-03 12:00:00+00', '00000000-0000-0000-0000-000000000000', 1, 0, 0, 1, 1, 60),
	('01a2e9c3-1d6c-7149-a2f9-85876a82735f', '2030-03-03 12:00:00+00', '01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 1, 0, 0, 1, 1, 60);
INSERT INTO public.usage_partitions VALUES
	('usage_minutes_20300303', false, '2030-03-04 00:00:00+00', false),
	('usage_app_minutes_20300303', false, '2030-03-04 00:00:00+00', false),
	('usage_refusals_20300303', false, '2030-03-04 00:00:00+00', false),
	('usage_ceilings_20300303', false, '2030-03-04 00:00:00+00', false),
	('usage_hours_20300301', true, '2030-04-01 00:00:00+00', false),
	('usage_app_hours_20300301', true, '2030-04-01 00:00:00+00', false);
INSERT INTO public.usage_refusals_20300303 VALUES
	('01a2e9c3-1ce2-7f91-a566-44130ab10ec6', '2030-03-03 12:00:00+00', '00000000-0000-0000-0000-000000000000', 60, 1, 0);
INSERT INTO public.usage_totals VALUES
	('2030-03-03 12:00:00+00', 62);
INSERT INTO public.users VALUES
	('01a2e9c3-1bde-75a0-9ca3-a22a7a84d0a6', 'admin@example.com', 'admin', 'admin
admin@example.com', 'admin', '$argon2id$v=19$m=19456,t=2,p=1$z0nAeez3F8yA903s+yYmNQ$IMSlRuOzkFtUJDFt0pdq/M5m1C9zQW3SefXfr+Q5MNw', NULL, 0, 25, 10, 50, '', true, NULL, '2030-03-03 12:00:00+00', '', '', ''),
	('01a2e9c3-1c8c-7fad-be3d-554902dd43de', 'dev@example.com', 'dev', 'dev
dev@example.com', 'developer', '$argon2id$v=19$m=19456,t=2,p=1$+Ml3a39oFEeaEAMOVER7bg$PGCYkw+Fzqea7PCp1FFB4hctwxlLDlGHIG8jV28kGBQ', NULL, 0, 25, 10, 50, '', true, NULL, '2030-03-03 12:00:00+00', '', '', ''),
	('01a2e9c3-1cf7-74da-98c1-1fd6610b3f13', 'customer@example.com', 'customer', 'customer
customer@example.com', 'developer', '', NULL, 0, 25, 10, 50, '', true, NULL, '2030-03-03 12:00:00+00', '', '', '');
INSERT INTO public.webhooks VALUES
	('01a2e9c3-1d93-7848-a5a6-5a7fdba76099', 'http://127.0.0.1/hook', 'standard', '{key.expiring}', 'whsec_Pj/L1ZMua1dOdT87z7zSwUrlfNL5pQAM2Xc1PUAyhQU=', '2030-03-03 12:00:00+00');
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 3, true);
SELECT pg_catalog.setval('public.request_steps_id_seq', 4, true);
SELECT pg_catalog.setval('public.river_job_id_seq', 1, false);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.audit_events
    ADD CONSTRAINT audit_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.change_head
    ADD CONSTRAINT change_head_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (caller);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.goose_lock
    ADD CONSTRAINT goose_lock_pkey PRIMARY KEY (lock_id);
ALTER TABLE ONLY public.imported_secrets
    ADD CONSTRAINT imported_secrets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.issuers
    ADD CONSTRAINT issuers_issuer_key UNIQUE (issuer);
ALTER TABLE ONLY public.issuers
    ADD CONSTRAINT issuers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.key_secrets
    ADD CONSTRAINT key_secrets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.last_uses
    ADD CONSTRAINT last_uses_pkey PRIMARY KEY (caller);
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_once_key UNIQUE (once);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.oauth_grants
    ADD CONSTRAINT oauth_grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.oauth_tokens
    ADD CONSTRAINT oauth_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_search_key UNIQUE (search);
ALTER TABLE ONLY public.quota_requests
    ADD CONSTRAINT quota_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.raises
    ADD CONSTRAINT raises_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.request_steps
    ADD CONSTRAINT request_steps_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.routes
    ADD CONSTRAINT routes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.scopes
    ADD CONSTRAINT scopes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.sign_ups
    ADD CONSTRAINT sign_ups_email_key UNIQUE (email);
ALTER TABLE ONLY public.sign_ups
    ADD CONSTRAINT sign_ups_link_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.sign_ups
    ADD CONSTRAINT sign_ups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.usage_app_hours
    ADD CONSTRAINT usage_app_hours_pkey PRIMARY KEY (caller, hour);
ALTER TABLE ONLY public.usage_app_hours_20300301
    ADD CONSTRAINT usage_app_hours_20300301_pkey PRIMARY KEY (caller, hour);
ALTER TABLE ONLY public.usage_app_minutes
    ADD CONSTRAINT usage_app_minutes_pkey PRIMARY KEY (caller, minute);
ALTER TABLE ONLY public.usage_app_minutes_20300303
    ADD CONSTRAINT usage_app_minutes_20300303_pkey PRIMARY KEY (caller, minute);
ALTER TABLE ONLY public.usage_batches
    ADD CONSTRAINT usage_batches_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.usage_ceilings
    ADD CONSTRAINT usage_ceilings_pkey PRIMARY KEY (caller, hour, period);
ALTER TABLE ONLY public.usage_ceilings_20300303
    ADD CONSTRAINT usage_ceilings_20300303_pkey PRIMARY KEY (caller, hour, period);
ALTER TABLE ONLY public.usage_hours
    ADD CONSTRAINT usage_hours_pkey PRIMARY KEY (caller, hour, subject);
ALTER TABLE ONLY public.usage_hours_20300301
    ADD CONSTRAINT usage_hours_20300301_pkey PRIMARY KEY (caller, hour, subject);
ALTER TABLE ONLY public.usage_minutes
    ADD CONSTRAINT usage_minutes_pkey PRIMARY KEY (caller, subject, minute);
ALTER TABLE ONLY public.usage_minutes_20300303
    ADD CONSTRAINT usage_minutes_20300303_pkey PRIMARY KEY (caller, subject, minute);
ALTER TABLE ONLY public.usage_partitions
    ADD CONSTRAINT usage_partitions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.usage_refusals
    ADD CONSTRAINT usage_refusals_pkey PRIMARY KEY (caller, minute, subject, period);
ALTER TABLE ONLY public.usage_refusals_20300303
    ADD CONSTRAINT usage_refusals_20300303_pkey PRIMARY KEY (caller, minute, subject, period);
ALTER TABLE ONLY public.usage_totals
    ADD CONSTRAINT usage_totals_pkey PRIMARY KEY (minute);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX audit_events_by_action ON public.audit_events USING btree (action, at, id);
CREATE INDEX audit_events_by_actor ON public.audit_events USING btree (actor_id, at, id);
CREATE INDEX audit_events_by_at ON public.audit_events USING btree (at, id);
CREATE INDEX audit_events_by_object ON public.audit_events USING btree (object_id, at, id);
CREATE INDEX audit_events_by_owner ON public.audit_events USING btree (owner_id);
CREATE INDEX audit_events_by_search ON public.audit_events USING gin (search public.gin_trgm_ops) WITH (gin_pending_list_limit='256');
CREATE INDEX audit_events_by_topic ON public.audit_events USING btree (split_part(action, '.'::text, 1), at, id);
CREATE INDEX deliveries_by_notice ON public.deliveries USING btree (notice_id);
CREATE INDEX deliveries_by_webhook ON public.deliveries USING btree (webhook_id, id);
CREATE INDEX key_secrets_by_key ON public.key_secrets USING btree (key_id);
CREATE UNIQUE INDEX key_secrets_one_in_grace ON public.key_secrets USING btree (key_id) WHERE (grace_ends_at IS NOT NULL);
CREATE INDEX keys_apps ON public.keys USING btree (id) WHERE (client_id IS NOT NULL);
CREATE UNIQUE INDEX keys_by_client ON public.keys USING btree (client_id, issuer) WHERE ((client_id IS NOT NULL) AND (revoked_at IS NULL));
CREATE INDEX keys_by_expires_at ON public.keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX keys_by_hint ON public.keys USING btree (hint);
CREATE INDEX keys_by_plan ON public.keys USING btree (plan_id, id) WHERE (plan_id IS NOT NULL);
CREATE INDEX keys_by_search ON public.keys USING gin (search public.gin_trgm_ops) WITH (gin_pending_list_limit='256');
CREATE INDEX keys_by_user ON public.keys USING btree (user_id, id);
CREATE INDEX keys_expiring ON public.keys USING btree (id) WHERE ((expires_at IS NOT NULL) AND (revoked_at IS NULL));
CREATE INDEX keys_revoked ON public.keys USING btree (id) WHERE (revoked_at IS NOT NULL);
CREATE INDEX keys_suspended ON public.keys USING btree (id) WHERE (suspended_at IS NOT NULL);
CREATE INDEX notices_by_actor ON public.notices USING btree (actor_id);
CREATE INDEX notices_by_at ON public.notices USING btree (at);
CREATE INDEX notices_by_key ON public.notices USING btree (key_id, at);
CREATE INDEX notices_by_sign_up ON public.notices USING btree (sign_up_id) WHERE (sign_up_id IS NOT NULL);
CREATE INDEX notices_by_user ON public.notices USING btree (user_id, id);
CREATE INDEX oauth_grants_by_app ON public.oauth_grants USING btree (app_id, user_id);
CREATE INDEX oauth_grants_by_expires_at ON public.oauth_grants USING btree (expires_at);
CREATE INDEX oauth_grants_by_user ON public.oauth_grants USING btree (user_id);
CREATE INDEX oauth_tokens_by_expires_at ON public.oauth_tokens USING btree (expires_at);
CREATE INDEX oauth_tokens_by_grant ON public.oauth_tokens USING btree (grant_id);
CREATE INDEX quota_requests_by_key ON public.quota_requests USING btree (key_id, id);
CREATE INDEX quota_requests_by_search ON public.quota_requests USING gin (search public.gin_trgm_ops) WITH (gin_pending_list_limit='256');
CREATE INDEX quota_requests_by_status ON public.quota_requests USING btree (status, id);
CREATE UNIQUE INDEX quota_requests_one_open ON public.quota_requests USING btree (key_id) WHERE (status = ANY (ARRAY['pending'::text, 'needs_info'::text]));
CREATE INDEX raises_by_expires_at ON public.raises USING btree (expires_at) WHERE (revoked_at IS NULL);
CREATE INDEX raises_by_key ON public.raises USING btree (key_id);
CREATE INDEX raises_by_request ON public.raises USING btree (request_id);
CREATE INDEX raises_unused ON public.raises USING btree (id) WHERE (unused AND (revoked_at IS NULL));
CREATE INDEX request_steps_by_actor ON public.request_steps USING btree (actor_id);
CREATE INDEX request_steps_by_request ON public.request_steps USING btree (request_id, id);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX tokens_by_user ON public.tokens USING btree (user_id);
CREATE INDEX usage_ceilings_watched ON ONLY public.usage_ceilings USING btree (hour) WHERE (watched > 0);
CREATE INDEX usage_ceilings_20300303_hour_idx ON public.usage_ceilings_20300303 USING btree (hour) WHERE (watched > 0);
CREATE INDEX usage_hours_by_hour ON ONLY public.usage_hours USING btree (hour, caller, subject);
CREATE INDEX usage_hours_20300301_hour_caller_subject_idx ON public.usage_hours_20300301 USING btree (hour, caller, subject);
CREATE INDEX usage_minutes_by_minute ON ONLY public.usage_minutes USING btree (minute);
CREATE INDEX usage_minutes_20300303_minute_idx ON public.usage_minutes_20300303 USING btree (minute);
CREATE INDEX usage_refusals_by_minute ON ONLY public.usage_refusals USING btree (minute);
CREATE INDEX usage_refusals_20300303_minute_idx ON public.usage_refusals_20300303 USING btree (minute);
CREATE UNIQUE INDEX users_by_identity ON public.users USING btree (sso_issuer, sso_subject) WHERE (sso_subject <> ''::text);
CREATE INDEX users_by_plan ON public.users USING btree (plan_id) WHERE (plan_id IS NOT NULL);
CREATE INDEX users_by_role ON public.users USING btree (role, id);
CREATE INDEX users_by_search ON public.users USING gin (search public.gin_trgm_ops) WITH (gin_pending_list_limit='256');
CREATE INDEX users_suspended ON public.users USING btree (id) WHERE (suspended_at IS NOT NULL);
ALTER INDEX public.usage_app_hours_pkey ATTACH PARTITION public.usage_app_hours_20300301_pkey;
ALTER INDEX public.usage_app_minutes_pkey ATTACH PARTITION public.usage_app_minutes_20300303_pkey;
ALTER INDEX public.usage_ceilings_watched ATTACH PARTITION public.usage_ceilings_20300303_hour_idx;
ALTER INDEX public.usage_ceilings_pkey ATTACH PARTITION public.usage_ceilings_20300303_pkey;
ALTER INDEX public.usage_hours_by_hour ATTACH PARTITION public.usage_hours_20300301_hour_caller_subject_idx;
ALTER INDEX public.usage_hours_pkey ATTACH PARTITION public.usage_hours_20300301_pkey;
ALTER INDEX public.usage_minutes_by_minute ATTACH PARTITION public.usage_minutes_20300303_minute_idx;
ALTER INDEX public.usage_minutes_pkey ATTACH PARTITION public.usage_minutes_20300303_pkey;
ALTER INDEX public.usage_refusals_by_minute ATTACH PARTITION public.usage_refusals_20300303_minute_idx;
ALTER INDEX public.usage_refusals_pkey ATTACH PARTITION public.usage_refusals_20300303_pkey;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_notice_id_fkey FOREIGN KEY (notice_id) REFERENCES public.notices(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.key_secrets
    ADD CONSTRAINT key_secrets_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_actor_id_fkey FOREIGN KEY (actor_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_sign_up_id_fkey FOREIGN KEY (sign_up_id) REFERENCES public.sign_ups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.oauth_grants
    ADD CONSTRAINT oauth_grants_app_id_fkey FOREIGN KEY (app_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.oauth_grants
    ADD CONSTRAINT oauth_grants_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.oauth_tokens
    ADD CONSTRAINT oauth_tokens_grant_id_fkey FOREIGN KEY (grant_id) REFERENCES public.oauth_grants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.quota_requests
    ADD CONSTRAINT quota_requests_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.raises
    ADD CONSTRAINT raises_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.raises
    ADD CONSTRAINT raises_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.quota_requests(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.request_steps
    ADD CONSTRAINT request_steps_request_id_fkey FOREIGN KEY (request_id) REFERENCES public.quota_requests(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_app_plan_id_fkey FOREIGN KEY (app_plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_key_plan_id_fkey FOREIGN KEY (key_plan_id) REFERENCES public.plans(id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES public.plans(id);

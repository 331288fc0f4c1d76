-- +goose Up

-- Columns named "search" hold text folded by the application, so that finding
-- and comparing names does not depend on the database's locale.

CREATE TABLE plans (
    id      uuid PRIMARY KEY,
    name    text NOT NULL,
    search  text NOT NULL UNIQUE,
    limits  jsonb NOT NULL,
    version bigint NOT NULL DEFAULT 1,
    watch   boolean NOT NULL DEFAULT false,
    -- The rule that approves requests, if there is one.
    auto    jsonb
);

INSERT INTO plans (id, name, search, limits) VALUES
    (gen_random_uuid(), 'standard', 'standard',
     '[{"kind": "fixed", "period": "minute", "limit": 60}, {"kind": "sliding", "period": "hour", "limit": 3300}]'),
    (gen_random_uuid(), 'burst', 'burst',
     '[{"kind": "bucket", "period": "minute", "limit": 60, "burst": 60}]');

CREATE TABLE settings (
    only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Keeps apart the counters of installations that share a Redis.
    installation_id uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Where the last server to start is reached, for the links that commands print.
    base_url        text NOT NULL DEFAULT '',
    -- What admins have chosen. A field that is missing has its default.
    options         jsonb NOT NULL DEFAULT '{}',
    key_plan_id     uuid NOT NULL REFERENCES plans,
    app_plan_id     uuid NOT NULL REFERENCES plans
);

INSERT INTO settings (key_plan_id, app_plan_id)
VALUES ((SELECT id FROM plans WHERE name = 'standard'), (SELECT id FROM plans WHERE name = 'burst'));

-- Every scope there is, the built-in ones too.
CREATE TABLE scopes (
    name         text PRIMARY KEY,
    description  text NOT NULL,
    self_service boolean NOT NULL
);

INSERT INTO scopes VALUES
    ('account', 'Manage the owner''s keys and quota requests', true),
    ('admin', 'Use the admin API, as far as the owner''s role allows', false);

CREATE TABLE users (
    id               uuid PRIMARY KEY,
    email            text NOT NULL UNIQUE,
    name             text NOT NULL,
    search           text NOT NULL,
    role             text NOT NULL CHECK (role IN ('developer', 'reviewer', 'admin')),
    password_hash    text NOT NULL DEFAULT '',
    plan_id          uuid REFERENCES plans,
    cap_per_minute   bigint NOT NULL DEFAULT 0,
    max_keys         bigint NOT NULL,
    max_apps         bigint NOT NULL,
    max_keys_per_day bigint NOT NULL,
    external_id      text NOT NULL DEFAULT '',
    usage_mail       boolean NOT NULL DEFAULT true,
    suspended_at     timestamptz,
    created_at       timestamptz NOT NULL,
    -- Who the user is at the identity provider, once they have signed in there.
    sso_issuer       text NOT NULL DEFAULT '',
    sso_subject      text NOT NULL DEFAULT '',
    -- Set while the provider's admin group is what makes the user an admin.
    former_role      text NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX users_by_identity ON users (sso_issuer, sso_subject) WHERE sso_subject <> '';
CREATE INDEX users_by_role ON users (role, id);
CREATE INDEX users_by_plan ON users (plan_id) WHERE plan_id IS NOT NULL;
CREATE INDEX users_suspended ON users (id) WHERE suspended_at IS NOT NULL;

CREATE VIEW user_details AS
SELECT u.id, u.email, u.name, u.role, (u.password_hash <> '')::boolean AS has_password,
       coalesce(p.name, '')::text AS plan, u.cap_per_minute, u.max_keys, u.max_apps, u.max_keys_per_day,
       u.external_id, u.usage_mail, u.suspended_at, u.created_at, (u.sso_subject <> '')::boolean AS single_sign_on, u.former_role
FROM users u LEFT JOIN plans p ON p.id = u.plan_id;

CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    kind       text NOT NULL CHECK (kind IN ('sign_in', 'device', 'link')),
    -- Null for the set-up link.
    user_id    uuid REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    -- Works also where single sign-on is required: it stems from the provider or the command line.
    exempt     boolean NOT NULL DEFAULT false
);
CREATE INDEX tokens_by_user ON tokens (user_id);

-- Strangers who want an account. They are apart from users, so that none holds an address.
CREATE TABLE sign_ups (
    id         uuid PRIMARY KEY,
    email      text NOT NULL UNIQUE,
    name       text NOT NULL DEFAULT '',
    reason     text NOT NULL DEFAULT '',
    verified   boolean NOT NULL DEFAULT false,
    -- Set once it is before the admins.
    waiting    boolean NOT NULL DEFAULT false,
    link_hash  bytea UNIQUE,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);

-- Identity providers whose JWTs are accepted.
CREATE TABLE issuers (
    id       uuid PRIMARY KEY,
    issuer   text NOT NULL UNIQUE,
    jwks_url text NOT NULL,
    audience text NOT NULL
);

-- API keys and OAuth apps. Both have an owner, scopes, a secret, a plan, raises
-- and requests, so an app is a key with a client_id.
CREATE TABLE keys (
    id             uuid PRIMARY KEY,
    user_id        uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name           text NOT NULL,
    search         text NOT NULL,
    hint           text NOT NULL,
    scopes         text[] NOT NULL,
    plan_id        uuid REFERENCES plans,
    cap_per_minute bigint NOT NULL DEFAULT 0,
    expires_at     timestamptz,
    revoked_at     timestamptz,
    -- Set for keys that their owner made, which count towards the day's allowance.
    self_made      boolean NOT NULL,
    created_at     timestamptz NOT NULL,
    suspended_at   timestamptz,
    watch          boolean NOT NULL DEFAULT false,
    external_id    text NOT NULL DEFAULT '',
    client_id      text,
    -- Set for an app whose tokens come from a trusted issuer.
    issuer         text NOT NULL DEFAULT '',
    description    text NOT NULL DEFAULT '',
    redirect_uris  text[] NOT NULL DEFAULT '{}',
    public         boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX keys_by_client ON keys (client_id, issuer) WHERE client_id IS NOT NULL AND revoked_at IS NULL;
CREATE INDEX keys_apps ON keys (id) WHERE client_id IS NOT NULL;
CREATE INDEX keys_by_user ON keys (user_id, id);
CREATE INDEX keys_by_expires_at ON keys (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX keys_by_plan ON keys (plan_id, id) WHERE plan_id IS NOT NULL;
CREATE INDEX keys_by_hint ON keys (hint);
-- For a list by a status that few keys have, or only old ones.
CREATE INDEX keys_revoked ON keys (id) WHERE revoked_at IS NOT NULL;
CREATE INDEX keys_suspended ON keys (id) WHERE suspended_at IS NOT NULL;
CREATE INDEX keys_expiring ON keys (id) WHERE expires_at IS NOT NULL AND revoked_at IS NULL;

CREATE TABLE key_secrets (
    hash          bytea PRIMARY KEY,
    key_id        uuid NOT NULL REFERENCES keys ON DELETE CASCADE,
    -- Null for the key's current secret.
    grace_ends_at timestamptz
);
CREATE INDEX key_secrets_by_key ON key_secrets (key_id);
CREATE UNIQUE INDEX key_secrets_one_in_grace ON key_secrets (key_id) WHERE grace_ends_at IS NOT NULL;

-- Kept after a rotation or a deletion, so that importing the same file again cannot bring an old secret back.
CREATE TABLE imported_secrets (
    hash   bytea PRIMARY KEY,
    key_id uuid NOT NULL
);

CREATE TABLE routes (
    id       uuid PRIMARY KEY,
    prefix   text NOT NULL,
    methods  text[] NOT NULL,
    upstream text NOT NULL,
    cost     bigint NOT NULL,
    scope    text NOT NULL,
    public   boolean NOT NULL
);

-- One consent, or one use of client credentials, with the family of tokens that stem from it.
CREATE TABLE oauth_grants (
    id           uuid PRIMARY KEY,
    app_id       uuid NOT NULL REFERENCES keys ON DELETE CASCADE,
    -- Null for an app that acts for itself.
    user_id      uuid REFERENCES users ON DELETE CASCADE,
    scopes       text[] NOT NULL,
    redirect_uri text NOT NULL,
    challenge    text NOT NULL,
    created_at   timestamptz NOT NULL,
    -- That of its longest-lived token.
    expires_at   timestamptz NOT NULL
);
CREATE INDEX oauth_grants_by_app ON oauth_grants (app_id, user_id);
CREATE INDEX oauth_grants_by_user ON oauth_grants (user_id);
CREATE INDEX oauth_grants_by_expires_at ON oauth_grants (expires_at);

CREATE TABLE oauth_tokens (
    hash       bytea PRIMARY KEY,
    grant_id   uuid NOT NULL REFERENCES oauth_grants ON DELETE CASCADE,
    kind       text NOT NULL CHECK (kind IN ('code', 'access', 'refresh')),
    scopes     text[] NOT NULL,
    expires_at timestamptz NOT NULL,
    -- A code or a refresh token is kept after its use, so that a second use is noticed.
    used_at    timestamptz
);
CREATE INDEX oauth_tokens_by_grant ON oauth_tokens (grant_id);
CREATE INDEX oauth_tokens_by_expires_at ON oauth_tokens (expires_at);

CREATE TABLE quota_requests (
    id                uuid PRIMARY KEY,
    key_id            uuid NOT NULL REFERENCES keys ON DELETE CASCADE,
    version           bigint NOT NULL,
    status            text NOT NULL CHECK (status IN ('pending', 'needs_info', 'approved', 'rejected', 'withdrawn')),
    purpose           text NOT NULL,
    search            text NOT NULL,
    need              jsonb NOT NULL,
    schedule          jsonb NOT NULL,
    renews            uuid,
    held_because      text NOT NULL DEFAULT '',
    filed_by_bare_key boolean NOT NULL,
    current_limits    jsonb NOT NULL,
    proposed_limits   jsonb NOT NULL,
    approved_limits   jsonb,
    note              text NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL
);
CREATE UNIQUE INDEX quota_requests_one_open ON quota_requests (key_id) WHERE status IN ('pending', 'needs_info');
CREATE INDEX quota_requests_by_key ON quota_requests (key_id, id);
CREATE INDEX quota_requests_by_status ON quota_requests (status, id);

CREATE TABLE request_steps (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    request_id uuid NOT NULL REFERENCES quota_requests ON DELETE CASCADE,
    kind       text NOT NULL,
    at         timestamptz NOT NULL,
    -- Null where no user took the step. It outlives its user.
    actor_id   uuid,
    -- Whoever holds a bare key need not be its owner.
    bare_key   boolean NOT NULL,
    text       text NOT NULL,
    limits     jsonb,
    schedule   jsonb
);
CREATE INDEX request_steps_by_request ON request_steps (request_id, id);
CREATE INDEX request_steps_by_actor ON request_steps (actor_id);

CREATE TABLE raises (
    id         uuid PRIMARY KEY,
    key_id     uuid NOT NULL REFERENCES keys ON DELETE CASCADE,
    request_id uuid REFERENCES quota_requests ON DELETE CASCADE,
    limits     jsonb NOT NULL,
    note       text NOT NULL,
    starts_at  timestamptz,
    expires_at timestamptz,
    daily      jsonb,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    -- When its use was last looked at, and whether it had gone unused.
    checked_at timestamptz,
    unused     boolean NOT NULL DEFAULT false
);
CREATE INDEX raises_by_key ON raises (key_id);
CREATE INDEX raises_by_request ON raises (request_id);
CREATE INDEX raises_by_expires_at ON raises (expires_at) WHERE revoked_at IS NULL;
CREATE INDEX raises_unused ON raises (id) WHERE unused AND revoked_at IS NULL;

CREATE TABLE notices (
    id         uuid PRIMARY KEY,
    event      text NOT NULL,
    at         timestamptz NOT NULL,
    title      text NOT NULL,
    text       text NOT NULL,
    path       text NOT NULL,
    user_id    uuid REFERENCES users ON DELETE CASCADE,
    key_id     uuid,
    request_id uuid,
    -- Whose words it may quote.
    actor_id   uuid REFERENCES users ON DELETE CASCADE,
    sign_up_id uuid REFERENCES sign_ups ON DELETE CASCADE,
    -- Keeps two nodes, or two sweeps, from telling the same news.
    once       text UNIQUE,
    -- Whether the user's home page shows it.
    listed     boolean NOT NULL
);
CREATE INDEX notices_by_user ON notices (user_id, id);
CREATE INDEX notices_by_key ON notices (key_id, at);
CREATE INDEX notices_by_at ON notices (at);
CREATE INDEX notices_by_actor ON notices (actor_id);
CREATE INDEX notices_by_sign_up ON notices (sign_up_id) WHERE sign_up_id IS NOT NULL;

CREATE TABLE webhooks (
    id         uuid PRIMARY KEY,
    url        text NOT NULL,
    format     text NOT NULL,
    -- Empty for all.
    events     text[] NOT NULL,
    secret     text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE deliveries (
    id         uuid PRIMARY KEY,
    webhook_id uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    notice_id  uuid NOT NULL REFERENCES notices ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    status     text NOT NULL DEFAULT 'pending',
    attempts   bigint NOT NULL DEFAULT 0,
    answer     text NOT NULL DEFAULT '',
    next_at    timestamptz
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_notice ON deliveries (notice_id);

CREATE TABLE audit_events (
    id          uuid PRIMARY KEY,
    at          timestamptz NOT NULL,
    actor_id    uuid,
    via_key_id  uuid,
    action      text NOT NULL,
    object_id   uuid,
    object_name text NOT NULL,
    search      text NOT NULL,
    remark      text NOT NULL,
    before      jsonb NOT NULL,
    after       jsonb NOT NULL,
    -- Whose personal data the event holds. Like actor_id, it outlives its user.
    owner_id    uuid
);
CREATE INDEX audit_events_by_owner ON audit_events (owner_id);
CREATE INDEX audit_events_by_actor ON audit_events (actor_id, at, id);
CREATE INDEX audit_events_by_object ON audit_events (object_id, at, id);
CREATE INDEX audit_events_by_action ON audit_events (action, at, id);
CREATE INDEX audit_events_by_topic ON audit_events (split_part(action, '.', 1), at, id);
CREATE INDEX audit_events_by_at ON audit_events (at, id);

-- Unlike strpos, LIKE can use the indexes below.
CREATE FUNCTION has_text(search text, part text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT search LIKE '%' || replace(replace(replace(part, '!', '!!'), '%', '!%'), '_', '!_') || '%' ESCAPE '!'
$$;

-- pg_trgm comes with PostgreSQL, and a database's owner may install it. Where it is not to be
-- had, a search gives the same answer by reading its whole table.
-- +goose StatementBegin
DO $$
DECLARE
    searched text;
BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    FOREACH searched IN ARRAY '{users,keys,quota_requests,audit_events}'::text[] LOOP
        -- Each search reads the whole list of pending entries, so that is kept short.
        EXECUTE format('CREATE INDEX %I ON %I USING gin (search gin_trgm_ops) WITH (gin_pending_list_limit = 256)', searched || '_by_search', searched);
    END LOOP;
EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_file OR undefined_object THEN
    RAISE WARNING 'searches will not be indexed: %', SQLERRM;
END $$;
-- +goose StatementEnd

-- Numbers come from this row and not from a sequence. Its lock is held until
-- commit, so changes become visible in order and without gaps, and a reader that
-- asks for "after n" cannot skip a transaction that commits late.
CREATE TABLE change_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seq      bigint NOT NULL
);
INSERT INTO change_head (seq) VALUES (0);

CREATE TABLE changes (
    seq        bigint PRIMARY KEY,
    everything boolean NOT NULL,
    hashes     bytea[] NOT NULL,
    at         timestamptz NOT NULL
);

CREATE TABLE nodes (
    id           uuid PRIMARY KEY,
    name         text NOT NULL,
    shared       boolean NOT NULL,
    failing_open boolean NOT NULL,
    version      text NOT NULL,
    started_at   timestamptz NOT NULL,
    seen_at      timestamptz NOT NULL
);

-- The memory store's state, for a node without Redis.
CREATE TABLE counters (
    caller     text PRIMARY KEY,
    state      bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

-- A caller is a key or an app, and a subject one of an app's users, or all zeros.
-- These tables are partitioned by time, so that old usage goes with a DROP TABLE.
CREATE TABLE usage_minutes (
    caller   uuid NOT NULL,
    minute   timestamptz NOT NULL,
    subject  uuid NOT NULL,
    allowed  bigint NOT NULL,
    refused  bigint NOT NULL,
    -- Let through only because of watch mode.
    watched  bigint NOT NULL,
    -- What the calls that got through have cost, which is what a limit meets.
    spent    bigint NOT NULL,
    -- How full, in percent, the limit nearest its ceiling got, and that limit's period.
    fullness bigint NOT NULL,
    period   bigint NOT NULL,
    PRIMARY KEY (caller, subject, minute)
) PARTITION BY RANGE (minute);
CREATE INDEX usage_minutes_by_minute ON usage_minutes (minute);

CREATE TABLE usage_refusals (
    caller  uuid NOT NULL,
    minute  timestamptz NOT NULL,
    subject uuid NOT NULL,
    period  bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    PRIMARY KEY (caller, minute, subject, period)
) PARTITION BY RANGE (minute);
CREATE INDEX usage_refusals_by_minute ON usage_refusals (minute);

CREATE TABLE usage_hours (
    caller  uuid NOT NULL,
    hour    timestamptz NOT NULL,
    subject uuid NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    spent   bigint NOT NULL,
    -- The most that was spent in one of its minutes.
    peak    bigint NOT NULL,
    PRIMARY KEY (caller, hour, subject)
) PARTITION BY RANGE (hour);
CREATE INDEX usage_hours_by_hour ON usage_hours (hour, caller, subject);

-- An app's users together, so that its chart costs the same however many it has.
-- The peak is the most that one of them spent in a minute.
CREATE TABLE usage_app_minutes (
    caller  uuid NOT NULL,
    minute  timestamptz NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak    bigint NOT NULL,
    PRIMARY KEY (caller, minute)
) PARTITION BY RANGE (minute);

CREATE TABLE usage_app_hours (
    caller  uuid NOT NULL,
    hour    timestamptz NOT NULL,
    allowed bigint NOT NULL,
    refused bigint NOT NULL,
    watched bigint NOT NULL,
    peak    bigint NOT NULL,
    PRIMARY KEY (caller, hour)
) PARTITION BY RANGE (hour);

-- The hours in which a caller's limit had no room left, so that a week is 168 rows to read.
-- It is kept as long as the minutes that it sums up.
CREATE TABLE usage_ceilings (
    caller       uuid NOT NULL,
    hour         timestamptz NOT NULL,
    period       bigint NOT NULL,
    refused      bigint NOT NULL,
    watched      bigint NOT NULL,
    -- A bit for each minute of the hour in which the limit was full.
    full_minutes bigint NOT NULL,
    PRIMARY KEY (caller, hour, period)
) PARTITION BY RANGE (hour);
CREATE INDEX usage_ceilings_watched ON usage_ceilings (hour) WHERE watched > 0;

-- What all callers together have spent.
CREATE TABLE usage_totals (
    minute timestamptz PRIMARY KEY,
    spent  bigint NOT NULL
);

CREATE TABLE usage_partitions (
    name    text PRIMARY KEY,
    hourly  boolean NOT NULL,
    ends_at timestamptz NOT NULL,
    -- The row stays, to tell how far back a longer setting cannot reach.
    dropped boolean NOT NULL DEFAULT false
);

-- ATTACH, unlike CREATE TABLE ... PARTITION OF, blocks no reader or writer.
-- +goose StatementBegin
CREATE FUNCTION add_usage_partitions(moment timestamptz) RETURNS void LANGUAGE plpgsql SET timezone = 'UTC' AS $$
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
-- +goose StatementEnd

-- While a drop waits, as for a backup, all use of its table waits behind it. So it leaves the work for next time.
-- +goose StatementBegin
CREATE FUNCTION drop_usage_before(minutes_before timestamptz, hours_before timestamptz) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$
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
-- +goose StatementEnd

-- The last batch of each writer.
CREATE TABLE usage_batches (
    writer uuid PRIMARY KEY,
    number bigint NOT NULL,
    at     timestamptz NOT NULL
);

-- Apart from keys, so that recording usage never waits for a key's row lock.
CREATE TABLE last_uses (
    caller uuid PRIMARY KEY,
    at     timestamptz NOT NULL
);

-- For filters and counts. It mirrors model.Key.At. It tests for a status rather than naming
-- one, since the planner can then reduce it to conditions that it has statistics and indexes for.
CREATE FUNCTION key_is(status text, revoked_at timestamptz, expires_at timestamptz, suspended boolean, at timestamptz)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE status
        WHEN 'revoked' THEN revoked_at IS NOT NULL
        WHEN 'expired' THEN revoked_at IS NULL AND expires_at <= at
        ELSE revoked_at IS NULL AND (expires_at IS NULL OR expires_at > at) AND suspended = (status = 'suspended')
    END
$$;

-- A key follows its own plan, else its owner's, else the default. An app skips the owner's.
CREATE VIEW owned_keys AS
SELECT k.id, k.user_id, k.name, k.search, k.hint, k.scopes, k.cap_per_minute, k.expires_at, k.revoked_at, k.created_at,
       k.suspended_at, k.client_id, k.issuer, k.description, k.redirect_uris, k.public, k.watch, k.external_id,
       k.plan_id AS own_plan_id, u.plan_id AS owner_plan_id, u.external_id AS owner_external_id,
       u.name AS owner_name, u.email AS owner_email, u.search AS owner_search, u.role AS owner_role,
       u.suspended_at AS owner_suspended_at, u.cap_per_minute AS owner_cap_per_minute,
       (CASE WHEN k.client_id IS NULL THEN coalesce(k.plan_id, u.plan_id, (SELECT key_plan_id FROM settings))
             ELSE coalesce(k.plan_id, (SELECT app_plan_id FROM settings)) END)::uuid AS plan_id,
       (CASE WHEN k.plan_id IS NOT NULL THEN 'key'
             WHEN u.plan_id IS NOT NULL AND k.client_id IS NULL THEN 'user' ELSE 'default' END)::text AS plan_source
FROM keys k JOIN users u ON u.id = k.user_id;

CREATE VIEW key_details AS
SELECT k.*, p.name AS plan, p.limits AS plan_limits, p.watch AS plan_watch,
       (SELECT jsonb_agg(r ORDER BY r.id) FROM raises r WHERE r.key_id = k.id AND r.revoked_at IS NULL)::jsonb AS raises,
       old.grace_ends_at, used.at AS last_used_at
FROM owned_keys k
JOIN plans p ON p.id = k.plan_id
LEFT JOIN key_secrets old ON old.key_id = k.id AND old.grace_ends_at IS NOT NULL
LEFT JOIN last_uses used ON used.caller = k.id;

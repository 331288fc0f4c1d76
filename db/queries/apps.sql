-- name: ListAppsByClientID :many
SELECT * FROM key_details WHERE client_id = sqlc.arg(client_id)::text AND revoked_at IS NULL;

-- name: IsAppSecret :one
SELECT EXISTS (
    SELECT FROM key_secrets WHERE hash = $1 AND key_id = $2 AND (grace_ends_at IS NULL OR grace_ends_at > sqlc.arg(now)::timestamptz)
);

-- name: CountAppUsers :one
SELECT count(DISTINCT g.user_id) FROM oauth_grants g JOIN users u ON u.id = g.user_id
WHERE g.app_id = $1 AND g.expires_at > sqlc.arg(now)::timestamptz AND u.suspended_at IS NULL;

-- name: CountRecentSubjects :one
SELECT count(DISTINCT subject) FROM usage_hours
WHERE caller = ANY(sqlc.arg(callers)::uuid[]) AND hour > sqlc.arg(now)::timestamptz - interval '7 days';

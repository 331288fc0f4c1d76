-- name: ListRoutes :many
SELECT * FROM routes ORDER BY prefix COLLATE "C", methods;

-- name: UpsertRoute :exec
INSERT INTO routes (id, prefix, methods, upstream, cost, scope, public) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (id) DO UPDATE
SET prefix = excluded.prefix, methods = excluded.methods, upstream = excluded.upstream, cost = excluded.cost,
    scope = excluded.scope, public = excluded.public;

-- name: DeleteRoute :one
DELETE FROM routes WHERE id = $1 RETURNING *;

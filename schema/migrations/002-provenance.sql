-- What tells a run's files from the user's. Times are nanoseconds since the epoch.

-- `until` is the largest integer while the run has no `run.exit`.
CREATE TABLE writable(
  path TEXT, until INTEGER, since INTEGER, run TEXT,
  PRIMARY KEY(path, until, since, run)) STRICT, WITHOUT ROWID;
CREATE INDEX writable_open ON writable(until) WHERE until=9223372036854775807;

CREATE TABLE directories(
  path TEXT PRIMARY KEY, is_top INTEGER NOT NULL, seen INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Runs recorded in format 1. The kernel stamps files with a clock that lags by up to a tick, so
-- each interval begins 4 ms early. A damaged event is left for `wicket log --verify` to find.
WITH runs AS (
  SELECT run, workspace, iif(json_valid(detail), detail, '{}') AS detail,
    (strftime('%s', at) * 1000 + substr(at, 21, 3) - 4) * 1000000 AS since,
    coalesce((SELECT (strftime('%s', at) * 1000 + substr(at, 21, 3) + 1) * 1000000 FROM events
      WHERE run = began.run AND event = 'run.exit'), 9223372036854775807) AS until
  FROM events AS began WHERE event = 'run.start'),
-- The scope of a linked worktree ends in its main work tree or its bare repository.
scopes AS (
  SELECT *, substr(json_extract(detail, '$.scope'), instr(json_extract(detail, '$.scope'), '/'))
    AS main FROM runs)
INSERT OR IGNORE INTO writable
  SELECT workspace, until, since, run FROM runs
  UNION ALL SELECT granted_target, until, since, runs.run
    FROM runs, json_each(detail, '$.slots') JOIN requests ON requests.id = value
    WHERE granted_kind = 'write'
  UNION ALL SELECT json_extract(value, '$.target'), until, since, run
    FROM runs, json_each(detail, '$.flags')
    WHERE iif(type = 'object', json_extract(value, '$.kind'), '') = 'write'
  UNION ALL SELECT iif(main GLOB '*.git', main, main || '/.git'), until, since, run
    FROM scopes WHERE main <> workspace;

-- Format 1 does not say which workspaces were the tops of work trees, hence `seen` 0.
INSERT OR IGNORE INTO directories
  SELECT DISTINCT workspace, 1, 0 FROM events WHERE event = 'run.start';

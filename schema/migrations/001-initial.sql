-- Every start parses each CREATE statement again, so they are short and comments stay outside.
-- docs/audit.md describes the columns.

CREATE TABLE events(
  seq INTEGER PRIMARY KEY, at TEXT NOT NULL, event TEXT NOT NULL, workspace TEXT,
  request INTEGER, run TEXT, detail TEXT NOT NULL, hash TEXT NOT NULL) STRICT;
CREATE INDEX events_at ON events(at);
CREATE INDEX events_request ON events(request) WHERE request NOT NULL;
-- A run's record is its events, and each of these happens to it once.
CREATE UNIQUE INDEX events_run ON events(run, event)
  WHERE event='run.start' OR event='run.exit' OR event='key.kept' OR event='key.retired';

-- REPLACE deletes without firing a DELETE trigger, so the INSERT triggers refuse it.
CREATE TRIGGER events_insert BEFORE INSERT ON events
  WHEN NEW.seq <= (SELECT max(seq) FROM events)
  BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER events_update BEFORE UPDATE ON events
  BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER events_delete BEFORE DELETE ON events
  BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

-- The runs whose key is not retired, and the nonces that those keys have signed.
CREATE TABLE open_runs(run TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE nonces(
  run TEXT, nonce TEXT, request INTEGER NOT NULL, PRIMARY KEY(run, nonce)) STRICT, WITHOUT ROWID;

CREATE TABLE requests(
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  state TEXT NOT NULL DEFAULT 'pending',
  origin TEXT NOT NULL CHECK(origin IN('agent','person','refusal')),
  kind TEXT NOT NULL CHECK(kind IN('read','write','host','port','socket')),
  target TEXT NOT NULL, reason TEXT, workspace TEXT NOT NULL, scope TEXT NOT NULL, run TEXT,
  asked_at TEXT NOT NULL, earlier_denial INTEGER,
  granted_kind TEXT CHECK(granted_kind=kind OR granted_kind='read' AND kind='write'),
  granted_target TEXT,
  granted TEXT AS(iif(granted_kind ISNULL, NULL,
    json_object('kind', granted_kind, 'target', granted_target))),
  once INTEGER NOT NULL DEFAULT 0, everywhere INTEGER NOT NULL DEFAULT 0, expires_at TEXT,
  note TEXT, decided_by TEXT, decided_at TEXT, decided_seq INTEGER, signed BLOB,
  CONSTRAINT decision CHECK((decided_by NOTNULL) + (decided_at NOTNULL) + (decided_seq NOTNULL)
    = 3 * (state<>'pending')),
  CONSTRAINT terms CHECK(iif(state IN('pending','denied'),
    coalesce(granted_kind, granted_target, expires_at) ISNULL AND NOT once AND NOT everywhere,
    granted_kind || granted_target NOTNULL))) STRICT;
CREATE INDEX requests_state ON requests(state, everywhere, scope);

CREATE TRIGGER requests_insert BEFORE INSERT ON requests
  WHEN NEW.state<>'pending' OR NEW.id IN(SELECT id FROM requests)
  BEGIN SELECT RAISE(ABORT, 'a request starts new and pending'); END;
CREATE TRIGGER requests_asked BEFORE UPDATE OF id, origin, kind, target, reason, workspace, scope,
  run, asked_at, earlier_denial, signed ON requests
  BEGIN SELECT RAISE(ABORT, 'what was asked cannot change'); END;
CREATE TRIGGER requests_decided BEFORE UPDATE OF granted_kind, granted_target, once, everywhere,
  expires_at, decided_by, decided_at, decided_seq ON requests WHEN OLD.state<>'pending'
  BEGIN SELECT RAISE(ABORT, 'a decision cannot change'); END;
-- A request's id is its rowid, which an UPDATE can name without firing requests_asked.
CREATE TRIGGER requests_update BEFORE UPDATE ON requests WHEN NEW.id<>OLD.id OR NOT(
  OLD.state='pending' AND NEW.state IN('approved','denied') OR
  OLD.state='approved' AND (NEW.state='revoked' OR NEW.state='used' AND OLD.once OR
    NEW.state='expired' AND OLD.expires_at NOTNULL))
  BEGIN SELECT RAISE(ABORT, 'illegal change of state'); END;
CREATE TRIGGER requests_delete BEFORE DELETE ON requests
  BEGIN SELECT RAISE(ABORT, 'requests are kept'); END;

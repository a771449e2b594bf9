-- Format 1. The store runs this with its schema as the search path. docs/postgres.md describes it.

-- "C" compares bytes: it is the quickest, and no upgrade of a locale can corrupt the indexes.
CREATE TABLE IF NOT EXISTS nodes (
  id text COLLATE "C" PRIMARY KEY,
  version bigint NOT NULL DEFAULT -1,
  deleted boolean NOT NULL DEFAULT false,
  labels text[] NOT NULL DEFAULT '{}',
  properties jsonb NOT NULL DEFAULT '{}'
);

CREATE TABLE IF NOT EXISTS edges (
  from_id text COLLATE "C",
  type text COLLATE "C",
  to_id text COLLATE "C",
  id text COLLATE "C",
  version bigint NOT NULL,
  deleted boolean NOT NULL DEFAULT false,
  properties jsonb NOT NULL DEFAULT '{}',
  PRIMARY KEY (from_id, type, to_id, id)
);

-- It holds the whole key, so that finding an edge never walks a hub, whichever index is chosen.
CREATE INDEX IF NOT EXISTS edges_incoming ON edges (to_id, type, from_id, id);

CREATE TABLE IF NOT EXISTS graphsink_checkpoints (
  sink_name text COLLATE "C",
  sink_version integer,
  source_id text COLLATE "C",
  partition integer,
  position bigint NOT NULL,
  source_name text NOT NULL,
  mark bigint NOT NULL,
  PRIMARY KEY (sink_name, sink_version, source_id, partition)
);

-- One row. The witnesses are the keys of one node and one edge: if either is gone, elements were
-- deleted and the checkpoints are void.
CREATE TABLE IF NOT EXISTS graphsink_state (
  format integer PRIMARY KEY,
  witness_node text COLLATE "C",
  witness_edge text[] COLLATE "C"
);

-- What the console and alerts need in order to answer without reading all that is kept or suspended.

-- The suspended messages of one queue whose errors have one pattern. No alert has told of the fresh ones.
CREATE TABLE causes (
    id       text PRIMARY KEY,
    port     text NOT NULL,
    work     text NOT NULL,
    pattern  text NOT NULL,
    example  text NOT NULL,
    messages integer NOT NULL,
    fresh    integer NOT NULL,
    earliest integer NOT NULL,
    latest   integer NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX causes_commonest ON causes (messages DESC, id);
CREATE INDEX causes_fresh ON causes (messages DESC, id) WHERE fresh > 0;

-- The segments that have such messages.
CREATE TABLE suspensions (
    cause   text NOT NULL,
    segment integer NOT NULL,
    port    text NOT NULL,
    source  text NOT NULL,
    PRIMARY KEY (cause, segment)
) STRICT, WITHOUT ROWID;
CREATE INDEX suspensions_segment ON suspensions (segment);
CREATE INDEX suspensions_port ON suspensions (port, segment);
CREATE INDEX suspensions_source ON suspensions (source, segment);

-- A small segment has the hashes of its keys here, instead of a row in key_filters.
CREATE TABLE key_hashes (
    segment integer PRIMARY KEY REFERENCES segments ON DELETE CASCADE,
    hashes  bytea NOT NULL
) STRICT;

-- One filter for the small segments from oldest to newest, so that a search need not look at each.
CREATE TABLE key_groups (
    newest integer PRIMARY KEY,
    oldest integer NOT NULL,
    filter bytea NOT NULL
) STRICT;

CREATE TABLE actions (
    id      integer PRIMARY KEY AUTOINCREMENT,
    at      integer NOT NULL,
    who     text NOT NULL,
    what    text NOT NULL,
    port    text NOT NULL,
    message text NOT NULL,
    detail  text NOT NULL
) STRICT;

-- What was last made known of each thing that hosts watch, so that only one of them tells of a change.
CREATE TABLE alerts (
    subject text PRIMARY KEY,
    state   text NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX segments_port ON segments (port, id);
CREATE INDEX tasks_pending ON tasks (segment, port, source) WHERE open AND state <> 'suspended';
CREATE INDEX tasks_closed ON tasks (port, segment) WHERE NOT open;
CREATE INDEX tasks_ended ON tasks (state, segment, port, source) WHERE state IN ('terminated', 'discarded', 'replaced', 'diverted');

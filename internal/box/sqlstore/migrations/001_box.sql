-- Times are Unix milliseconds. docs/architecture.md explains the layout.
--
-- Each store translates these words for itself: integer, text, boolean, bytea; id integer PRIMARY KEY, with or without
-- AUTOINCREMENT; and STRICT, with or without WITHOUT ROWID. A table comes after those that it refers to.

CREATE TABLE box (
    tag              text NOT NULL,
    reload_requested integer NOT NULL DEFAULT 0,
    moved            text NOT NULL DEFAULT ''
) STRICT;
INSERT INTO box (tag) VALUES ('{tag}');

-- A host's lease. These times are the database's own.
CREATE TABLE hosts (
    id       text PRIMARY KEY,
    name     text NOT NULL,
    version  text NOT NULL,
    appeared integer NOT NULL, -- when its version did
    state    text NOT NULL,
    started  integer NOT NULL,
    renewed  integer NOT NULL,
    expires  integer NOT NULL,
    reloaded integer NOT NULL,
    refusal  text NOT NULL DEFAULT '',
    report   text NOT NULL DEFAULT '{}'
) STRICT;

-- Work that one host does at a time.
CREATE TABLE duties (
    name text PRIMARY KEY,
    host text NOT NULL REFERENCES hosts ON DELETE CASCADE
) STRICT;

-- One poll. AUTOINCREMENT, because a message id must never come round again.
CREATE TABLE segments (
    id            integer PRIMARY KEY AUTOINCREMENT,
    port          text NOT NULL,
    size          integer NOT NULL,
    whole         boolean NOT NULL,
    wants_outcome boolean NOT NULL,
    reoffer_after integer NOT NULL,
    reoffered     bytea NOT NULL,
    source_table  text NOT NULL,
    connection    text NOT NULL,
    location      text NOT NULL,
    claim         text NOT NULL,
    received      integer NOT NULL,
    staged        boolean NOT NULL,
    sent          boolean NOT NULL,
    finished      integer
) STRICT;
CREATE INDEX segments_finished ON segments (finished);
CREATE INDEX segments_staged ON segments (id) WHERE staged;
CREATE INDEX segments_claim ON segments (claim) WHERE claim <> '';

-- A segment's bytes, in pieces of at most 1 MB. Part 0 is the batch; later parts are stored apart from it.
CREATE TABLE chunks (
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    part    integer NOT NULL,
    n       integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (segment, part, n)
) STRICT;

CREATE TABLE edits (
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    part    integer NOT NULL,
    ordinal integer NOT NULL,
    PRIMARY KEY (segment, part)
) STRICT, WITHOUT ROWID;

CREATE TABLE key_filters (
    segment integer PRIMARY KEY REFERENCES segments ON DELETE CASCADE,
    filter  bytea NOT NULL
) STRICT;

-- The entries of one segment that stand alike in one queue.
CREATE TABLE tasks (
    id       integer PRIMARY KEY,
    segment  integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    source   text NOT NULL,
    port     text NOT NULL,
    work     text NOT NULL,
    copy     integer NOT NULL,
    state    text NOT NULL,
    open     boolean NOT NULL,
    due      integer NOT NULL,
    backup   boolean NOT NULL,
    detail   text NOT NULL,
    entries  bytea NOT NULL,
    size     integer NOT NULL,
    position integer NOT NULL
) STRICT;
CREATE INDEX tasks_segment ON tasks (segment, port);
-- These cover unfinished work only, so history does not slow the host down.
CREATE INDEX tasks_ready ON tasks (port, work, position, due, backup) WHERE state = 'ready';
CREATE INDEX tasks_backlog ON tasks (source, port, due, size) WHERE state = 'ready';
CREATE INDEX tasks_awaiting ON tasks (source, due) WHERE state = 'awaiting';
CREATE INDEX tasks_open ON tasks (port, position) WHERE open;

CREATE TABLE events (
    id      integer PRIMARY KEY,
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    at      integer NOT NULL,
    port    text NOT NULL,
    what    text NOT NULL,
    entries bytea NOT NULL,
    detail  text NOT NULL,
    details bytea
) STRICT;
CREATE INDEX events_segment ON events (segment);

-- Work outside the box that is in doubt, or whose receipt or temporary files have yet to be removed.
CREATE TABLE attempts (
    id       text PRIMARY KEY,
    port     text NOT NULL,
    work     text NOT NULL,
    backup   boolean NOT NULL,
    in_doubt boolean NOT NULL,
    segment  integer NOT NULL,
    jobs     text NOT NULL,
    note     bytea,
    started  integer NOT NULL,
    host     text NOT NULL -- the lease that it was made under or, once that has ended, taken over by
) STRICT;

-- From a key's first failure until its success is written back: the latest message read for it.
CREATE TABLE failed_keys (
    source_table text NOT NULL,
    key          text NOT NULL,
    connection   text NOT NULL,
    location     text NOT NULL,
    segment      integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry        integer NOT NULL,
    PRIMARY KEY (source_table, key, connection)
) STRICT, WITHOUT ROWID;
CREATE INDEX failed_keys_segment ON failed_keys (segment, entry);

-- Totals since the box was made; retention leaves them alone.
CREATE TABLE counts (
    port       text NOT NULL,
    delivery   boolean NOT NULL,
    received   integer NOT NULL,
    delivered  integer NOT NULL,
    pending    integer NOT NULL,
    suspended  integer NOT NULL,
    terminated integer NOT NULL,
    replaced   integer NOT NULL,
    discarded  integer NOT NULL,
    PRIMARY KEY (port, delivery)
) STRICT, WITHOUT ROWID;

CREATE TABLE ports (
    name       text PRIMARY KEY,
    stopped    boolean NOT NULL DEFAULT false,
    state      text NOT NULL DEFAULT '',
    since      integer NOT NULL,
    last_error text NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

-- Large documents, in compressed pieces of 1 MB. A blob lives as long as a segment uses it.
CREATE TABLE blobs (
    id      integer PRIMARY KEY AUTOINCREMENT,
    touched integer NOT NULL
) STRICT;

CREATE TABLE blob_chunks (
    blob integer NOT NULL REFERENCES blobs,
    n    integer NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (blob, n)
) STRICT;

CREATE TABLE blob_uses (
    blob    integer NOT NULL REFERENCES blobs,
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    PRIMARY KEY (blob, segment)
) STRICT, WITHOUT ROWID;
CREATE INDEX blob_uses_segment ON blob_uses (segment);

-- What a port recognises a repeat by: the hash of a file, or a request's idempotency key.
CREATE TABLE fingerprints (
    port        text NOT NULL,
    fingerprint text NOT NULL,
    segment     integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry       integer NOT NULL,
    PRIMARY KEY (port, fingerprint, segment, entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX fingerprints_segment ON fingerprints (segment);

-- Each version of an orchestration's steps that an instance was saved with.
CREATE TABLE plans (
    digest        text PRIMARY KEY,
    orchestration text NOT NULL,
    steps         text NOT NULL
) STRICT;

-- An instance between its first save and its end. Here and below, segment, entry and port name it.
CREATE TABLE instances (
    segment     integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry       integer NOT NULL,
    port        text NOT NULL,
    version     integer NOT NULL,
    due         integer NOT NULL, -- 0 if only an arrival, a send or an operator can wake it
    halted      boolean NOT NULL,
    resumed     boolean NOT NULL,
    edit        integer NOT NULL,
    key         text NOT NULL,
    plan        text NOT NULL,
    whereabouts text NOT NULL,
    memory      bytea,
    PRIMARY KEY (segment, entry, port)
) STRICT;
CREATE INDEX instances_due ON instances (port, due) WHERE due > 0;

-- The large parts of an instance's memory, which would be costly to write with each save.
CREATE TABLE instance_parts (
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry   integer NOT NULL,
    port    text NOT NULL,
    name    integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (segment, entry, port, name)
) STRICT;

-- A correlation key that an instance waits on or, until its end, has waited on.
CREATE TABLE waits (
    segment integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry   integer NOT NULL,
    port    text NOT NULL,
    key     text NOT NULL,
    texts   text NOT NULL,
    waiting boolean NOT NULL,
    PRIMARY KEY (segment, entry, port, key, texts)
) STRICT, WITHOUT ROWID;
CREATE INDEX waits_key ON waits (port, key, waiting, segment, entry);
CREATE INDEX waits_waiting ON waits (segment, entry, port, waiting) WHERE waiting;

-- A message that no instance has consumed yet, under each key that it would meet. The taker has it set aside.
CREATE TABLE arrivals (
    segment     integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry       integer NOT NULL,
    port        text NOT NULL,
    key         text NOT NULL,
    texts       text NOT NULL,
    entries     bytea NOT NULL,
    edit        integer NOT NULL,
    expires     integer NOT NULL,
    taker       integer NOT NULL,
    taker_entry integer NOT NULL,
    PRIMARY KEY (segment, entry, port, key, texts)
) STRICT, WITHOUT ROWID;
CREATE INDEX arrivals_key ON arrivals (port, key, segment, entry) WHERE taker = 0;
CREATE INDEX arrivals_expiry ON arrivals (port, expires) WHERE taker = 0;
CREATE INDEX arrivals_taker ON arrivals (taker, taker_entry, port) WHERE taker <> 0;

-- A message that an instance sent, until it has succeeded and the instance no longer waits for it.
CREATE TABLE sends (
    segment      integer NOT NULL REFERENCES segments ON DELETE CASCADE,
    entry        integer NOT NULL,
    port         text NOT NULL,
    sent         integer NOT NULL,
    sent_entry   integer NOT NULL,
    ticket       integer NOT NULL,
    wants_reply  boolean NOT NULL,
    reply        integer NOT NULL,
    outcome      integer NOT NULL,
    open         boolean NOT NULL,
    error        text NOT NULL,
    PRIMARY KEY (sent, sent_entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX sends_instance ON sends (segment, entry, port, ticket);
CREATE INDEX sends_reply ON sends (reply) WHERE reply <> 0;

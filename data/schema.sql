-- The profkit store, format version 2. The views at the end are the interface for queries, and
-- docs/store.md describes them. lib/model/records.h has the meaning of the tables' columns and codes.
-- Addresses and hashes are 64-bit patterns, so those with the top bit set are negative: print them
-- with printf('%x', address). Empty text is NULL.

PRAGMA application_id = 1886546804; -- "prkt"
PRAGMA user_version = 2;

-- Shared by all runs.
CREATE TABLE metric (id INTEGER PRIMARY KEY, name TEXT, unit TEXT, alias TEXT, counted_by TEXT);
CREATE TABLE source_file (id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE function (
    id INTEGER PRIMARY KEY, module TEXT, symbol TEXT, scope TEXT, instance INTEGER, name TEXT,
    file INTEGER REFERENCES source_file, line INTEGER -- in the first build that has them
);
CREATE INDEX function_key ON function (symbol, module, scope, instance);
CREATE TABLE module (
    id INTEGER PRIMARY KEY, low INTEGER, high INTEGER, mtime INTEGER, inode INTEGER, path TEXT,
    build_id TEXT, base_symbol TEXT, addressing INTEGER, kind INTEGER, word_size INTEGER,
    big_endian INTEGER, binary_id TEXT, name TEXT, file TEXT, machine TEXT, rejected TEXT,
    bias INTEGER, flags INTEGER
);
CREATE INDEX module_key ON module (build_id, binary_id, path, low);

-- A dictionary has the frames, locations, stacks, contexts and arcs that the runs of one import and
-- one build share. Those of each kind have consecutive ids, and a parent has a lower id.
CREATE TABLE dictionary (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_count INTEGER, -- that it was written for
    first_frame INTEGER, frame_count INTEGER, first_location INTEGER, location_count INTEGER,
    first_stack INTEGER, stack_count INTEGER, first_context INTEGER, context_count INTEGER,
    arc_count INTEGER,
    arcs BLOB -- see lib/store/value_codec.h
);
CREATE TABLE dictionary_function (
    dictionary INTEGER REFERENCES dictionary, function INTEGER REFERENCES function,
    module INTEGER REFERENCES module, -- one that contains it; NULL if it is only inlined
    linkage INTEGER, file INTEGER REFERENCES source_file, line INTEGER, address INTEGER,
    declaration_line INTEGER, PRIMARY KEY (dictionary, function)
) WITHOUT ROWID;
CREATE TABLE module_diagnostic (
    dictionary INTEGER REFERENCES dictionary, position INTEGER, module INTEGER REFERENCES module,
    severity INTEGER, text TEXT, PRIMARY KEY (dictionary, position)
) WITHOUT ROWID;
CREATE TABLE frame (
    id INTEGER PRIMARY KEY, function INTEGER REFERENCES function,
    file INTEGER REFERENCES source_file, line INTEGER, inlined_into INTEGER REFERENCES frame
);
CREATE TABLE location (
    id INTEGER PRIMARY KEY, address INTEGER, module INTEGER REFERENCES module, span INTEGER,
    kind INTEGER, presymbolized_frame INTEGER REFERENCES frame, frame INTEGER REFERENCES frame,
    function INTEGER REFERENCES function, link_address INTEGER, line_start INTEGER
);
CREATE TABLE stack (
    id INTEGER PRIMARY KEY, parent INTEGER REFERENCES stack, location INTEGER REFERENCES location
);
CREATE TABLE split (
    bin_stack INTEGER REFERENCES stack, position INTEGER, part_stack INTEGER REFERENCES stack,
    share REAL, PRIMARY KEY (bin_stack, position)
) WITHOUT ROWID;
CREATE TABLE context (
    id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER, cpu INTEGER, process TEXT, thread TEXT,
    labels TEXT, drop_frames TEXT, keep_frames TEXT
);

-- Runs. An id is never reused.
CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT, dictionary INTEGER REFERENCES dictionary, path TEXT,
    real_path TEXT, format TEXT, writer TEXT, content_hash INTEGER, device INTEGER, inode INTEGER,
    mtime_ns INTEGER, start_ns INTEGER, duration_ns INTEGER, period_ns INTEGER,
    from_ns INTEGER, to_ns INTEGER, -- the time range that was imported; NULL for no bound
    default_metric INTEGER REFERENCES metric, inclusive_method INTEGER, flags INTEGER,
    symbol_score INTEGER -- increases with the symbols and lines of its modules
);
CREATE INDEX run_mtime ON run (mtime_ns);
CREATE INDEX run_dictionary ON run (dictionary);
CREATE TABLE label (id INTEGER PRIMARY KEY, run INTEGER REFERENCES run, key TEXT, value TEXT);
CREATE INDEX label_run ON label (run);
CREATE INDEX label_value ON label (key, value, run);
CREATE TABLE fact ( -- the capture's own metadata
    run INTEGER REFERENCES run, position INTEGER, key TEXT, value TEXT, PRIMARY KEY (run, position)
) WITHOUT ROWID;
CREATE INDEX fact_incomplete ON fact (run) WHERE key = 'incomplete file';
CREATE TABLE diagnostic (
    run INTEGER REFERENCES run, position INTEGER, severity INTEGER, text TEXT,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;
CREATE TABLE run_module (
    run INTEGER REFERENCES run, position INTEGER, module INTEGER REFERENCES module,
    address INTEGER, -- of one of its locations; NULL if it has none
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- Values. Those of `metric` are `factor` times those of `source`, under which they are stored.
-- A negative `run` is the sum of the runs of dictionary -`run`: see lib/store/run_sum.h.
CREATE TABLE run_metric (
    run INTEGER REFERENCES run, metric INTEGER REFERENCES metric, source INTEGER REFERENCES metric,
    factor INTEGER, total INTEGER, magnitude NUMERIC, is_estimate INTEGER,
    sample_count INTEGER, arc_count INTEGER, function_count INTEGER, -- to detect deleted rows
    PRIMARY KEY (run, metric)
) WITHOUT ROWID;
-- `data` is a JSON object with a member "STACK[/UNPRUNED_STACK][ TIME_NS]": VALUE for each sample.
-- Stacks are relative to the dictionary's first_stack.
CREATE TABLE run_sample (
    id INTEGER PRIMARY KEY, run INTEGER REFERENCES run, metric INTEGER REFERENCES metric,
    context INTEGER REFERENCES context, data TEXT
);
CREATE INDEX run_sample_run ON run_sample (run, metric);
CREATE TABLE run_arc ( -- a NULL metric is the call count
    id INTEGER PRIMARY KEY, run INTEGER REFERENCES run, metric INTEGER REFERENCES metric, data BLOB
);
CREATE INDEX run_arc_run ON run_arc (run, metric);

-- Each run's analysis. The primary key also finds one function's cost in each run.
CREATE TABLE function_cost (
    run INTEGER REFERENCES run, metric INTEGER REFERENCES metric,
    function INTEGER REFERENCES function, self NUMERIC, total NUMERIC,
    PRIMARY KEY (run, metric, function)
) WITHOUT ROWID;
-- For a run's default metric and its sample count. `data` is a JSON object with a member
-- "CALLER/CALLEE[ CALLS]": TOTAL for each pair of functions. An unknown CALLER is -1.
CREATE TABLE call_cost (
    id INTEGER PRIMARY KEY, run INTEGER REFERENCES run, metric INTEGER REFERENCES metric, data TEXT
);
CREATE INDEX call_cost_run ON call_cost (run, metric);
CREATE VIEW call_cost_member AS
SELECT c.run, c.metric, CAST(e.key AS INTEGER) AS caller,
       CAST(substr(e.key, instr(e.key, '/') + 1) AS INTEGER) AS callee,
       CAST(substr(e.key, nullif(instr(e.key, ' '), 0)) AS INTEGER) AS calls, e.atom AS total
FROM call_cost c CROSS JOIN json_each(c.data) e;

-- Time series.
CREATE TABLE counter (
    id INTEGER PRIMARY KEY, run INTEGER REFERENCES run, name TEXT, unit TEXT, kind INTEGER,
    cpu INTEGER, tid INTEGER, start_ns INTEGER, is_estimate INTEGER
);
CREATE INDEX counter_run ON counter (run);
CREATE TABLE counter_point (
    counter INTEGER REFERENCES counter, position INTEGER, time_ns INTEGER, value REAL,
    PRIMARY KEY (counter, position)
) WITHOUT ROWID;
CREATE TABLE marker (
    run INTEGER REFERENCES run, position INTEGER, tid INTEGER, time_ns INTEGER, duration_ns INTEGER,
    channel TEXT, text TEXT, PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- Source text and instructions, from `import --embed`. lib/model/embedded_item.h has the columns,
-- and lib/load/embedded_codec.h the encodings. `data` is a zlib stream of `size` bytes.
CREATE TABLE embedded_content (hash INTEGER PRIMARY KEY, size INTEGER, data BLOB);
CREATE TABLE embedded_item (
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash INTEGER UNIQUE, -- of the other columns
    kind INTEGER, build TEXT, name TEXT, found_path TEXT, file_hash INTEGER, state INTEGER,
    line_count INTEGER, first_line INTEGER, content INTEGER REFERENCES embedded_content
);
CREATE TABLE run_embedded_item (
    run INTEGER REFERENCES run, item INTEGER REFERENCES embedded_item, PRIMARY KEY (run, item)
) WITHOUT ROWID;

-- Every view of values joins `run`, so that a run that was deleted there counts for nothing.
CREATE VIEW functions AS
SELECT f.id, f.name AS function, f.module, coalesce(s.path, f.scope) AS file,
       nullif(f.line, 0) AS line, f.symbol
FROM function f LEFT JOIN source_file s ON s.id = f.file;

-- The first run's default metric; its sample count, if only that is common to the runs.
CREATE VIEW metrics AS
WITH defaults AS (
    SELECT m.id, m.counted_by, min(r.id) AS first_run
    FROM run r JOIN metric m ON m.id = r.default_metric GROUP BY m.id
), first_default AS (SELECT * FROM defaults ORDER BY first_run LIMIT 1)
SELECT m.name AS metric, m.unit, sum(v.magnitude) AS total,
       m.id IS coalesce(
           (SELECT c.id FROM first_default f JOIN metric c ON c.name = f.counted_by
                 JOIN defaults d ON d.id != f.id AND d.counted_by = f.counted_by
            WHERE c.id IN (f.id, d.id)),
           (SELECT id FROM first_default)) AS is_default,
       max(v.is_estimate) AS totals_are_estimates
FROM run r JOIN run_metric v ON v.run = r.id JOIN metric m ON m.id = v.metric GROUP BY m.id;

CREATE VIEW run_costs AS
SELECT r.id AS run_id, m.name AS metric, f.name AS function, f.module, c.self * v.factor AS self,
       f.id AS function_id, c.total * v.factor AS total
FROM run r CROSS JOIN run_metric v ON v.run = r.id CROSS JOIN metric m ON m.id = v.metric
     JOIN function_cost c ON c.run = r.id AND c.metric = v.source
     JOIN function f ON f.id = c.function;

-- A run without callers adds its self cost to a total. Flag 2 is RUN_COUNTS_CALLS.
CREATE VIEW costs AS
SELECT m.name AS metric, f.function, f.module, f.file, f.line, c.self, c.total, c.calls,
       c.recursive_calls, 100.0 * c.self / s.total AS percent, m.unit, f.id AS function_id
FROM (SELECT metric, function, sum(self) AS self,
             CASE WHEN count(total) THEN sum(coalesce(total, self)) END AS total,
             sum(calls) AS calls, sum(recursive_calls) AS recursive_calls
      FROM (SELECT v.metric, c.function, c.self * v.factor AS self, c.total * v.factor AS total,
                   iif(r.flags & 2, 0, NULL) AS calls, iif(r.flags & 2, 0, NULL) AS recursive_calls
            FROM run r CROSS JOIN run_metric v ON v.run = r.id
                 CROSS JOIN function_cost c ON c.run = r.id AND c.metric = v.source
            UNION ALL
            SELECT v.metric, callee, 0, iif(inclusive_method, 0, NULL), calls, recursive_calls
            FROM (SELECT min(r.id) AS id, r.inclusive_method, callee,
                         sum(iif(caller = callee, 0, calls)) AS calls,
                         sum(iif(caller = callee, calls, 0)) AS recursive_calls
                  FROM (SELECT r.*, group_concat(v.metric) AS metrics
                        FROM run r CROSS JOIN run_metric v ON v.run = r.id
                        WHERE r.flags & 2 GROUP BY r.id) r
                       CROSS JOIN run_metric v ON v.run = r.id AND v.metric = r.default_metric
                       CROSS JOIN call_cost_member c ON c.run = r.id AND c.metric = v.source
                  GROUP BY callee, r.metrics, r.inclusive_method HAVING sum(calls)) r
                 CROSS JOIN run_metric v ON v.run = r.id)
      GROUP BY metric, function) c
     JOIN functions f ON f.id = c.function JOIN metric m ON m.id = c.metric
     JOIN metrics s ON s.metric = m.name
ORDER BY m.id, abs(c.self) DESC, c.calls DESC,
         CASE WHEN c.calls IS NULL THEN abs(c.total) END DESC, f.symbol, f.id;

CREATE VIEW flat AS
SELECT function, module, file, line, self, total, calls, recursive_calls, percent, unit, function_id
FROM costs WHERE metric = (SELECT metric FROM metrics WHERE is_default);

CREATE VIEW arcs AS
SELECT a.name AS caller, b.name AS callee, c.calls, c.total, c.unit, a.module AS caller_module,
       b.module AS callee_module, a.id AS caller_id, b.id AS callee_id
FROM (SELECT c.caller, c.callee, sum(c.calls) AS calls, sum(c.total * v.factor) AS total, m.unit
      FROM metric m CROSS JOIN run r CROSS JOIN run_metric v ON v.run = r.id AND v.metric = m.id
           CROSS JOIN call_cost_member c ON c.run = r.id AND c.metric = v.source
      WHERE m.name = (SELECT metric FROM metrics WHERE is_default) GROUP BY 1, 2) c
     JOIN function a ON a.id = c.caller JOIN function b ON b.id = c.callee;

CREATE VIEW labels AS
SELECT l.run AS run_id, l.key, nullif(l.value, '') AS value
FROM label l JOIN run r ON r.id = l.run ORDER BY l.id;

CREATE VIEW runs AS
SELECT r.id AS run_id, r.path AS run, r.format, coalesce(v.total, 0) AS total, m.name AS metric,
       m.unit, 1e9 / nullif(r.period_ns, 0) AS rate_hz,
       (SELECT group_concat(key || '=' || value, ' ') FROM label WHERE run = r.id) AS labels,
       datetime(r.mtime_ns / 1000000000, 'unixepoch') AS modified
FROM run r LEFT JOIN metric m ON m.id = r.default_metric
     LEFT JOIN run_metric v ON v.run = r.id AND v.metric = r.default_metric;

-- A histogram bin that is shared has a row for each of its parts.
CREATE VIEW samples AS
SELECT r.id AS run_id,
       CAST(substr(e.key, nullif(instr(e.key, ' '), 0)) AS INTEGER) / 1e9 AS seconds,
       m.name AS metric, e.atom * v.factor * coalesce(p.share, 1) AS value, f.name AS function,
       f.module, s.path AS file, nullif(fr.line, 0) AS line,
       coalesce(nullif(l.link_address, 0), l.address) AS address, c.process, c.pid, c.thread, c.tid,
       c.cpu, c.labels, k.id AS stack_id, f.id AS function_id
FROM run r CROSS JOIN dictionary d ON d.id = r.dictionary
     CROSS JOIN run_metric v ON v.run = r.id CROSS JOIN metric m ON m.id = v.metric
     CROSS JOIN run_sample b ON b.run = r.id AND b.metric = v.source
     CROSS JOIN context c ON c.id = b.context CROSS JOIN json_each(b.data) e
     LEFT JOIN split p ON p.bin_stack = d.first_stack + CAST(e.key AS INTEGER)
     CROSS JOIN stack k ON k.id = coalesce(p.part_stack, d.first_stack + CAST(e.key AS INTEGER))
     CROSS JOIN location l ON l.id = k.location CROSS JOIN frame fr ON fr.id = l.frame
     CROSS JOIN function f ON f.id = l.function LEFT JOIN source_file s ON s.id = fr.file
WHERE e.atom != 0;

CREATE VIEW stacks AS
SELECT k.id AS stack_id, k.parent AS caller_stack_id, f.name AS function, f.module,
       f.id AS function_id
FROM stack k JOIN location l ON l.id = k.location JOIN function f ON f.id = l.function;

CREATE VIEW modules AS
SELECT DISTINCT name AS module, path, build_id, file AS binary, machine FROM module;

CREATE VIEW counters AS
SELECT r.id AS run_id, c.name AS counter, c.unit, c.cpu, c.tid, p.time_ns / 1e9 AS seconds, p.value
FROM run r CROSS JOIN counter c ON c.run = r.id CROSS JOIN counter_point p ON p.counter = c.id;

CREATE VIEW markers AS
SELECT r.id AS run_id, m.time_ns / 1e9 AS seconds, m.duration_ns / 1e9 AS duration, m.tid,
       m.channel, m.text
FROM run r CROSS JOIN marker m ON m.run = r.id;

#!/bin/bash
# Records captures of other programs than those that profkit was tuned on. About a minute.
#
# Usage: make-other-inputs.sh OUTDIR
# Needs: apt-get install linux-perf libgoogle-perftools4 valgrind sqlite3, and Node.js
#
#   node.perf.data     call chains of Node.js: a large C++ program, with threads and JIT code
#   build.perf.data    copies of the stack, to be unwound, of a build: many short processes
#   node.prof          gperftools profile of Node.js
#   sqlite.callgrind   callgrind profile of the sqlite3 shell
set -euo pipefail

[ $# -eq 1 ] || { sed -n '2,10s/^# \{0,1\}//p' "$0" >&2; exit 2; }
sources=$(realpath "$(dirname "$0")/../../data/samples/src")
mkdir -p "$1"
cd "$1"

cat > work.js <<'EOF'
const zlib = require('node:zlib');
for (let round = 0, end = Date.now() + 10000; Date.now() < end; round++) {
  const rows = Array.from({ length: 5000 }, (_, i) => ({ id: i, name: `row ${(i * 7919 + round) % 5003}` }));
  const text = JSON.stringify(rows.sort((a, b) => a.name.localeCompare(b.name)));
  JSON.parse(zlib.gunzipSync(zlib.gzipSync(text.replace(/\d+"/g, (digits) => `${round}${digits}`))));
  new Function('x', `return ${rows.slice(0, 200).map((row) => `x * ${row.id + round}`).join(' + ')}`)(round);
}
EOF
perf record -q -N -e cpu-clock:u -c 50000 -g -o node.perf.data node work.js
LD_PRELOAD=libprofiler.so.0 CPUPROFILE=node.prof CPUPROFILE_FREQUENCY=1000 node work.js
for _ in $(seq 60); do printf '%s\n' "$sources"/*.c; done |
    perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf -o build.perf.data xargs -n 1 cc -O3 -c -o /dev/null
valgrind --quiet --tool=callgrind --dump-instr=yes --cache-sim=yes --separate-callers=6 \
    --callgrind-out-file=sqlite.callgrind sqlite3 :memory: \
    'CREATE TABLE t AS SELECT value, hex(randomblob(8)) AS name FROM generate_series(1, 50000);
     CREATE INDEX by_name ON t (name);
     SELECT json_array_length(json_group_array(a.value)) FROM t AS a JOIN t AS b USING (name)' > /dev/null

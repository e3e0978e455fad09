-- Removes the views and tables of format version 1, whose runs the migration has read.
DROP VIEW flat; DROP VIEW costs; DROP VIEW arcs; DROP VIEW runs; DROP VIEW labels;
DROP VIEW run_costs; DROP VIEW samples; DROP VIEW stacks; DROP VIEW functions; DROP VIEW modules;
DROP VIEW metrics; DROP VIEW counters; DROP VIEW markers;

DROP TABLE metric_summary; DROP TABLE call_cost; DROP TABLE function_cost; DROP TABLE function_name;
DROP TABLE marker; DROP TABLE counter_point; DROP TABLE counter;
DROP TABLE run_arc; DROP TABLE run_sample; DROP TABLE arc_total; DROP TABLE sample_total;
DROP TABLE arc; DROP TABLE sample; DROP TABLE context;
DROP TABLE split; DROP TABLE stack; DROP TABLE location; DROP TABLE frame; DROP TABLE function;
DROP TABLE module;
DROP TABLE diagnostic; DROP TABLE fact; DROP TABLE label; DROP TABLE run; DROP TABLE metric;

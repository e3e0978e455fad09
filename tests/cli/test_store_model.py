"""Random operations on two stores, against a model whose runs are read from their captures."""
import os
import random
import shutil
import subprocess
import time
from dataclasses import dataclass, field

import gmon_maker
from store_support import PERF_DATA, PERF_SYMBOLS, StoreCase
from support import CORPUS, DEMO, PROFKIT

FUNCTIONS = ["main", "helper", "walk", "parse", "render", "is_odd", "is_even"]
SYMBOLS = (DEMO, *PERF_SYMBOLS)


@dataclass
class StoreModel:
    path: str
    runs: dict = field(default_factory=dict)  # from run_id to the index of a capture and its labels
    next_id: int = 0

    def add_run(self, capture_index, labels, is_merge=False):
        for index, stored_labels in self.runs.values():
            if index == capture_index:
                return stored_labels.update(labels | stored_labels if is_merge else labels)
        self.runs[self.next_id] = (capture_index, dict(labels))
        self.next_id += 1


class Model(StoreCase):
    def create_capture(self, name):
        kind = self.random.choice(["gmon", "gmon", "folded", "folded", "stacks", "flat"])
        if kind == "gmon":
            calls = [(*self.random.sample(FUNCTIONS, 2), self.random.randint(1, 9)) for _ in range(4)]
            samples = {function: self.random.randint(1, 50) for function in self.random.sample(FUNCTIONS, 3)}
            self.write(name, gmon_maker.run(calls=calls, **samples))
        elif kind == "folded":
            stacks = [";".join(self.random.choices(FUNCTIONS, k=3)) for _ in range(5)]
            self.write(name, "".join(f"main;{stack} {self.random.randint(1, 9)}\n" for stack in stacks))
        else:
            shutil.copy(PERF_DATA if kind == "stacks" else CORPUS / "perf/flat/perf.data", self.tmp / name)
        os.utime(self.tmp / name, (0, self.random.randrange(1 << 30)))
        return name

    def select_runs(self, store):
        """Returns options that select at least one run, and the ids of those runs."""
        run_id = self.random.choice(list(store.runs))
        value, other = store.runs[run_id][1].get("key"), self.random.choice("abc")
        if self.random.random() < 0.4:
            return ["--run", run_id], [run_id]
        if value and self.random.random() < 0.7:
            return (["--where", f"key={value}", "--where", f"key={other}"],
                    [key for key, (_, labels) in store.runs.items() if labels.get("key") in (value, other)])
        other = "d" if other == value else other
        return (["--where", f"key!={other}"],
                [key for key, (_, labels) in store.runs.items() if labels.get("key") != other])

    def import_captures(self, store, is_killed=False):
        indexes = self.random.sample(range(len(self.captures)), self.random.randint(1, 3))
        labels = {"key": self.random.choice("abc")}
        arguments = ["import", store.path, *SYMBOLS, *(self.captures[index] for index in indexes),
                     "--label", f"key={labels['key']}"]
        if is_killed:
            labels["attempt"] = str(self.random.random())
            with subprocess.Popen([PROFKIT, *arguments, "--label", f"attempt={labels['attempt']}"], cwd=self.tmp,
                                  stderr=subprocess.DEVNULL) as process:
                time.sleep(self.random.random() * 0.04)
                process.kill()
            if not self.query(f"SELECT * FROM labels WHERE value = '{labels['attempt']}'", store.path):
                return
        else:
            self.run_profkit(*arguments)
        for index in indexes:
            store.add_run(index, labels)

    def apply_operation(self, store, other):
        operation = self.random.choice(["import", "import", "kill", "remove", "label", "merge", "rename"])
        if operation in ("import", "kill") or not store.runs:
            return self.import_captures(store, operation == "kill" and store.next_id > 0)
        options, run_ids = self.select_runs(store)
        if operation == "remove":
            self.run_profkit("remove", store.path, *options)
            store.runs = {key: run for key, run in store.runs.items() if key not in run_ids}
        elif operation == "label":
            value = self.random.choice(["a", "b", ""])
            self.run_profkit("label", store.path, f"key={value}", *options)
            for labels in (store.runs[run_id][1] for run_id in run_ids):
                labels.update(key=value)
                if not value:
                    del labels["key"]
        elif operation == "merge":
            self.run_profkit("import", other.path, store.path, *options)
            for run_id in run_ids:
                other.add_run(*store.runs[run_id], is_merge=True)
        else:
            index = store.runs[run_ids[0]][0]
            self.captures[index] = (self.tmp / self.captures[index]).rename(self.tmp / f"{self.captures[index]}x").name

    def check_store(self, store):
        self.assertEqual(sorted(self.query("SELECT run_id, key, value FROM labels", store.path)),
                         sorted((key, *label) for key, (_, labels) in store.runs.items() for label in labels.items()))
        self.assertEqual(self.query("SELECT run_id FROM runs ORDER BY 1", store.path), [(key,) for key in store.runs])
        if store.runs:
            options, run_ids = self.select_runs(store) if self.random.random() < 0.5 else ([], store.runs)
            report = [*self.random.choice([["flat"], ["graph"], ["flat", "--by", "line"]]), "--metric", "samples"]
            tables = [self.rows(*report, *inputs, allow_empty=True) for inputs in (
                [store.path, *options], [*SYMBOLS, *(self.captures[store.runs[key][0]] for key in run_ids)])]
            if report[:2] == ["flat", "--metric"]:  # a function of two builds has the first line of either
                tables = [[{**row, "line": ""} for row in table] for table in tables]
            self.assertCountEqual(*tables)

    def test_random_operations(self):
        for seed in range(4):
            self.random = random.Random(seed)
            self.captures = [self.create_capture(f"capture-{seed}-{index}") for index in range(7)]
            stores = [StoreModel(f"{name}{seed}.db") for name in "st"]
            for step in range(25):
                self.random.shuffle(stores)
                self.apply_operation(*stores)
                for store in stores:
                    if store.next_id:
                        try:
                            self.check_store(store)
                        except AssertionError as failure:
                            failure.add_note(f"seed {seed}, step {step}")
                            raise

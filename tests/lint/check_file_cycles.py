#!/usr/bin/env python3
"""Fail if source files depend on each other in a cycle.

X.c and X.h count as one file. A dependency is a quoted #include, or a
reference to a symbol that another object file defines. The build directory
must be up to date and have a compile_commands.json. $NM overrides nm.

Exit status: 0 without cycles, 1 with cycles, 2 if the check cannot run.
"""
import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
UNDEFINED_SYMBOL_TYPES = {"U", "v", "w"}


def read_translation_units(source_root, build_directory):
    """Return (source, object file, include path) for each product source."""
    database = build_directory / "compile_commands.json"
    units = []
    for entry in json.loads(database.read_text()):
        directory = Path(entry["directory"])
        source = (directory / entry["file"]).resolve()
        if (not source.is_relative_to(source_root)
                or source.is_relative_to(source_root / "tests")
                or source.is_relative_to(build_directory)):
            continue
        argv = shlex.split(entry["command"])
        include_path = [directory / argument[2:] for argument in argv
                        if argument.startswith("-I")]
        object_file = directory / argv[argv.index("-o") + 1]
        units.append((source, object_file, include_path))
    if not units:
        raise ValueError(f"{database} lists no source under {source_root}")
    return units


def add_dependency(graph, user, provider, reason):
    user, provider = user.with_suffix(""), provider.with_suffix("")
    if user != provider:
        graph[user].setdefault(provider, reason)


def add_includes(graph, source, include_path):
    """Add the includes of source, and of the headers that it reaches."""
    pending, visited = [source], {source}
    while pending:
        path = pending.pop()
        for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
            for directory in [path.parent, *include_path]:
                if (directory / name).is_file():
                    header = (directory / name).resolve()
                    add_dependency(graph, path, header, f'#include "{name}"')
                    if header not in visited:
                        visited.add(header)
                        pending.append(header)
                    break


def read_symbols(object_file):
    """Return (name, nm type) for each external symbol."""
    argv = [os.environ.get("NM", "nm"), "-gP", object_file]
    result = subprocess.run(argv, stdout=subprocess.PIPE, text=True,
                            check=True)
    return [line.split()[:2] for line in result.stdout.splitlines()]


def build_graph(units):
    """Return {file: {file that it depends on: reason}}."""
    graph, definitions, references = defaultdict(dict), {}, []
    for source, object_file, include_path in units:
        add_includes(graph, source, include_path)
        for name, symbol_type in read_symbols(object_file):
            if symbol_type in UNDEFINED_SYMBOL_TYPES:
                references.append((source, name))
            else:
                definitions[name] = source
    for source, name in references:
        if name in definitions:
            add_dependency(graph, source, definitions[name], name)
    return dict(graph)


def find_reachable(graph, start):
    reachable, pending = set(), [start]
    while pending:
        discovered = graph.get(pending.pop(), {}).keys() - reachable
        reachable |= discovered
        pending.extend(discovered)
    return reachable


def find_cycles(graph):
    """Return the strongly connected components of more than one file."""
    reachable = {node: find_reachable(graph, node) for node in graph}
    return sorted({
        tuple(sorted(other for other in reachable[node]
                     if node in reachable.get(other, ())))
        for node in graph if node in reachable[node]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source_root", type=Path)
    parser.add_argument("build_directory", type=Path)
    arguments = parser.parse_args()
    source_root = arguments.source_root.resolve()
    try:
        graph = build_graph(read_translation_units(
            source_root, arguments.build_directory.resolve()))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    cycles = find_cycles(graph)
    for cycle in cycles:
        print(f"dependency cycle between {len(cycle)} files:")
        for user in cycle:
            for provider in sorted(graph[user].keys() & cycle):
                print(f"  {os.path.relpath(user, source_root)} -> "
                      f"{os.path.relpath(provider, source_root)} "
                      f"({graph[user][provider]})")
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())

"""--debuginfod, against servers on the loopback interface."""
import os
import pty
import socket
import subprocess
import time
import urllib.request

from support import PROFKIT
from symbol_support import SymbolCase

# debuginfod 0.188 has no option for its listening address.
LOOPBACK_SHIM = r"""#define _GNU_SOURCE
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int descriptor, __CONST_SOCKADDR_ARG argument, socklen_t size)
{
    struct sockaddr *address = (struct sockaddr *)argument.__sockaddr__;
    if (address->sa_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &((struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &((struct sockaddr_in6 *)address)->sin6_addr);
    return syscall(SYS_bind, descriptor, address, size);
}
"""


class Debuginfod(SymbolCase):
    def setUp(self):
        super().setUp()
        binary = self.compile_program("served/app", "-gdwarf-4")
        addresses = self.read_functions(binary)["work"]
        self.expected_chains = self.count_expected_chains(binary, addresses)
        self.write_perf_capture(binary, addresses)
        self.tool("objcopy", "--strip-all", binary, "app")

    def create_environment(self, port, **variables):
        return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "DEBUGINFOD_CACHE_PATH": str(self.tmp / "cache"),
                "no_proxy": "127.0.0.1", **variables}

    def open_silent_listener(self):
        """Returns a socket that queues connections and never responds."""
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        listener.setblocking(False)
        return listener

    def start_server(self):
        """Serves the directory `served`. Returns the port once the server has indexed it."""
        self.tool("gcc", "-shared", "-fPIC", self.write("shim.c", LOOPBACK_SHIM), "-o", "shim.so")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = subprocess.Popen(["debuginfod", "-F", "-d", ":memory:", "-p", str(port), self.tmp / "served"],
                                  env={"PATH": os.environ["PATH"], "LD_PRELOAD": str(self.tmp / "shim.so")},
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        pending_ids = [self.read_build_id(path) for path in (self.tmp / "served").iterdir()]
        deadline = time.monotonic() + 60
        while pending_ids:
            try:
                opener.open(f"http://127.0.0.1:{port}/buildid/{pending_ids[-1]}/debuginfo", timeout=10).close()
                pending_ids.pop()
            except OSError:
                self.assertLess(time.monotonic(), deadline, "debuginfod did not index its directory")
                time.sleep(0.05)
        return port

    def test_executable_debug_file_and_common_file_are_downloaded(self):
        self.tool("cp", "served/app", "second")
        self.tool("dwz", "-m", "served/common", "-M", "/usr/lib/debug/.dwz/common", "served/app", "second")
        environment = self.create_environment(self.start_server())
        for local_files in [], ["app"]:
            self.assertEqual(self.read_inline_chains("perf.data", *local_files, "--debuginfod", env=environment),
                             self.expected_chains)
        self.assertEqual(list(self.read_costs("perf.data", "app", env=environment)), ["[app]"])

    def test_source_is_downloaded(self):
        # The harness hides /usr from profkit, and not from the server.
        self.write("work.c", "#include <stdlib.h>\nint main(int n, char **v) { return atoi(v[n - 1]); }\n")
        self.tool("gcc", "-O2", "-g", "-Wl,--build-id", "work.c", "-o", "served/app")
        self.write_perf_capture("served/app", self.read_functions("served/app")["main"])
        arguments = ["annotate", "perf.data", "served/app", "--inlines", "--function", "atoi"]
        self.assertNotIn("strtol (", self.output(*arguments))
        self.assertIn(
            "strtol (", self.output(*arguments, "--debuginfod", env=self.create_environment(self.start_server())))

    def test_unknown_build_id_is_reported_on_the_module(self):
        environment = self.create_environment(self.start_server())
        self.write_perf_capture(self.compile_program("other", "-O1"), self.read_functions("other")["work"])
        self.assertIn(f"debuginfod: no server has build id {self.read_build_id('other')}",
                      self.read_module_row("perf.data", "--debuginfod", env=environment)["rejected"])

    def test_no_connection_is_made_without_the_option(self):
        listener = self.open_silent_listener()
        environment = self.create_environment(listener.getsockname()[1], LD_DEBUG="files")
        for command in ["flat"], ["info"], ["annotate", "--asm"], ["html", "-o", "report.html"]:
            for local_files in [], ["app"], ["served/app"]:
                loader_log = self.run_profkit(*command, "perf.data", *local_files, env=environment).stderr
                self.assertIn("libdw", loader_log)
                self.assertNotIn("libdebuginfod", loader_log)
        self.assertRaises(BlockingIOError, listener.accept)

    def test_timeout_is_reported_with_progress_and_is_not_cached(self):
        listener = self.open_silent_listener()
        environment = self.create_environment(listener.getsockname()[1], DEBUGINFOD_TIMEOUT="1")
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        report = subprocess.run([PROFKIT, "info", "perf.data", "--debuginfod"], cwd=self.tmp, check=True, timeout=120,
                                env={**os.environ, **environment}, stdout=subprocess.PIPE, stderr=terminal, text=True)
        self.assertIn("rejected: debuginfod: a request timed out after 1 s", report.stdout)
        os.set_blocking(controller, False)
        self.assertIn(b"debuginfod: app: 0 MB", os.read(controller, 4096))
        row = self.read_module_row("perf.data", "--debuginfod", env=self.create_environment(self.start_server()))
        self.assertTrue(row["file"].endswith("/executable"), row)

    def test_option_requires_urls(self):
        self.assertIn("--debuginfod requires DEBUGINFOD_URLS",
                      self.failure("flat", "perf.data", "--debuginfod", env={"DEBUGINFOD_URLS": ""}, status=2))

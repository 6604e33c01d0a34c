"""What needs a process of its own: the cache, the command, and the order of imports."""

import os
import pty
import subprocess
import sys
import tempfile
import unittest

CALL = """
import sys, numpy, ksc
f = ksc.compile("(def f Float (v : Vec Float) (sum (map (lam (x : Float) (sin x)) v)))").f
x = numpy.full(10**6, 0.5)
def check():
    assert abs(f(x) / 10**6 - numpy.sin(0.5)) < 1e-12
"""

THREADS = """
import os, re
def runtimes():
    return set(re.findall(r"/\\S*lib[gi]?omp\\S*", open("/proc/self/maps").read()))
def threads():
    return len(os.listdir("/proc/self/task"))
"""

INTERRUPTS = """
import os, signal, threading, numpy, ksc
m = ksc.compile('''
  (def tree Float ((n : Integer) (x : Float)) (if (eq n 0) x (sin (add (tree (sub n 1) x) (tree (sub n 1) (cos x))))))
  (def steps Float ((n : Integer) (x : Float)) (if (eq n 0) x (steps (sub n 1) (cos x))))
  (def spin Float ((kind : Integer) (n : Integer))
    (if (eq kind 0) (steps n 0.5)
    (if (eq kind 1) (tree (min n 60) 0.5)
      (sumbuild n (lam (i : Integer) (sin (to_float i)))))))''')
def interrupted(*arguments):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    return m.spin(*arguments)

signal.alarm(300)
signal.signal(signal.SIGINT, signal.default_int_handler)
for kind in range(3):
    before = m.spin(kind, 3)
    try:
        interrupted(kind, 10**14)
        raise SystemExit("it ran to its end")
    except KeyboardInterrupt:
        assert m.spin(kind, 3) == before

# A handler that raises nothing loses no result.
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
assert abs(interrupted(0, 5 * 10**7) - 0.7390851332151607) < 1e-15
"""

MEMORY = """
import resource, threading, ksc
ones = ksc.compile("(def ones (Vec Float) (n : Integer) (constVec n 1.0))").ones
ones(1)
has_run, may_end = threading.Event(), threading.Event()
threading.Thread(target=lambda: (ones(50_000_000).size, has_run.set(), may_end.wait()), daemon=True).start()
has_run.wait()
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100 * 2**20,) * 2)
assert ones(35_000_000).size == 35_000_000  # Needs what the other thread keeps,
assert ones(45_000_000).size == 45_000_000  # and then what this one does.
"""


def start(script, **variables):
    environment = {**os.environ, **variables}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, stderr=subprocess.PIPE, text=True)


class Processes(unittest.TestCase):
    def finish(self, *processes):
        for process in processes:
            errors = process.communicate()[1]
            self.assertEqual(process.returncode, 0, errors)

    def test_processes_share_the_cache(self):
        with tempfile.TemporaryDirectory() as folder:
            compiler = f"{folder}/c++"
            with open(compiler, "w", opener=lambda path, flags: os.open(path, flags, 0o700)) as script:
                script.write(f'#!/bin/sh\n[ -z "$FORBIDDEN" ] && exec {os.environ.get("CXX", "c++")} "$@"\n')
            settings = {"KSC_CACHE_DIR": folder, "XDG_CACHE_HOME": folder, "CXX": compiler}
            self.finish(*[start(CALL + "check()", **settings) for _ in range(4)])
            self.finish(start(CALL + "check()", **settings, FORBIDDEN="1"))

    def test_threads_that_two_libraries_have_used_can_end(self):
        two = """
import signal, threading, ksc
signal.alarm(300)
m = ksc.compile('''
  (def ones (Vec Float) (n : Integer) (constVec n 1.0))
  (def twos (Vec Float) (n : Integer) (constVec n 2.0))''')
def use_both():
    assert m.ones(10**4).sum() + m.twos(10**5).sum() == 21 * 10**4
use_both()
thread = threading.Thread(target=use_both)
thread.start()
thread.join()
"""
        self.finish(start(two))

    def test_a_long_compile_shows_its_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        with (
            tempfile.TemporaryDirectory() as folder,
            os.fdopen(screen, "rb", buffering=0) as shown,
            os.fdopen(terminal) as errors,
        ):
            with open(f"{folder}/c++", "w", opener=lambda path, flags: os.open(path, flags, 0o700)) as script:
                script.write('#!/bin/sh\ncase "$*" in *library.cpp*) sleep 2.5;; esac\nexec c++ "$@"\n')
            variables = {"CXX": script.name, "KSC_CACHE_DIR": folder, "XDG_CACHE_HOME": folder, "TERM": "xterm"}
            subprocess.run(
                [sys.executable, "-c", CALL + "check()"], env=os.environ | variables, stderr=errors, check=True
            )
            os.set_blocking(screen, False)
            self.assertIn(b"ksc: compiling", shown.read(4096))

    def test_pytorch_is_optional(self):
        self.finish(start(CALL + "check(); assert 'torch' not in sys.modules"))
        self.finish(start("import sys; sys.modules['torch'] = None" + CALL + "check()"))

    def test_there_is_one_openmp_runtime_in_either_order(self):
        ksc_first = """
before = threads()
check()
assert threads() == before + 2
import torch
torch.ones(10**6).exp()
"""
        torch_first = """
import torch
torch.set_num_threads(3)
torch.ones(10**6).exp()
before = threads()
check()
assert threads() == before
"""
        for order in (ksc_first, torch_first):
            self.finish(start(CALL + THREADS + order + "assert len(runtimes()) == 1, runtimes()", OMP_NUM_THREADS="3"))

    def test_a_forked_child_does_not_wait_for_its_parents_threads(self):
        fork = """
import os, signal
check()
if os.fork() == 0:
    signal.alarm(300)
    check()
    os._exit(0)
assert os.wait()[1] == 0
"""
        self.finish(start(CALL + fork, OMP_NUM_THREADS="2"))

    def test_a_child_that_imports_ksc_does_not_wait_for_pytorchs_threads(self):
        fork = """
import os, signal, torch
torch.ones(10**6).exp()
if os.fork() != 0:
    os._exit(os.wait()[1] != 0)
signal.alarm(300)
"""
        self.finish(start(fork + CALL + "check(); os._exit(0)", OMP_NUM_THREADS="2"))

    def test_ctrl_c_stops_any_long_call(self):
        self.finish(start(INTERRUPTS, OMP_NUM_THREADS="2"))

    def test_idle_memory_is_given_back_before_a_call_fails(self):
        self.finish(start(MEMORY, OMP_NUM_THREADS="1", MALLOC_ARENA_MAX="1"))

    def test_the_command(self):
        version = subprocess.run([sys.executable, "-m", "ksc", "--version"], capture_output=True, text=True, check=True)
        self.assertRegex(version.stdout, r"^ksc \d")

"""Prints the events of a simulated server, for events_to_jfr.

Something happens for 300 ms at 2 s, 4 s and so on; see serve() and interfere().

usage: server.py INCIDENT EVENT[,EVENT...] [SEED]
"""

import random
import sys

END_MS = 11000
PERIOD_MS = 2000
INCIDENT_MS = 300
CPU_INTERVAL_MS = 10
WALL_INTERVAL_MS = 50

WORKER = "java/lang/Thread.run;java/util/concurrent/ThreadPoolExecutor.runWorker"
IDLE = WORKER + ";java/util/concurrent/ThreadPoolExecutor.getTask"
HANDLE = WORKER + ";app/Server.handle"
LOOK_UP = HANDLE + ";app/Cache.lookUp"
QUERY = HANDLE + ";app/Orders.query;java/net/Socket.read"
JANITOR = "java/lang/Thread.run;app/Janitor.run"
REBUILD = JANITOR + ";app/Cache.rebuild"

INCIDENT = sys.argv[1]
EVENTS = sys.argv[2].split(",")


def emit(kind, start, length, *fields):
    if kind in EVENTS:
        print(kind, f"{start:.3f}", f"{length:.3f}", *fields)


class Clock:
    """Ticks once at a random point of every interval."""

    def __init__(self, interval):
        self.interval = interval
        self.count = 0
        self.now = 0
        self.due = interval * random.random()

    def advance(self, length):
        """Returns how far into that time each tick comes."""
        ticks = []
        while self.due < self.now + length:
            ticks.append(self.due - self.now)
            self.count += 1
            self.due = self.interval * (self.count + random.random())
        self.now += length
        return ticks


class Thread:
    def __init__(self, name):
        self.name = name
        self.cpu = Clock(CPU_INTERVAL_MS)
        self.wall = Clock(WALL_INTERVAL_MS)

    def spend(self, length, state, stack):
        start = self.wall.now
        emit("sched", start, length, self.name, state, stack)
        for tick in self.cpu.advance(length if state == "running" else 0):
            emit("cpu", start + tick, 0, self.name, state, stack)
        batch = self.wall.advance(length)
        if batch:
            seen_as = "running" if state == "ready" else state
            emit("wall", start + batch[0], WALL_INTERVAL_MS * len(batch), self.name, seen_as, stack)

    def wait_for_lock(self, length, *holder):
        emit("lock", self.wall.now, length, self.name, "blocked", LOOK_UP, "app/Cache", *holder)
        self.spend(length, "blocked", LOOK_UP)


def suffer(thread, left):
    of_all = {
        "pool": ("io", QUERY),
        "starvation": ("ready", HANDLE),
        "gc": ("paused", "[safepoint]"),
        "safepoint": ("paused", "[safepoint]"),
        "lull": ("parked", IDLE),
    }
    of_one = {
        "freeze": ("io", HANDLE + ";app/Log.flush;java/io/File.sync"),
        "call": ("running", HANDLE + ";app/Index.resize"),
    }
    if INCIDENT == "lock":
        thread.wait_for_lock(left + random.random(), "janitor", REBUILD)
    elif INCIDENT in of_all:
        thread.spend(left, *of_all[INCIDENT])
    elif INCIDENT in of_one and thread.name == "worker-1":
        thread.spend(left, *of_one[INCIDENT])


def serve(thread):
    now = thread.wall.now
    if now >= PERIOD_MS and now % PERIOD_MS < INCIDENT_MS:
        suffer(thread, INCIDENT_MS - now % PERIOD_MS)
    if INCIDENT == "contention":
        thread.wait_for_lock(random.expovariate(1 / 20), "worker-1", HANDLE)
    if INCIDENT == "backend":
        thread.spend(random.expovariate(1 / 40), "io", QUERY)
    work = ";app/Json.parse" if random.random() < 0.6 else ";app/Page.render"
    thread.spend(random.uniform(1, 3), "running", HANDLE + work)
    if INCIDENT != "call":
        thread.spend(random.uniform(0, 8), "parked", IDLE)


def interfere(janitor, time):
    chores = {
        "lock": ("running", REBUILD),
        "burst": ("running", JANITOR + ";app/Archive.compress"),
        "chore": ("io", JANITOR + ";app/Archive.upload;java/net/Socket.write"),
    }
    janitor.spend(time - janitor.wall.now, "sleeping", JANITOR + ";java/lang/Thread.sleep")
    if INCIDENT in chores:
        janitor.spend(INCIDENT_MS, *chores[INCIDENT])
    if INCIDENT == "gc":
        emit("gc", time + 1, INCIDENT_MS - 2, "VM - -")
        emit("safepoint", time, INCIDENT_MS, "VM - - G1CollectFull")
    if INCIDENT == "safepoint":
        emit("safepoint", time, INCIDENT_MS, "VM - - ThreadDump")


def main():
    random.seed(int(sys.argv[3]) if len(sys.argv) > 3 else 1)
    for number in range(1, 2 if INCIDENT == "call" else 5):
        thread = Thread(f"worker-{number}")
        while thread.wall.now < END_MS - 20:
            serve(thread)
    janitor = Thread("janitor")
    for time in range(PERIOD_MS, END_MS, PERIOD_MS):
        interfere(janitor, time)
    if INCIDENT == "garbage":
        for time in range(100, END_MS, 100):
            emit("gc", time, random.uniform(2, 8), "VM - -")


main()

# Prints the events of a simulated server for events_to_jfr. Something happens for 300 ms at 2 s,
# 4 s and so on; see the cases in serve().
#
# usage: awk -f server.awk -v incident=NAME -v events=cpu,wall,lock [-v seconds=11] [-v seed=1]

function emit(kind, start, length_ms, thread, state, stack, rest) {
    if (index(events, kind) || kind == "gc" && index(events, "wall"))
        print kind, start, length_ms, thread, state, stack (rest ? " " rest : "")
}

# One sample falls at a random point of every 10 ms that a thread runs, and of every 50 ms that it
# lives. Wall samples of one wait form a batch.
function spend(thread, length_ms, state, stack,    start, count, first) {
    start = now[thread] + 0
    now[thread] += length_ms
    emit("sched", start, length_ms, thread, state, stack)
    if (state == "running") {
        for (; due[thread] < ran[thread] + length_ms; due[thread] = 10 * (++spans[thread] + rand()))
            emit("cpu", start + due[thread] - ran[thread], 0, thread, state, stack)
        ran[thread] += length_ms
    }
    first = tick[thread] + 0
    for (count = 0; tick[thread] < now[thread]; count++)
        tick[thread] = 50 * (++ticks[thread] + rand())
    if (count)
        emit("wall", first, 50 * count, thread, state == "ready" ? "running" : state, stack)
}

function left_of_incident(time) {
    return time >= 2000 && time % 2000 < 300 ? 300 - time % 2000 : 0
}

function wait_for_lock(thread, length_ms, holder, holder_stack) {
    emit("lock", now[thread], length_ms, thread, "blocked", HANDLE ";app/Cache.lookUp",
         "app/Cache " holder " " holder_stack)
    spend(thread, length_ms, "blocked", HANDLE ";app/Cache.lookUp")
}

function serve(thread,    left) {
    left = left_of_incident(now[thread])
    if (left && incident == "lock")
        wait_for_lock(thread, left + rand(), "janitor", REBUILD)
    else if (left && incident == "pool")
        spend(thread, left, "io", HANDLE ";app/Orders.query;java/net/Socket.read")
    else if (left && incident == "freeze" && thread == "worker-1")
        spend(thread, left, "io", HANDLE ";app/Log.flush;java/io/File.sync")
    else if (left && incident == "call" && thread == "worker-1")
        spend(thread, left, "running", HANDLE ";app/Index.resize")
    else if (left && incident == "starvation")
        spend(thread, left, "ready", HANDLE)
    else if (left && (incident == "gc" || incident == "safepoint"))
        spend(thread, left, "paused", "[safepoint]")
    else if (left && incident == "lull")
        spend(thread, left, "parked", IDLE)
    else if (incident == "contention")
        wait_for_lock(thread, -20 * log(1 - rand()), "worker-1", HANDLE)
    else if (incident == "backend")
        spend(thread, -40 * log(1 - rand()), "io", HANDLE ";app/Orders.query;java/net/Socket.read")
    spend(thread, 1 + 2 * rand(), "running", HANDLE (rand() < 0.6 ? ";app/Json.parse" : ";app/Page.render"))
    if (incident != "call")
        spend(thread, 8 * rand(), "parked", IDLE)
}

function interfere(time) {
    spend("janitor", time - now["janitor"], "sleeping", JANITOR ";java/lang/Thread.sleep")
    if (incident == "lock")
        spend("janitor", 300, "running", REBUILD)
    if (incident == "burst")
        spend("janitor", 300, "running", JANITOR ";app/Archive.compress")
    if (incident == "chore")
        spend("janitor", 300, "io", JANITOR ";app/Archive.upload;java/net/Socket.write")
    if (incident == "gc")
        emit("gc", time + 1, 298, "VM", "-", "-")
    if (incident == "gc" || incident == "safepoint")
        emit("safepoint", time, 300, "VM", "-", "-", incident == "gc" ? "G1CollectFull" : "ThreadDump")
}

BEGIN {
    OFMT = CONVFMT = "%.3f"
    srand(seed ? seed : 1)
    end = 1000 * (seconds ? seconds : 11)
    WORKER = "java/lang/Thread.run;java/util/concurrent/ThreadPoolExecutor.runWorker"
    IDLE = WORKER ";java/util/concurrent/ThreadPoolExecutor.getTask"
    HANDLE = WORKER ";app/Server.handle"
    JANITOR = "java/lang/Thread.run;app/Janitor.run"
    REBUILD = JANITOR ";app/Cache.rebuild"
    for (i = 1; i <= (incident == "call" ? 1 : 4); i++)
        while (now["worker-" i] < end - 20)
            serve("worker-" i)
    for (time = 2000; time < end - 300; time += 2000)
        interfere(time)
    for (time = 100; incident == "garbage" && time < end; time += 100)
        emit("gc", time, 2 + 6 * rand(), "VM", "-", "-")
}

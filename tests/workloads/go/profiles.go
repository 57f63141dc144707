// Writes Go's four kinds of profile into the current directory.
// Truth: the CPU time is in spin, hoard keeps 64 blocks of 1 MiB, 7 goroutines wait in linger, and
// main blocks once, in await.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [64][]byte
var sum int

func step(i int) int { return i * i % 7 }

//go:noinline
func spin() {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		for i := 0; i < 100000; i++ {
			sum += step(i)
		}
	}
}

//go:noinline
func hoard() {
	for i := range kept {
		kept[i] = make([]byte, 1<<20)
	}
}

//go:noinline
func linger() { select {} }

//go:noinline
func await() { <-time.After(30 * time.Millisecond) }

func create(name string) *os.File {
	file, err := os.Create(name + ".pb.gz")
	check(err)
	return file
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	for i := 0; i < 7; i++ {
		go linger()
	}
	check(pprof.StartCPUProfile(create("cpu")))
	spin()
	pprof.StopCPUProfile()
	hoard()
	await()
	runtime.GC()
	for _, name := range []string{"heap", "goroutine", "block"} {
		check(pprof.Lookup(name).WriteTo(create(name), 0))
	}
}

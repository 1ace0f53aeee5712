// Keeps 300 blocks of 8 KiB through an inlined function, and prints its heap profile as text. The
// argument is the sampling rate.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
)

var kept [300][]byte

func obtain(size int) []byte { return make([]byte, size) }

//go:noinline
func keep() {
	for index := range kept {
		kept[index] = obtain(8192)
	}
}

func main() {
	runtime.MemProfileRate, _ = strconv.Atoi(os.Args[1])
	keep()
	runtime.GC()
	runtime.GC()
	pprof.Lookup("heap").WriteTo(os.Stdout, 1)
}

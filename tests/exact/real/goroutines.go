// Busy goroutines, which the runtime preempts with signals, and a fault that becomes a panic.
package main

import (
	"fmt"
	"runtime"
)

func main() {
	results := make(chan int)
	for start := 0; start < 8; start++ {
		go func(value int) {
			for round := 0; round < 10_000_000; round++ {
				value = (value*31 + round) % 1_000_003
			}
			results <- value
		}(start)
	}
	sum := 0
	for received := 0; received < 8; received++ {
		runtime.GC()
		sum += <-results
	}
	defer func() { fmt.Println(sum, recover()) }()
	var nowhere *int
	sum += *nowhere
}

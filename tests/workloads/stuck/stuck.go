// A service in the state that its argument names. It prints its port once it is in that state.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime/pprof"
	"sync"
	"time"
)

type Catalog[T any] struct{ sync.Mutex }

var catalog Catalog[int]
var ledger sync.RWMutex
var kept [][]byte

//go:noinline
func (c *Catalog[T]) reload() { c.Lock(); time.Sleep(time.Hour) }

//go:noinline
func lookUpPrice(secret uint64) { catalog.Lock(); fmt.Println(secret) }
func postEntry()                { catalog.Lock(); time.Sleep(100 * time.Millisecond); ledger.Lock() }
func writeAudit()               { ledger.Lock(); time.Sleep(100 * time.Millisecond); catalog.Lock() }
func fetchRates(url string)     { http.Get(url) }
func publishOrder(to chan int)  { to <- 1 }

func drain(jobs chan int) {
	for range jobs {
	}
}

//go:noinline
func fillCache() {
	for ; ; time.Sleep(10 * time.Millisecond) {
		kept = append(kept, make([]byte, 200000))
		for i := range kept[len(kept)-1] {
			kept[len(kept)-1][i] = 1
		}
	}
}

func descend(depth int) {
	if depth == 0 {
		panic("no such user:\ncanaryMessage(1)\n")
	}
	descend(depth - 1)
}

func main() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("user", "canaryLabel]:")))
	door, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(door, nil)
	for i := 0; i < 8; i++ {
		go drain(make(chan int))
	}
	switch os.Args[1] {
	case "unreachable":
		door.Close()
		fallthrough
	case "contended":
		go catalog.reload()
		time.Sleep(100 * time.Millisecond)
		for i := 0; i < 5; i++ {
			go lookUpPrice(0x5eb7a5ec7e7)
		}
	case "deadlocked":
		go postEntry()
		go writeAudit()
	case "unanswered":
		deaf, _ := net.Listen("tcp", "127.0.0.1:0")
		defer deaf.Close()
		go fetchRates("http://" + deaf.Addr().String())
	case "unheard":
		for i := 0; i < 4; i++ {
			go publishOrder(make(chan int))
		}
	case "leaking":
		go fillCache()
	case "panicking":
		descend(150)
	}
	time.Sleep(400 * time.Millisecond)
	fmt.Println(door.Addr().(*net.TCPAddr).Port)
	os.Stdin.Read(make([]byte, 1))
}

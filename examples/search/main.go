// Search is an HTTP service that finds the embeddings nearest to a query, by cosine
// similarity. It invents its embeddings, and listens on this machine alone.
//
//	sickle run ./examples/search -n 1000000
//	curl 127.0.0.1:8080/search -d '{"like": 7, "k": 3}'
//	curl 127.0.0.1:8080/counters
//
// A request may give a "vector" in place of "like".
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
)

func main() {
	const mostCoordinates = 1 << 30
	n := demo.Int("n", 200_000, 1, mostCoordinates, "how many embeddings")
	dimensions := demo.Int("dim", 128, 1, 1<<14, "the length of each")
	port := demo.Int("port", 8080, 0, 65535, "where to listen, or 0 for any free port")
	deadline := demo.Int("deadline", 2000, 1, 3_600_000, "milliseconds for each request")
	demo.Main(func(q *sickle.Queue) error {
		if *n > mostCoordinates / *dimensions {
			return fmt.Errorf("-n times -dim must be at most %d", mostCoordinates)
		}
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
		if err != nil {
			return err
		}
		defer listener.Close()
		start := time.Now()
		x, err := newIndex(*n, *dimensions, func(i int) []float32 { return invented(i, *dimensions) })
		if err != nil {
			return err
		}
		defer x.buffer.Discard()
		s, err := newService(q, x, time.Duration(*deadline)*time.Millisecond)
		if err != nil {
			return err
		}
		fmt.Printf("ready after %v; try: curl %v/search -d '{\"like\": 0}'\n", demo.Since(start), listener.Addr())
		return serve(listener, s.handler())
	})
}

// serve returns after an interrupt, once the requests in progress are answered.
func serve(listener net.Listener, handler http.Handler) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, failed := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second}, make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-interrupted.Done():
		stop() // a second one ends the program at once
		return server.Shutdown(context.Background())
	}
}

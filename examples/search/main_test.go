package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

var load = flag.Duration("load", 0, "how long TestLoad runs on each device, with a larger index")

const dimensions = 16

func start(t *testing.T, q *sickle.Queue, n int, deadline time.Duration) (*service, *httptest.Server) {
	x, err := newIndex(n, dimensions, func(i int) []float32 { return invented(i, dimensions) })
	conformance.Must(t, err)
	s, err := newService(q, x, deadline)
	conformance.Must(t, err)
	server := httptest.NewServer(s.handler())
	t.Cleanup(func() {
		server.Close()
		conformance.Must(t, x.buffer.Close())
	})
	return s, server
}

func post(ctx context.Context, server *httptest.Server, body string) (matches []match, err error) {
	r, err := http.NewRequestWithContext(ctx, "POST", server.URL+"/search", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := server.Client().Do(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%d: %s", response.StatusCode, text)
	}
	return matches, cmp.Or(err, json.Unmarshal(text, &matches))
}

// plainNearest is the search in plain Go.
func plainNearest(n, like, k int) []match {
	query := invented(like, dimensions)
	all := conformance.Table(n, func(i int) match {
		var dot, a, b float64
		for d, v := range invented(i, dimensions) {
			dot, a, b = dot+float64(v*query[d]), a+float64(v*v), b+float64(query[d]*query[d])
		}
		return match{i, float32(dot / math.Sqrt(a*b))}
	})
	slices.SortFunc(all, func(a, b match) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return slices.Clone(all[:k])
}

func isClose(a, b match) bool {
	return a.ID == b.ID && math.Abs(float64(a.Similarity-b.Similarity)) < 1e-5
}

func TestBadRequests(t *testing.T) {
	q, err := sickle.NewQueue(sickle.On("host"))
	conformance.Must(t, err)
	defer q.Close()
	_, server := start(t, q, 50, time.Nanosecond)
	for body, want := range map[string]string{
		`{"like": 1`:               "400: reading the request",
		`{"lik": 1}`:               `unknown field "lik"`,
		`{}`:                       "either vector or like",
		`{"like": 50}`:             "from 0 to 49",
		`{"like": 1, "k": 0}`:      "k must be",
		`{"vector": [1]}`:          "1 numbers, not 16",
		strings.Repeat(" ", 10000): "too large",
		`{"like": 1}`:              "503: context deadline exceeded",
		`{"vector": [` + strings.Repeat("0,", dimensions-1) + `0]}`: "is zero",
	} {
		if _, err := post(t.Context(), server, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got the error %v, want %q", body, err, want)
		}
	}
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestLoad has 64 clients, which cancel a tenth of their requests at a random time.
func TestLoad(t *testing.T) {
	const clients, queries = 64, 16
	n, length := 300, cmp.Or(*load, 200*time.Millisecond)
	if *load > 0 {
		n = 100_000
	}
	want := conformance.Table(queries, func(like int) []match { return plainNearest(n, like, 1+like) })
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		s, server := start(t, q, n, time.Minute)
		server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = clients
		var answered, cancelled, latency atomic.Int64
		ask := func(r *rand.Rand) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if r.IntN(10) == 0 {
				defer time.AfterFunc(time.Duration(r.Int64N(1+latency.Load())), cancel).Stop()
			}
			like, began := r.IntN(queries), time.Now()
			got, err := post(ctx, server, fmt.Sprintf(`{"like": %d, "k": %d}`, like, 1+like))
			if errors.Is(err, context.Canceled) {
				cancelled.Add(1)
				return
			} else if err != nil || !slices.EqualFunc(got, want[like], isClose) {
				t.Errorf("like %d: got %v, %v, want %v", like, got, err, want[like])
			}
			answered.Add(1)
			latency.Store(int64(time.Since(began)))
		}
		// run returns the memory in use once the service is idle.
		run := func(length time.Duration) (heap, device int64) {
			var all sync.WaitGroup
			for client, end := range slices.Repeat([]time.Time{time.Now().Add(length)}, clients) {
				all.Go(func() {
					r := rand.New(rand.NewPCG(uint64(client), uint64(length)))
					for ask(r); time.Now().Before(end) && !t.Failed(); {
						ask(r)
					}
				})
			}
			all.Wait()
			for range mostSearches {
				s.running <- struct{}{}
				defer func() { <-s.running }()
			}
			return heapBytes(), q.Stats().BytesInUse
		}
		heap, device := run(length / 5)
		laterHeap, laterDevice := run(length - length/5)
		t.Logf("%d answered and %d cancelled; heap %d, then %d; %v", answered.Load(), cancelled.Load(), heap, laterHeap, &s.counters)
		if laterDevice != device || *load > 0 && laterHeap > heap+1<<20 || s.counters.Get("failed") != nil {
			t.Errorf("the device's memory went from %d to %d, or the heap grew, or a search failed", device, laterDevice)
		}
	})
}

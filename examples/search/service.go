package main

import (
	"context"
	"encoding/json"
	"errors"
	"expvar"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/sickle/sickle"
)

const (
	mostMatches = 100
	// mostSearches keeps the device busy, and bounds the memory that requests take. The rest wait in line.
	mostSearches = 4
)

type service struct {
	index    *index
	device   *sickle.Queue // only for its ID and its counters
	deadline time.Duration
	running  chan struct{}
	counters expvar.Map
}

// newService compiles the kernels and sends the index, so that the first request does not wait for that.
func newService(q *sickle.Queue, x *index, deadline time.Duration) (*service, error) {
	s := &service{index: x, device: q, deadline: deadline, running: make(chan struct{}, mostSearches)}
	s.counters.Set("device_bytes", expvar.Func(func() any { return q.Stats().BytesInUse }))
	// A kernel that a context can stop is not the one that runs without.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// A kernel is compiled anew for a few kinds of launch, so try the sizes that will come.
	for _, k := range []int{1, 2, 5, 10, 25, mostMatches} {
		if _, err := s.search(ctx, invented(0, x.dimensions), min(k, x.n)); err != nil {
			return nil, fmt.Errorf("warming up: %w", err)
		}
	}
	return s, nil
}

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", s.serveSearch)
	mux.HandleFunc("GET /counters", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, s.counters.String())
	})
	return mux
}

// search gives each request a queue of its own. That is cheap, and keeps its errors from other requests.
func (s *service) search(ctx context.Context, query []float32, k int) ([]match, error) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	q, err := sickle.NewQueue(sickle.On(s.device.Device().ID()))
	if err != nil {
		return nil, err
	}
	matches, err := s.index.nearest(ctx, q, query, k)
	stats := q.Stats()
	s.counters.Add("launches", stats.Launches)
	s.counters.Add("compiles", stats.Compiles)
	s.counters.AddFloat("compile_seconds", stats.CompileTime.Seconds())
	s.counters.Add("bytes_to_device", stats.BytesToDevice)
	return matches, errors.Join(err, q.Close())
}

func (s *service) serveSearch(w http.ResponseWriter, r *http.Request) {
	fail := func(counter string, status int, err error) {
		s.counters.Add(counter, 1)
		http.Error(w, err.Error(), status)
	}
	query, k, err := s.parse(w, r)
	if err != nil {
		fail("refused", http.StatusBadRequest, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.deadline)
	defer cancel()
	switch matches, err := s.search(ctx, query, k); {
	case errors.Is(err, context.Canceled):
		fail("cancelled", http.StatusServiceUnavailable, err)
	case errors.Is(err, context.DeadlineExceeded):
		fail("late", http.StatusServiceUnavailable, err)
	case err != nil:
		fail("failed", http.StatusInternalServerError, err)
	default:
		s.counters.Add("answered", 1)
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(matches) // it fails only if the client has gone
	}
}

// request has either a vector, or the number of an embedding to search with.
type request struct {
	Vector []float32 `json:"vector,omitempty"`
	Like   *int      `json:"like,omitempty"`
	K      int       `json:"k"`
}

// parse returns a query of length 1, and how many matches to find.
func (s *service) parse(w http.ResponseWriter, r *http.Request) (query []float32, k int, err error) {
	x, asked := s.index, request{K: 5}
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1024+64*int64(x.dimensions)))
	body.DisallowUnknownFields()
	if err := body.Decode(&asked); err != nil {
		return nil, 0, fmt.Errorf("reading the request: %w", err)
	}
	switch query = asked.Vector; {
	case asked.K < 1 || asked.K > mostMatches:
		return nil, 0, fmt.Errorf("k must be from 1 to %d", mostMatches)
	case (query == nil) == (asked.Like == nil):
		return nil, 0, errors.New("give either vector or like")
	case asked.Like != nil && (*asked.Like < 0 || *asked.Like >= x.n):
		return nil, 0, fmt.Errorf("like must be from 0 to %d", x.n-1)
	case asked.Like != nil:
		query = invented(*asked.Like, x.dimensions)
	case len(query) != x.dimensions:
		return nil, 0, fmt.Errorf("vector has %d numbers, not %d", len(query), x.dimensions)
	}
	var length float64
	for _, v := range query {
		length = math.Hypot(length, float64(v))
	}
	if length == 0 {
		return nil, 0, errors.New("vector is zero, and so has no direction")
	}
	for d, v := range query {
		query[d] = float32(float64(v) / length)
	}
	return query, min(asked.K, x.n), nil
}

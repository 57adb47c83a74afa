package subprocess

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
	ht "custody/shared/extract/subprocess/subprocesstest"
)

func TestMain(m *testing.M) {
	if Invoked() {
		os.Exit(Serve(ht.Formats()))
	}
	os.Exit(m.Run())
}

// A recorder writes down what it receives.
type recorder struct {
	text, children bytes.Buffer
	onEnd          func() error
}

func (r *recorder) Write(p []byte) (int, error) { return r.text.Write(p) }

func (r *recorder) BeginChild(parent evidence.Type, child extract.Child) (io.Writer, error) {
	r.children.WriteString("<" + child.Path + ">")
	return &r.children, nil
}

func (r *recorder) EndChild(*evidence.Fault) error {
	r.children.WriteString(";")
	if r.onEnd != nil {
		return r.onEnd()
	}
	return nil
}

func newPool(t testing.TB, config Config) *Pool {
	pool := NewPool(config)
	t.Cleanup(func() { pool.Close() })
	return pool
}

func textOf(t *testing.T, pool *Pool, job extract.Job) string {
	t.Helper()
	var got recorder
	if result, err := pool.Extract(t.Context(), job, &got); err != nil || result.Fault != nil {
		t.Errorf("got %v, %v", result.Fault, err)
	}
	return got.text.String()
}

func pidOf(t *testing.T, pool *Pool, steps ...ht.Step) int {
	t.Helper()
	pid, err := strconv.Atoi(textOf(t, pool, extract.Job{Data: ht.File(append(steps, ht.PID)...)}))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestSameAsInProcess(t *testing.T) {
	large := ht.File(ht.Text("é€😀\xff", 100_000), ht.Child("caf\xe9", 300_000), ht.Child("none", 0), ht.Child("b", 1),
		ht.Text(strings.Repeat("x", 400_000), 1))
	path := filepath.Join(t.TempDir(), "spool")
	if err := os.WriteFile(path, large, 0o600); err != nil {
		t.Fatal(err)
	}
	pool := newPool(t, Config{Size: 1})
	for name, job := range map[string]extract.Job{
		"data":         {Data: large},
		"path":         {Path: path},
		"resumed":      {Data: large, Skip: 2},
		"limited":      {Data: large, Limits: extract.Limits{Expanded: 100, Text: 1000}},
		"switched off": {Data: large, Off: []string{"test"}},
		"empty":        {},
		"long name":    {Data: ht.File(ht.Child(strings.Repeat("n", 3*bufferSize), 1))},
	} {
		t.Run(name, func(t *testing.T) {
			var want, got recorder
			wantResult, wantErr := readers.New(ht.Formats()).Extract(t.Context(), job, &want)
			result, err := pool.Extract(t.Context(), job, &got)
			if err != nil || wantErr != nil || !reflect.DeepEqual(result, wantResult) {
				t.Errorf("got %+v, %v; want %+v, %v", result, err, wantResult, wantErr)
			}
			if got.text.String() != want.text.String() || got.children.String() != want.children.String() {
				t.Error("the text or the children differ")
			}
		})
	}
}

func TestBreakdownCostsOneJob(t *testing.T) {
	pool := newPool(t, Config{Size: 1})
	for _, c := range []struct {
		step   ht.Step
		limits extract.Limits
		want   extract.Breakdown
	}{
		{
			ht.Spin, extract.Limits{Time: 500 * time.Millisecond},
			extract.Breakdown{Code: evidence.Timeout, Detail: "The reader was stopped at the time limit of 500ms."},
		},
		{ht.Overflow, extract.Limits{}, extract.Breakdown{Code: evidence.Crashed, Detail: "The reader overflowed its stack."}},
		{ht.Exhaust, extract.Limits{Memory: 96 << 20}, extract.Breakdown{Code: evidence.Crashed, Detail: outOfMemory}},
		{ht.Panic, extract.Limits{}, extract.Breakdown{Code: evidence.Crashed, Detail: "The reader crashed in subprocesstest.read."}},
		{ht.Exit, extract.Limits{}, extract.Breakdown{Code: evidence.Crashed, Detail: "The reader's process died (exit status 7)."}},
	} {
		t.Run(string(c.step), func(t *testing.T) {
			for children, file := range map[string][]byte{"": ht.File(c.step), "<a>aa;": ht.File(ht.Child("a", 2), c.step)} {
				var got recorder
				result, err := pool.Extract(t.Context(), extract.Job{Data: file, Limits: c.limits}, &got)
				if broke, ok := errors.AsType[*extract.Breakdown](err); !ok || *broke != c.want {
					t.Errorf("got %#v, want %v", err, c.want)
				}
				if result.Metadata.MediaType != ht.MediaType || result.Metadata.Extractor != "test/1" ||
					got.children.String() != children {
					t.Errorf("kept %+v and children %q", result.Metadata, &got.children)
				}
				pidOf(t, pool)
			}
		})
	}
}

func TestWhatTheClockLeavesOut(t *testing.T) {
	const limit = time.Second
	third := ht.Sleep(limit / 3)
	children := []ht.Step{third, ht.Child("a", 1), third, ht.Child("b", 1), third, ht.Child("c", 1), third}
	for name, c := range map[string]struct {
		steps    []ht.Step
		skip     int64
		receiver time.Duration
	}{
		"start-up":         {steps: []ht.Step{ht.Untimed(limit * 3 / 2)}},
		"earlier children": {steps: children},
		"skipped children": {steps: children, skip: 3},
		"the receiver":     {steps: []ht.Step{ht.Child("a", 1), ht.Text("x", 4<<20)}, receiver: limit * 3 / 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := recorder{onEnd: func() error { time.Sleep(c.receiver); return nil }}
			job := extract.Job{Data: ht.File(c.steps...), Skip: c.skip, Limits: extract.Limits{Time: limit}}
			if _, err := newPool(t, Config{}).Extract(t.Context(), job, &got); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestHelperIsReusedUntilBloated(t *testing.T) {
	if pool := newPool(t, Config{}); pidOf(t, pool, ht.Sleep(5*tick)) != pidOf(t, pool) {
		t.Error("a lean helper was replaced")
	}
	if pool := newPool(t, Config{Bloat: 1}); pidOf(t, pool, ht.Sleep(10*tick)) == pidOf(t, pool) {
		t.Error("a bloated helper was kept")
	}
}

func TestIdleDeathCostsNothing(t *testing.T) {
	pool := newPool(t, Config{Size: 1})
	first := pidOf(t, pool)
	if err := pool.idle[0].cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if pidOf(t, pool) == first {
		t.Error("a dead helper answered")
	}
}

func TestSizeBoundsHelpers(t *testing.T) {
	pool := newPool(t, Config{Size: 2})
	var jobs sync.WaitGroup
	for i := range 20 {
		jobs.Go(func() {
			if got := textOf(t, pool, extract.Job{Data: ht.File(ht.Text("x", i))}); len(got) != i {
				t.Errorf("job %d got %q", i, got)
			}
		})
	}
	jobs.Wait()
	if len(pool.live) > 2 {
		t.Errorf("%d helpers", len(pool.live))
	}
}

func TestInterruptedJob(t *testing.T) {
	full := errors.New("disk full")
	for _, want := range []error{context.Canceled, ErrClosed, full} {
		t.Run(want.Error(), func(t *testing.T) {
			pool := newPool(t, Config{Size: 1})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			got := recorder{onEnd: map[error]func() error{
				context.Canceled: func() error { cancel(); return nil },
				ErrClosed:        pool.Close,
				full:             func() error { return full },
			}[want]}
			if _, err := pool.Extract(ctx, extract.Job{Data: ht.File(ht.Child("a", 1), ht.Spin)}, &got); !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
			if len(pool.live) > 0 {
				t.Error("the helper was kept")
			}
		})
	}
}

func TestPasswordsOnDemand(t *testing.T) {
	pool, fetches := newPool(t, Config{}), 0
	job := extract.Job{Data: ht.File(), Passwords: func() ([]string, error) { fetches++; return []string{"one", "two"}, nil }}
	textOf(t, pool, job)
	if fetches != 0 {
		t.Error("fetched for a file that needs none")
	}
	job.Data = ht.File(ht.Passwords, ht.Passwords)
	if got := textOf(t, pool, job); got != "one\ntwoone\ntwo" || fetches != 1 {
		t.Errorf("got %q after %d fetches", got, fetches)
	}
	if got := textOf(t, pool, extract.Job{Data: job.Data}); got != "" {
		t.Errorf("the next job was given %q", got)
	}
	throttled := errors.New("throttled")
	job.Passwords = func() ([]string, error) { return nil, throttled }
	if _, err := pool.Extract(t.Context(), job, new(recorder)); !errors.Is(err, throttled) {
		t.Errorf("got %v", err)
	}
}

func TestMissingFileIsTheMachines(t *testing.T) {
	result, err := newPool(t, Config{}).Extract(t.Context(), extract.Job{Path: filepath.Join(t.TempDir(), "gone")}, new(recorder))
	if _, broke := errors.AsType[*extract.Breakdown](err); err == nil || broke || result.Fault != nil {
		t.Errorf("got %v, %#v", result.Fault, err)
	}
}

func TestEnvironmentHoldsNoCredentials(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
	t.Setenv("CUSTODY_CACHE", "/some/cache")
	got := textOf(t, newPool(t, Config{}), extract.Job{Data: ht.File(ht.Environment)})
	if strings.Contains(got, "dummy-secret") || !strings.Contains(got, "CUSTODY_CACHE=/some/cache") {
		t.Errorf("the helper's environment is %q", got)
	}
}

func BenchmarkSmallJob(b *testing.B) {
	pool := newPool(b, Config{Size: 1})
	job := extract.Job{Data: ht.File(ht.Text(strings.Repeat("word ", 400), 1)),
		Limits: extract.Limits{Time: time.Minute, Memory: 1 << 30}}
	var got recorder
	b.ReportAllocs()
	for b.Loop() {
		got.text.Reset()
		if _, err := pool.Extract(b.Context(), job, &got); err != nil {
			b.Fatal(err)
		}
	}
}

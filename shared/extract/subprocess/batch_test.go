package subprocess

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"custody/shared/extract"
	ht "custody/shared/extract/subprocess/subprocesstest"
)

// An answer is all that one job gave.
type answer struct {
	text, children string
	brokeDown      bool
}

// together runs the jobs as one batch, in their order.
func together(t *testing.T, jobs []extract.Job) []answer {
	pool := newPool(t, Config{Size: 1})
	line := pool.jobs
	if err := line.acquire(t.Context()); err != nil {
		t.Fatal(err)
	}
	answers := make([]answer, len(jobs))
	var group sync.WaitGroup
	for i, job := range jobs {
		group.Go(func() {
			var got recorder
			_, err := pool.Extract(t.Context(), job, &got)
			_, brokeDown := errors.AsType[*extract.Breakdown](err)
			if err != nil && !brokeDown {
				t.Errorf("job %d: %v", i, err)
			}
			answers[i] = answer{text: got.text.String(), children: got.children.String(), brokeDown: brokeDown}
		})
		for queued := 0; queued <= i; runtime.Gosched() {
			line.mu.Lock()
			queued = len(line.waiting)
			line.mu.Unlock()
		}
	}
	line.release()
	group.Wait()
	return answers
}

func TestAJobThatBreaksDownInABatchCostsItsNeighboursNothing(t *testing.T) {
	neighbours := []struct {
		steps []ht.Step
		want  answer
	}{
		{steps: []ht.Step{ht.Text("short", 1)}, want: answer{text: "short"}},
		{steps: []ht.Step{ht.Child("a", 2), ht.Text("after a child", 1)}, want: answer{text: "after a child", children: "<a>aa;"}},
	}
	for _, step := range []ht.Step{ht.Exit, ht.Panic, ht.Spin} {
		for name, before := range map[string][]ht.Step{"at once": nil, "after a child": {ht.Child("b", 1)}} {
			t.Run(fmt.Sprint(step, " ", name), func(t *testing.T) {
				t.Parallel()
				limits := extract.Limits{Time: 2 * time.Second}
				var jobs []extract.Job
				var want []answer
				for _, i := range []int{0, 1, 0, -1, 0, 1} {
					if i >= 0 {
						jobs = append(jobs, extract.Job{Data: ht.File(neighbours[i].steps...), Limits: limits})
						want = append(want, neighbours[i].want)
						continue
					}
					jobs = append(jobs, extract.Job{Data: ht.File(append(before, step)...), Limits: limits})
					want = append(want, answer{brokeDown: true})
					if before != nil {
						want[len(want)-1].children = "<b>b;"
					}
				}
				for i, got := range together(t, jobs) {
					if got != want[i] {
						t.Errorf("job %d gave %+v, want %+v", i, got, want[i])
					}
				}
			})
		}
	}
}

func TestEachJobOfABatchGetsItsOwnPasswords(t *testing.T) {
	passwords := []string{"first", "second", "third"}
	var jobs []extract.Job
	for _, password := range passwords {
		jobs = append(jobs, extract.Job{Data: ht.File(ht.Passwords), Passwords: func() ([]string, error) { return []string{password}, nil }})
	}
	for i, got := range together(t, jobs) {
		if got.text != passwords[i] {
			t.Errorf("job %d was given %q", i, got.text)
		}
	}
}

func TestANestedJobDoesNotWaitForItsParentsHelper(t *testing.T) {
	pool := newPool(t, Config{Size: 1})
	var nested string
	parent := recorder{onEnd: func() error {
		nested = textOf(t, pool, extract.Job{Data: ht.File(ht.Text("inner", 1)), Nested: true})
		return nil
	}}
	if _, err := pool.Extract(t.Context(), extract.Job{Data: ht.File(ht.Child("a", 1))}, &parent); err != nil || nested != "inner" {
		t.Errorf("the nested job gave %q, and its parent %v", nested, err)
	}
}

package meter

import "testing"

func three(yield func(int64, error) bool) {
	_ = yield(0, nil) && yield(1, nil) && yield(2, nil)
}

func TestTheInnermostStepIsRead(t *testing.T) {
	ctx := With(t.Context(), new(Meter))
	for done := range Count(ctx, "Culling", "families", 3, three) {
		for range Count(ctx, "Reading", "items", 0, three) {
			if got, _ := Read(ctx); got.Doing != "Reading" {
				t.Errorf("inside, got %+v", got)
			}
			break
		}
		if got, _ := Read(ctx); got.Doing != "Culling" || got.Done != done || got.Total != 3 {
			t.Errorf("after %d, got %+v", done, got)
		}
	}
	if got, underWay := Read(ctx); underWay {
		t.Errorf("at the end, got %+v", got)
	}
}

func TestALoopNeedsNoMeter(t *testing.T) {
	seen := 0
	for range Count(t.Context(), "Culling", "families", 3, three) {
		seen++
	}
	if seen != 3 {
		t.Errorf("saw %d values", seen)
	}
}

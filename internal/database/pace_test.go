package database_test

import (
	"testing"
	"time"

	"github.com/waybill/waybill/internal/database"
)

func TestAPaceGrowsByStepsAndFallsAtOnce(t *testing.T) {
	var pace database.Pace
	for _, step := range []struct {
		count int
		took  time.Duration
		next  int
	}{
		{1, 0, 4},
		{4, time.Millisecond, 16},
		{16, time.Millisecond, 64},
		{2, time.Millisecond, 64}, // the few that were left over
		{64, 32 * time.Second, 3},
		{3, time.Minute, 1},
	} {
		if pace.Note(step.count, step.took); pace.AtOnce() != step.next {
			t.Fatalf("after %d in %s, %d go at once; want %d", step.count, step.took, pace.AtOnce(), step.next)
		}
	}
}

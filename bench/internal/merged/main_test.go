package merged_test

import (
	"io"
	"log"
	"runtime"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // StateChangeConf logs every poll
	// It also makes timers that are already due. In a bubble, two at once can crash the race detector.
	runtime.GOMAXPROCS(1)
	goleak.VerifyTestMain(m)
}

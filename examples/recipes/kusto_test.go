package recipes_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
)

// fakeKusto is one cluster. It accepts a script while it is busy, and fails it at the poll.
type fakeKusto struct {
	scriptTime time.Duration

	mu         sync.Mutex // guards everything below
	busyUntil  time.Time
	pollFaults faults
	scripts    map[string]scriptRun
	runs       int
}

type scriptRun struct {
	cluster *fakeKusto
	tag     string
	end     time.Time // zero: it met a busy cluster
}

func (k *fakeKusto) CreateOrUpdate(ctx context.Context, id string, script recipes.Script) (recipes.Poller, error) {
	if _, ok := ctx.Deadline(); !ok {
		return nil, errors.New("a deadline is required")
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	run := scriptRun{cluster: k, tag: script.ForceUpdateTag}
	if !time.Now().Before(k.busyUntil) {
		run.end = time.Now().Add(k.scriptTime)
		k.busyUntil, k.scripts[id] = run.end, run
		k.runs++
	}
	return run, nil
}

func (r scriptRun) PollUntilDone(context.Context) error {
	r.cluster.mu.Lock()
	err := r.cluster.pollFaults.next()
	r.cluster.mu.Unlock()
	switch {
	case err != nil:
		return err
	case r.end.IsZero():
		return errors.New(`polling failed: Code="ServiceIsInMaintenance" Message="The cluster is in maintenance."`)
	}
	time.Sleep(time.Until(r.end))
	return nil
}

func (k *fakeKusto) Get(_ context.Context, id string) (recipes.Script, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	run, ok := k.scripts[id]
	switch {
	case !ok:
		return recipes.Script{}, azureError(404, "ResourceNotFound")
	case time.Now().Before(run.end):
		return recipes.Script{ForceUpdateTag: run.tag, ProvisioningState: "Creating"}, nil
	}
	return recipes.Script{ForceUpdateTag: run.tag, ProvisioningState: "Succeeded"}, nil
}

func TestEachScriptRunsOnceAndToItsEnd(t *testing.T) {
	for _, tt := range []struct {
		name                 string
		scriptTime, stranger time.Duration
		pollFaults           faults
	}{
		{name: "alone", scriptTime: 3 * time.Second},
		{name: "a stranger has the cluster", scriptTime: 3 * time.Second, stranger: time.Minute},
		{name: "polls fail", scriptTime: 3 * time.Second, pollFaults: faults{azureError(429, "TooManyRequests"), azureError(503, "ServiceUnavailable")}},
		{name: "a poll is busy while a long script runs", scriptTime: 5 * time.Minute, pollFaults: faults{azureError(409, "AnotherOperationInProgress")}},
	} {
		bubble.Run(t, tt.name, func(t *testing.T) {
			cluster := &fakeKusto{
				scriptTime: tt.scriptTime, busyUntil: time.Now().Add(tt.stranger),
				pollFaults: tt.pollFaults, scripts: map[string]scriptRun{},
			}
			together(10, func(i int) {
				id := fmt.Sprintf("%sMicrosoft.Kusto/%s/c/databases/d%d/scripts/s", providers, []string{"clusters", "Clusters"}[i%2], i)
				assert.NoError(t, recipes.CreateScript(t.Context(), cluster, id, ".show tables"))
				script, _ := cluster.Get(t.Context(), id)
				assert.Equal(t, "Succeeded", script.ProvisioningState)
			})
			assert.Equal(t, 10, cluster.runs)
		})
	}
}

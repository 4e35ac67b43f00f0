package throttled

import (
	"slices"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
)

const ms, second = time.Millisecond, time.Second

var (
	interceptors = []Client{AWS, AzureChanges, Google, REST}
	noFailure    = failures.to(0)
)

// Goals are those that the tests assert.
func Goals() []Goal {
	var buckets, noisy []Scenario
	for _, b := range []Scenario{EC2Reads, EC2Changes, ARMReads, ARMWrites, Route53} {
		buckets = append(buckets, b, b.RetryAfter(), b.Stranger(), b.Stranger().RetryAfter())
		noisy = append(noisy, b.Noisy(0.05))
	}
	policy := func(scenarios ...Scenario) []Series { return through(crowds(usualCalls, scenarios...), 3, Policy) }
	someSlow := []Trial{Demand{Size: 10, Refill: 5, Times: 2, Deadline: 3 * second, Latency: 100 * ms, Slow: 10 * second}.Run}

	return []Goal{
		{"10 to 1,000 callers under the rate limits of EC2, ARM and Route 53", policy(buckets...), []Bound{overLimit.to(1.10), rejections.to(10), noFailure}},
		{"the same, with 5% random 429s", policy(noisy...), []Bound{overLimit.to(1.15), rejections, noFailure}},
		{
			"a quota of 100 or 300 for each minute", policy(FixedMinute(100), FixedMinute(300), FixedMinute(300).RetryAfter()),
			[]Bound{overLimit.to(1.15), rejections.to(15), noFailure},
		},
		{
			"a quota of 600 to 1,500 for each minute",
			slices.Concat(
				through(crowds(windowCalls, FixedMinute(600), FixedMinute(1000), FixedMinute(1500)), 5, Policy),
				through([]Trial{crowd(FixedMinute(900), 100, 1350)}, 5, AWS, Google, REST)),
			[]Bound{late.to(8), rejections.to(15), noFailure},
		},
		{"a bucket of 50 that charges for rejections", policy(EC2Changes.Charging()), []Bound{overLimit.to(1.15), rejections.to(10), noFailure}},
		{"no limit, or one stray 429", policy(Unlimited, Unlimited.Stray()), []Bound{waits.to(0)}},
		{
			"200 callers, and 60 requests in 3 minutes, rejected ones included",
			slices.Concat(
				through([]Trial{crowd(Sliding(60, 3*time.Minute), 200, usualCalls)}, 3, Policy),
				through([]Trial{crowd(Sliding(60, 3*time.Minute), 200, 600)}, 3, AWS)),
			[]Bound{noFailure},
		},
		{"200 waiters with `Confirmations: 3`", through([]Trial{runWaiters}, 3, Waiter), []Bound{rejections.to(25), noFailure}},
		{
			"demand of 1.2 to 3 times the limit, with deadlines of a few seconds",
			through(overload, 3, Policy, AWS, Google, REST), []Bound{ofLimit.to(95), timedOut.to(1)},
		},
		{"the same, where one call in ten takes 10 s", through(someSlow, 3, Policy, AWS, AzureChanges, Google, REST), []Bound{ofLimit.to(95), timedOut}},
		{
			"a healthy table, resource provider, instance or account beside a hot one",
			slices.Concat(through(hotResource, 3, AWS, AzureChanges, Google), named(", two accounts", through(hotAccount, 3, AWS, REST))),
			[]Bound{ofOwnRate.to(85)},
		},
		{
			"one limit that ten tables or resources share", through([]Trial{crowd(EC2Changes, 50, 800)}, 3, AWS, Google, REST),
			[]Bound{overLimit.to(1.10), rejections.to(15), noFailure},
		},
		{
			"200 or 2,000 calls at once through `awssdk.Middleware`", through([]Trial{crowd(EC2Changes, 200, 200), crowd(EC2Changes, 2000, 2000)}, 3, AWS),
			[]Bound{overLimit.to(1.15), noFailure},
		},
		{
			"Route 53's one limit, which four operations share",
			through([]Trial{trial(Route53, Load{Callers: 200, Calls: 600, Operations: operations, Latency: usualLatency})}, 3, AWS, AWSOneThrottle),
			[]Bound{noFailure, overLimit},
		},
		{
			"a blip of 429s, of 0.1 to 5 s, in a run of 5 s or more",
			through([]Trial{blip(100*ms, 10), blip(second, 50), blip(300*ms, 30), blip(5*second, 50)}, 3, Policy),
			[]Bound{overAlone.to(1.2)},
		},
	}
}

// ReportedGoals are not asserted: they take too long, rest on luck too much, are not met, or have no limit.
func ReportedGoals() []Goal {
	var reads, noise []Trial
	for _, callers := range []int{50, 1000, 4000} {
		reads = append(reads, crowd(ARMReads, callers, 4000), crowd(ARMReads.RetryAfter(), callers, 4000))
	}
	for _, share := range []float64{0.12, 0.2} {
		noise = append(noise, mean(10, Unlimited.Noisy(share), 10, 1800), mean(10, Unlimited.Noisy(share), 50, 6000),
			mean(10, Unlimited.Noisy(share), 200, 20_000), mean(10, Route53.Noisy(share), 20, 600))
	}
	var accounts []Trial
	for _, n := range []int{2, 10} {
		accounts = append(accounts, trial(EC2Changes, Load{Callers: 100, Calls: 1000, Accounts: n, Latency: usualLatency}))
	}
	return []Goal{
		{
			"demand over the limit, with deadlines, through `azure.Policy`, where azcore's own retries pass no Throttle",
			through(overload, 3, AzureChanges), []Bound{ofLimit.to(95), timedOut.to(1)},
		},
		{"4,000 reads through `azure.Policy`, at azcore's defaults", through(reads, 2, AzureReads), []Bound{noFailure, overLimit.to(1.2)}},
		{
			"12% or 20% random 429s, over 30 s or more",
			slices.Concat(through(noise, 1, Policy), through([]Trial{mean(10, Unlimited.Noisy(0.2), 10, 1000)}, 1, interceptors...)),
			[]Bound{overAlone.to(1.25)},
		},
		{
			"buckets of 100 to 250 that charge for rejections",
			through(crowds(usualCalls, EC2Reads.Charging(), ARMWrites.Charging(), ARMReads.Charging()), 3, Policy),
			[]Bound{withDebt.to(1.15), rejections.to(10), noFailure},
		},
		{"a blip of 1 s, through the interceptors", through([]Trial{blip(second, 50)}, 1, interceptors...), []Bound{overAlone.to(1.2)}},
		{"a blip of 0.1 s, in a run of a second", through([]Trial{mean(3, Unlimited.Blip(100*ms), 1000, usualCalls)}, 1, Policy), []Bound{overAlone}},
		{"a healthy resource beside a hot one that no error names", through(hotResource, 1, Policy, REST), []Bound{ofOwnRate}},
		{"one limit that 2 or 10 credentials share", through(accounts, 3, AWS, REST), []Bound{overLimit, rejections, failures}},
	}
}

var (
	overload = []Trial{
		Demand{Size: 10, Refill: 10, Times: 1.2, Deadline: 5 * second, Latency: 200 * ms}.Run,
		Demand{Size: 20, Refill: 5, Times: 2, Deadline: 4 * second, Latency: 250 * ms}.Run,
		Demand{Size: 5, Refill: 3, Times: 3, Deadline: 3 * second, Latency: 100 * ms}.Run,
	}
	hotResource = []Trial{Neighbours{Unlimited.HotResource(5, 2).RetryAfter(), fakelimit.Request{Resource: 1}, 40, 2, 30 * second}.Run}
	hotAccount  = []Trial{Neighbours{Route53.HotAccount(), fakelimit.Request{Account: 1}, 40, 2, 30 * second}.Run}
)

// windowCalls fills no window exactly. If it did, one late answer would cost any client another minute.
const windowCalls = 2450

func named(suffix string, all []Series) []Series {
	for i := range all {
		all[i].Name += suffix
	}
	return all
}

func trial(s Scenario, l Load) Trial {
	return func(t *testing.T, way Way, seed uint64) Result {
		l.Seed = seed
		return Run(t, way, s, l)
	}
}

func crowd(s Scenario, callers, calls int) Trial {
	return trial(s, Load{Callers: callers, Calls: calls, Latency: usualLatency})
}

// crowds has a trial of each scenario for 10, 50, 200 and 1,000 callers.
func crowds(calls int, scenarios ...Scenario) (all []Trial) {
	for _, s := range scenarios {
		for _, callers := range []int{10, 50, 200, 1000} {
			all = append(all, crowd(s, callers, calls))
		}
	}
	return all
}

// mean is the mean time of some runs. One run would say little: it ends with its unluckiest call.
func mean(runs int, s Scenario, callers, calls int) Trial {
	one := crowd(s, callers, calls)
	return func(t *testing.T, way Way, seed uint64) (r Result) {
		for i := range uint64(runs) {
			r.Took += one(t, way, seed*uint64(runs)+i).Took / time.Duration(runs)
		}
		return r
	}
}

// blip is a run of 5 s or more, with a blip of d in its middle.
func blip(d time.Duration, callers int) Trial {
	return mean(2, Unlimited.Blip(d), callers, max(50*callers, 1000))
}

package classify

// rank orders the kinds of joined errors; the highest speaks for them all. A
// permanent kind comes first, as repeating cannot cure it. Then come the kinds
// that are retried, the one with the shortest default window first.
var rank = map[Kind]int{Invalid: 8, Denied: 7, Quota: 6, Outdated: 5, Propagating: 4, Transient: 3, Throttled: 2, Busy: 1}

// A join combines the verdicts of failures that stand side by side.
type join struct {
	leader Verdict // with the flags and the delay of all
	count  int
	mixed  bool
}

func (j *join) add(v Verdict) {
	if j.count++; j.count == 1 {
		j.leader = v
		return
	}
	old := j.leader
	j.mixed = j.mixed || v.Kind != old.Kind
	if rank[v.Kind] > rank[old.Kind] {
		j.leader = v
	}
	j.leader.Ambiguous = old.Ambiguous || v.Ambiguous
	j.leader.Final = old.Final || v.Final
	j.leader.RetryAfter = max(old.RetryAfter, v.RetryAfter)
}

func (j *join) verdict() Verdict {
	v := j.leader
	if j.mixed && rank[v.Kind] == 0 {
		return Verdict{Ambiguous: v.Ambiguous, Final: v.Final, RetryAfter: v.RetryAfter, Reason: "joined errors disagree"}
	}
	return v
}

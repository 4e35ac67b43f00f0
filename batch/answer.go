package batch

import "github.com/cloudmut/cloudmut/internal/fault"

// advance moves the calls that are still wanted to stage s, and returns them.
// A caller whose context has ended is as good as gone, though it may not have woken yet.
func (r *round[Req, Res]) advance(part []*call[Req, Res], s stage) []*call[Req, Res] {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := make([]*call[Req, Res], 0, len(part))
	for _, c := range part {
		if !c.gone && c.ctx.Err() == nil {
			c.stage, wanted = s, append(wanted, c)
		}
	}
	return wanted
}

// answer has fill give each call that still waits its result. It reports whether there was one.
func (r *round[Req, Res]) answer(part []*call[Req, Res], fill func(i int, c *call[Req, Res])) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.untold)
	for i, c := range part {
		if !c.gone && c.stage != done {
			fill(i, c)
			c.stage, r.untold = done, append(r.untold, c)
		}
	}
	return len(r.untold) > before
}

func (r *round[Req, Res]) fail(part []*call[Req, Res], err error) {
	r.answer(part, func(_ int, c *call[Req, Res]) { c.result.Err = err })
}

// collapse carries a panic to every caller of the round that has no result.
func (r *round[Req, Res]) collapse(f *fault.Fault) {
	if r.calls == nil {
		r.take(r.MaxSize) // it came during the wait for the key, and would again
	}
	if !r.answer(r.calls, func(_ int, c *call[Req, Res]) { c.fault = f }) {
		f.Orphan(r.ctx)
	}
}

func (r *round[Req, Res]) tell() {
	for _, c := range r.untold {
		close(c.answered)
	}
	r.untold = nil
}

package locktest

import "time"

func cooldownIsWaitedOutByTheNext(s *suite) {
	b, other := s.open(), s.open()
	held := s.take(b, s.exclusive())
	early := s.start(other, s.exclusive())
	s.waits(early, "with the key held")
	since := time.Now()
	s.release(held, brief)
	s.notBefore(early, since, brief, "having waited since before the Release")

	held, since = s.take(b, s.exclusive()), time.Now()
	s.release(held, brief)
	s.notBefore(s.start(other, s.exclusive()), since, brief, "having come after the Release")

	s.release(s.take(b, s.exclusive()), quiet)
	s.becomes(false, other, s.exclusive(), "after a cool-down that nobody waited for")
}

func cooldownKeepsTheMode(s *suite) {
	b, other := s.open(), s.open()
	s.release(s.take(b, s.shared()), endless)
	s.isOpen(other, s.shared(), "during a shared cool-down")
	_ = s.isLocked(other, s.exclusive(), "during a shared cool-down")

	s.key += "/exclusive"
	s.release(s.take(b, s.exclusive()), endless)
	_ = s.isLocked(other, s.shared(), "during an exclusive cool-down")
	_ = s.isLocked(b, s.exclusive(), "during an exclusive cool-down")
}

func releaseReplacesTheClaimsCooldown(s *suite) {
	b, other := s.open(), s.open()
	c := s.exclusive()
	c.Cooldown = endless
	s.release(s.take(b, c), 0)
	s.isOpen(other, s.exclusive(), "after a Release with no cool-down")
	s.release(s.take(b, c), quiet)
	s.granted(s.start(other, s.exclusive()), "after a Release with a short cool-down")
}

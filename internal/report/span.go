package report

import "time"

// span is the stretch of guest time that a drawing covers.
type span struct {
	from, to time.Duration
	origin   time.Duration // its labels count from here
}

func (s span) length() time.Duration { return s.to - s.from }

func (s span) holds(t time.Duration) bool { return s.from <= t && t <= s.to }

// at returns how far along t lies, in percent. A time outside lies at the edge.
func (s span) at(t time.Duration) float64 {
	return 100 * float64(min(max(t, s.from), s.to)-s.from) / float64(s.length())
}

// widened adds a part of the length at both ends, so that what happens there shows, but stays within a run that ended at end.
func (s span) widened(parts, end time.Duration) span {
	margin := max(s.length()/parts, 1)
	s.from = max(0, s.from-margin)
	s.to = max(min(s.to+margin, end), s.to, s.from+1)
	return s
}

// ticks returns round times within the span, at most one more than most.
func (s span) ticks(most int) (ticks []time.Duration) {
	step := time.Duration(1)
	for i := 0; step*time.Duration(most) < s.length(); i++ { // 1, 2, 5, 10...
		if i%3 == 1 {
			step = step / 2 * 5
		} else {
			step *= 2
		}
	}
	for t := s.origin + (s.from-s.origin)/step*step; t <= s.to; t += step {
		if t >= s.from {
			ticks = append(ticks, t)
		}
	}
	return ticks
}

func (v *scenarioView) putAxis(s span, mostTicks int) {
	v.Put(`<div class="scale" aria-hidden="true"><div class="axis">`)
	for _, t := range s.ticks(mostTicks) {
		label := (t - s.origin).String()
		if t == s.origin {
			label = "0"
		}
		if at := s.at(t); at < 98 { // A label at the very edge would be cut.
			v.Put(`<span style="left:{}%">{}</span>`, at, label)
		}
	}
	v.Put(`</div></div>`)
}

package trace

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Condition is a comparison of a signal with a value.
type Condition struct {
	operator  string
	want      Value
	tolerance float64
}

// Condition reads a comparison such as ">=" and "50%". The tolerance is empty
// or, for == and != on a number, how far off still counts as equal.
func (s *Signal) Condition(operator, value, tolerance string) (Condition, error) {
	operators := []string{"==", "!=", "<", "<=", ">", ">="}
	if !slices.Contains(operators, operator) {
		return Condition{}, fmt.Errorf("unknown comparison %q; expected one of: %s", operator, strings.Join(operators, " "))
	}
	c := Condition{operator: operator}
	var err error
	if s.Kind != Measure || !strings.EqualFold(value, "none") {
		if c.want, err = s.Parse(value); err != nil {
			return Condition{}, err
		}
	}
	ordered := operator != "==" && operator != "!="
	if ordered && c.want.State != Known {
		return Condition{}, fmt.Errorf("%s is not a number; compare it with == or !=", value)
	}
	if tolerance == "" {
		return c, nil
	}
	if ordered || s.Kind != Measure || c.want.State != Known {
		return Condition{}, fmt.Errorf("a tolerance goes with == or != on a duty, period or frequency")
	}
	if strings.HasSuffix(tolerance, "%") && s.Unit != Ratio {
		share, err := (&Signal{Name: "a tolerance", Kind: Measure, Unit: Ratio, Max: 1}).Parse(tolerance)
		c.tolerance = share.Number * c.want.Number
		return c, err
	}
	margin, err := s.Parse(tolerance)
	c.tolerance = margin.Number
	return c, err
}

// Holds reports whether v meets the condition. Neither z, x nor "no value" meets
// any comparison with a number, not even !=; and x meets nothing at all.
func (c Condition) Holds(v Value) bool {
	if c.want.State != Known {
		return v.State != Unknown && (v.State == c.want.State) == (c.operator == "==")
	}
	if v.State != Known {
		return false
	}
	want := c.want.Number
	if nearlyEqual(v.Number, min(max(v.Number, want-c.tolerance), want+c.tolerance)) {
		return c.operator == "==" || c.operator == "<=" || c.operator == ">="
	}
	return c.operator == "!=" || c.operator[0] == '<' && v.Number < want || c.operator[0] == '>' && v.Number > want
}

// nearlyEqual forgives the rounding of floating point, and nothing that a
// 32-bit counter can express.
func nearlyEqual(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-12*min(math.Abs(a), math.Abs(b))
}

package e2e

import "testing"

func TestJudge(t *testing.T) { scripts(t, "judge") }

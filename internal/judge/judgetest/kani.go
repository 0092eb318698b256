// Package judgetest writes Kani's reports for tests, which cannot run Kani itself.
package judgetest

import (
	"fmt"
	"strings"
)

// Check is a check or a cover of the function "step", in column 9 of src/lib.rs.
type Check struct {
	Class, Status, Description string
	Line                       int
}

// failures returns 1 if a harness with these checks fails, and 0 if not.
func failures(checks []Check) int {
	for _, c := range checks {
		if c.Status == "FAILURE" {
			return 1
		}
	}
	return 0
}

// KaniLog returns the text output of a run with one harness.
func KaniLog(harness string, checks ...Check) string {
	var text strings.Builder
	count := map[string]int{}
	fmt.Fprintf(&text, "Kani Rust Verifier 0.68.0 (cargo plugin)\nChecking harness %s...\n\nRESULTS:\n", harness)
	for i, c := range checks {
		fmt.Fprintf(&text, "Check %d: step.%s.%d\n\t - Status: %s\n\t - Description: \"%s\"\n\t - Location: src/lib.rs:%d:9 in function step\n\n",
			i+1, c.Class, i+1, c.Status, c.Description, c.Line)
		count[c.Class]++
		count[c.Status]++
	}
	fmt.Fprintf(&text, "\nSUMMARY:\n ** %d of %d failed\n\n", count["FAILURE"], len(checks)-count["cover"])
	if count["cover"] > 0 {
		fmt.Fprintf(&text, " ** %d of %d cover properties satisfied\n\n", count["SATISFIED"], count["cover"])
	}
	failed := failures(checks)
	fmt.Fprintf(&text, "VERIFICATION:- %s\n\nManual Harness Summary:\nComplete - %d successfully verified harnesses, %d failures, 1 total.\n",
		[]string{"SUCCESSFUL", "FAILED"}[failed], 1-failed, failed)
	return text.String()
}

// KaniExport returns the same run in the JSON schema of Kani 0.68.
func KaniExport(harness string, checks ...Check) string {
	listed := make([]string, len(checks))
	for i, c := range checks {
		listed[i] = fmt.Sprintf(`{"function":"step","category":%q,"status":%q,"description":%q,"location":{"file":"src/lib.rs","line":"%d","column":"9"}}`,
			c.Class, c.Status[:1]+strings.ToLower(c.Status[1:]), c.Description, c.Line)
	}
	failed := failures(checks)
	return fmt.Sprintf(`{"metadata":{"version":"1.0"},"harness_metadata":[{"pretty_name":%[1]q}],"error_details":[{"harness_id":%[1]q,"exit_status":""}],
"verification_results":{"summary":{"total_harnesses":1,"executed":1,"status":"completed","failed":%[2]d},
"results":[{"harness_id":%[1]q,"status":%[3]q,"checks":[%[4]s]}]}}`, harness, failed, []string{"Success", "Failure"}[failed], strings.Join(listed, ","))
}

package evidence

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDetectorFindsASecretHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.StringMatching(`[ab]{0,9}`)).Draw(t, "parts")
		detector := NewMasker(nil, "abbab", "aaaaaab").Detector()
		for _, part := range parts {
			_, _ = detector.Write([]byte(part))
		}
		whole := strings.Join(parts, "")
		if want := strings.Contains(whole, "abbab") || strings.Contains(whole, "aaaaaab"); detector.Found() != want {
			t.Fatalf("found %v, want %v", detector.Found(), want)
		}
	})
}

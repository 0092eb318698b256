package verify

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/inventory"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// Survey is what the inventory command reports.
type Survey struct {
	Outcome  result.Outcome `json:"outcome"`
	ExitCode int            `json:"exit_code"`
	// RunID is that of the receipt which gave the claims their states.
	RunID string        `json:"run_id,omitempty"`
	Areas []result.Area `json:"areas"`
	// Unassigned packages are in no area. That is a problem once there is an area.
	Unassigned []result.Package `json:"unassigned,omitempty"`
	Problems   []string         `json:"problems,omitempty"`
}

// Inventory lists a project's areas. With a receipt's directory it gives each
// claim its state; where there is no manifest, the areas are the receipt's own.
func Inventory(ctx context.Context, root, receiptDir string) (*Survey, error) {
	var sealed *receipt.Sealed
	if receiptDir != "" {
		var err error
		if sealed, err = receipt.Open(receiptDir); err != nil {
			return nil, err
		}
	}
	survey := &Survey{Outcome: result.Pass, Areas: []result.Area{}}
	if _, err := os.Stat(filepath.Join(root, manifest.FileName)); sealed != nil && errors.Is(err, fs.ErrNotExist) {
		survey.Areas = append(survey.Areas, sealed.Areas...)
	} else if err := survey.take(ctx, root, sealed); err != nil {
		return nil, err
	}
	if sealed != nil {
		survey.RunID = sealed.RunID
		survey.Problems = slices.Concat(survey.Problems, receipt.FailedClaims(survey.Areas))
	}
	if len(survey.Problems) > 0 {
		survey.Outcome, survey.ExitCode = result.Fail, max(survey.ExitCode, 1)
	}
	return survey, nil
}

func (s *Survey) take(ctx context.Context, root string, sealed *receipt.Sealed) error {
	m, err := Load(root)
	if err != nil {
		return err
	}
	tree, err := source.List(ctx, scope(m, nil))
	if err != nil {
		return err
	}
	taken := inventory.Take(ctx, m, tree.Paths())
	s.Areas, s.Unassigned = append(s.Areas, taken.Areas...), taken.Unassigned
	for _, fault := range taken.Faults {
		s.Problems, s.ExitCode = append(s.Problems, fault.Error()), max(s.ExitCode, result.ExitCode(fault))
	}
	if sealed == nil {
		return nil
	}
	changes, err := sealed.CompareSource(ctx, root)
	if err != nil {
		return err
	}
	receipt.JudgeClaims(s.Areas, &sealed.Receipt)
	if len(changes) > 0 {
		s.Problems = append(s.Problems, "the states are those of other source than this: "+source.Describe(changes))
		return nil
	}
	// These are the receipt's own claims, which it judged before the names of their cases were masked.
	for i, area := range sealed.Areas[:min(len(sealed.Areas), len(s.Areas))] {
		for j, claim := range area.Claims[:min(len(area.Claims), len(s.Areas[i].Claims))] {
			s.Areas[i].Claims[j].State, s.Areas[i].Claims[j].Reason = claim.State, claim.Reason
		}
	}
	return nil
}

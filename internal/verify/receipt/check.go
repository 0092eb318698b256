package receipt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// Demands are what a receipt must meet beside being intact and having passed.
type Demands struct {
	Profiles []string // profiles or gates that it must cover; none for the default
	Source   string   // a checkout that must be its source, unless empty
	Key      *Key     // the key that must have signed it, unless nil
}

// Finding is the answer of Check.
type Finding struct {
	Outcome result.Outcome `json:"outcome"`
	Reason  string         `json:"reason"`
	Intact  bool           `json:"intact"`
	// Covers has the profiles that were asked for and that the receipt covers.
	Covers []string `json:"covers"`
	// Trusted is true if a key was given and it signed the receipt.
	Trusted bool `json:"trusted"`
	// SameSource is present if a checkout was given.
	SameSource    *bool               `json:"same_source,omitempty"`
	SourceChanges []result.FileChange `json:"source_changes,omitempty"`
	Problems      []string            `json:"problems,omitempty"`
	// Receipt is present if it is intact.
	Receipt *result.Receipt `json:"receipt,omitempty"`
}

// Check re-checks a receipt without running anything of the project's. An unmet demand is no error.
func Check(ctx context.Context, dir string, demands Demands) (*Finding, error) {
	f := &Finding{Outcome: result.Fail, Covers: []string{}}
	s, err := Open(dir)
	if result.CauseOf(err) == result.NotVerified {
		f.Problems = []string{err.Error()}
	} else if err != nil {
		return nil, err
	} else if err := f.examine(ctx, s, demands); err != nil {
		return nil, err
	}
	if f.Reason = strings.Join(f.Problems, "; "); len(f.Problems) == 0 {
		f.Outcome, f.Reason = result.Pass, s.Reason
	}
	return f, nil
}

func (f *Finding) problem(format string, args ...any) {
	f.Problems = append(f.Problems, fmt.Sprintf(format, args...))
}

func (f *Finding) examine(ctx context.Context, s *Sealed, demands Demands) error {
	f.Intact, f.Receipt = true, &s.Receipt
	f.checkVerdict(s)
	if len(demands.Profiles) == 0 {
		demands.Profiles = []string{manifest.Default}
	}
	for _, profile := range demands.Profiles {
		f.checkCover(s, profile)
	}
	if key := demands.Key; key != nil {
		if f.Trusted = s.Signer != nil && *s.Signer == *key.signer(); s.Signer == nil {
			f.problem("it is not signed")
		} else if !f.Trusted {
			f.problem("it was signed by the key %s, not by %s", s.Signer.KeyID, key.signer().KeyID)
		}
	}
	if demands.Source == "" {
		return nil
	}
	changes, err := s.CompareSource(ctx, demands.Source)
	if f.SameSource, f.SourceChanges = new(len(changes) == 0), changes; len(changes) > 0 {
		f.problem("%s is not the source that it covers: %s", demands.Source, source.Describe(changes))
	}
	return err
}

// checkVerdict draws the verdict again from the receipt's parts, and does not just read it.
func (f *Finding) checkVerdict(s *Sealed) {
	if s.Outcome != result.Pass {
		f.problem("its run failed: %s", s.Reason)
		return
	}
	again := s.Receipt
	Conclude(&again)
	if again.Outcome != result.Pass || again.Qualified != s.Qualified || len(s.Source.Drift) > 0 || s.Source.Digest == "" {
		f.problem("its outcome does not follow from its contents: %s", again.Reason)
	}
}

func (f *Finding) checkCover(s *Sealed, profile string) {
	wanted := s.Profiles[profile]
	if slices.Contains(s.Profiles[manifest.All], profile) {
		wanted = []string{profile}
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return s.Gate(name) != nil })
	switch {
	case len(wanted) == 0:
		f.problem("its manifest has no profile %q%s", profile, textfile.Suggest(profile, slices.Sorted(maps.Keys(s.Profiles))))
	case len(missing) > 0 && s.Selection.Shard != nil:
		f.problem("it does not cover %s: it lacks %s, being shard %d of %d; join the shards with `receipt merge`",
			profile, strings.Join(missing, ", "), s.Selection.Shard.Index, s.Selection.Shard.Count)
	case len(missing) > 0:
		f.problem("it does not cover %s: it lacks %s, being a run of %s; --profile names what to ask for",
			profile, strings.Join(missing, ", "), strings.Join(s.Selection.Names, ", "))
	default:
		f.Covers = append(f.Covers, profile)
	}
}

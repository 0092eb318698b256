package merge

import (
	"reflect"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// Receipts joins the shards of one `verify` into a sealed receipt in output, signed
// with key unless that is nil. A shard that failed is no error but fails the receipt.
func Receipts(dirs []string, output string, key *receipt.Key) (*result.Receipt, string, error) {
	parts, err := openReceipts(dirs)
	if err != nil {
		return nil, "", err
	}
	merged, err := joinReceipts(parts)
	if err != nil {
		return nil, "", err
	}
	dir, err := create(output, result.ReceiptFile, parts)
	if err != nil {
		return nil, "", err
	}
	merged.RunID = dir.ID
	if err := receipt.WriteUnfinished(dir.Path, merged); err != nil {
		return nil, "", err
	}

	// The shard that withheld most has seen the most secrets, so its archive is the safest.
	donor := slices.MaxFunc(parts, func(a, b part[*receipt.Sealed]) int {
		return len(a.value.Source.Withheld) - len(b.value.Source.Withheld)
	})
	merged.Source.Withheld = donor.value.Source.Withheld
	// The copies get the hashes that were checked, so one that was changed since fails the next check.
	sealer := receipt.Sealer{Dir: dir.Path, Key: key, Known: map[string]digest.Sum{}}
	for _, p := range parts {
		err := copyFiles(dir.Path, p.dir, func(name string) bool {
			wanted := strings.HasPrefix(name, "gates/") || p == donor && (name == source.IndexFile || name == source.ArchiveFile)
			if wanted {
				sealer.Known[name] = p.value.Sums[name]
			}
			return wanted
		})
		if err != nil {
			return nil, "", err
		}
	}
	return merged, dir.Path, sealer.Seal(merged)
}

func openReceipts(dirs []string) (parts []part[*receipt.Sealed], err error) {
	for _, dir := range dirs {
		sealed, err := receipt.Open(dir)
		if err != nil {
			return nil, err
		}
		if sealed.Source.Digest == "" {
			return nil, refuse("%s recorded no source: %s", dir, sealed.Reason)
		}
		parts = append(parts, part[*receipt.Sealed]{dir, sealed.Selection.Shard, sealed})
	}
	first := parts[0].value
	for _, p := range parts {
		switch other := p.value; {
		case other.Source.Digest != first.Source.Digest:
			return nil, refuse("%s and %s have different source: %s", first.Dir, p.dir, source.Describe(source.Compare(first.Index, other.Index)))
		case !reflect.DeepEqual(other.Locks, first.Locks):
			return nil, refuse("%s and %s have different lock files", first.Dir, p.dir)
		case other.Verifier.Version != first.Verifier.Version:
			return nil, refuse("%s is from voln-vp %s, and %s from %s", first.Dir, first.Verifier.Version, p.dir, other.Verifier.Version)
		}
	}
	return parts, arrange(parts)
}

func joinReceipts(parts []part[*receipt.Sealed]) (*result.Receipt, error) {
	first := parts[0].value
	merged := &result.Receipt{
		SchemaVersion: result.ReceiptSchemaVersion, Verifier: first.Verifier, Started: first.Started,
		Selection: result.Selection{Names: first.Selection.Names, Gates: first.Selection.Gates},
		Profiles:  first.Profiles, Source: first.Source, Locks: first.Locks, Areas: first.Areas,
	}
	var gates []result.Gate
	for _, p := range parts {
		r := p.value
		gates, merged.MergedFrom = append(gates, r.Gates...), append(merged.MergedFrom, r.RunID)
		merged.Tools, merged.Problems = union(merged.Tools, r.Tools), union(merged.Problems, r.Problems)
		merged.Source.Ignored, merged.Source.Drift = union(merged.Source.Ignored, r.Source.Ignored), union(merged.Source.Drift, r.Source.Drift)
		merged.ExitCode, merged.Seconds = max(merged.ExitCode, r.ExitCode), max(merged.Seconds, r.Seconds)
		if r.Started.Before(merged.Started) {
			merged.Started = r.Started
		}
	}
	var err error
	if merged.Gates, err = inListingOrder(merged.Selection.Gates, gates, func(g *result.Gate) string { return g.Name }); err != nil {
		return nil, err
	}
	receipt.Conclude(merged)
	return merged, nil
}

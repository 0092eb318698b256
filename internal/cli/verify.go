package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/suite"
	"github.com/voln-vp/voln-vp/internal/verify"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
	"github.com/voln-vp/voln-vp/internal/verify/view"
)

type verifyFlags struct {
	output, key, shard string
	setup, verbose     bool
}

func newVerifyCommand(a *app) *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [GATE or PROFILE ...]",
		Short: "Run the gates of verification.toml and write a receipt",
		Long: `Run the gates of verification.toml and write a receipt.

"all" is every gate. With no name, the profile "default" runs, or else all.
Exits with 0 on a pass; 1 on a failed gate or claim, a wrong tool version or
source drift; 2 on a bad manifest or an --output that is not empty; 3 on a missing tool.`,
		Example: `  voln-vp verify --setup          # fetch dependencies: the only step that uses the network
  voln-vp verify pre-commit
  voln-vp verify all --output receipt --key signing.pem`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			m, err := loadManifest()
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			return m.Names(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, names []string) error { return a.verify(cmd, names, flags) },
	}
	cmd.Flags().StringVar(&flags.output, "output", "", "write the receipt to this new or empty `DIR` (default: a new one in .voln-vp/)")
	cmd.Flags().StringVar(&flags.key, "key", "", "sign the receipt with the private key in `FILE`")
	cmd.Flags().BoolVar(&flags.setup, "setup", false, "run the manifest's set-up commands instead of its gates")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show the gates' output as it comes")
	cmd.Flags().StringVar(&flags.shard, "shard", "", "run part `I/N` of the gates, or with auto the part of this CI job")
	addSummaryFlag(a, cmd)
	cmd.MarkFlagsMutuallyExclusive("setup", "output")
	return cmd
}

func loadManifest() (*manifest.Manifest, error) {
	root, err := projectRoot()
	if err != nil {
		return nil, err
	}
	return verify.Load(root)
}

// loadKey reads the file of a --key flag. It returns nil only if the flag is absent: an
// empty value, as from an unset variable, must not turn signing or its check off.
func loadKey(cmd *cobra.Command, path string, forSigning bool) (*receipt.Key, error) {
	if !cmd.Flags().Changed("key") {
		return nil, nil
	}
	return receipt.LoadKey(path, forSigning)
}

func (a *app) verify(cmd *cobra.Command, names []string, flags verifyFlags) error {
	m, err := loadManifest()
	if err = cmp.Or(refuseEmpty(cmd, "output"), err); err != nil {
		return err
	}
	if flags.setup {
		if err := verify.Setup(cmd.Context(), m, a.out()); err != nil {
			return err
		}
		return a.document(struct {
			Outcome result.Outcome `json:"outcome"`
		}{result.Pass})
	}
	options := verify.Options{
		Names: names, Output: flags.output, Parent: os.Getenv("VOLN_VP_ARTIFACT_DIR"), Version: version(),
		Progress: &summary.Live{Out: a.out(), Terminal: isLive(a.out()), Verbose: flags.verbose},
	}
	if options.Key, err = loadKey(cmd, flags.key, true); err != nil {
		return err
	}
	if options.Self, err = os.Executable(); err != nil {
		return err
	}
	if cmd.Flags().Changed("shard") {
		shard, err := suite.ParseShard(flags.shard, os.Getenv)
		if err != nil {
			return err
		}
		options.Shard = &result.Shard{Index: shard.Index, Count: shard.Count}
	}
	r, _, err := verify.Run(cmd.Context(), m, options)
	if err != nil {
		return err
	}
	fmt.Fprint(a.out(), summary.Ending(r))
	a.summarise = func() string { return view.Markdown(r) }
	return a.conclude(r, r.ExitCode, r.Reason)
}

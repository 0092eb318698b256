package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/trace"
)

func newTraceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "Make and check the recordings that scenarios replay",
		Example: `  voln-vp trace convert log.csv --output hill.trace
  voln-vp trace check hill.trace`,
		Args: cobra.NoArgs,
		RunE: needsCommand,
	}
	cmd.AddCommand(newTraceConvertCommand(a), newTraceCheckCommand(a))
	return cmd
}

func newTraceConvertCommand(a *app) *cobra.Command {
	var (
		conversion         trace.Conversion
		output, timeColumn string
		columns            []string
	)
	cmd := &cobra.Command{
		Use:   "convert CSV --output TRACE",
		Short: "Make a trace, with its header and checksum, from a CSV",
		Example: `  voln-vp trace convert log.csv --output hill.trace --part mpu6050 --recorded "test track, cart 2"
  voln-vp trace convert log.csv --output hill.trace --time "uptime [ms]" --zero --column "ax=accel_x [g]"`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if isAmong(output, args) {
				return result.Errorf(result.BadInput, "%s is the input; write to a different file", output)
			}
			conversion.Time = trace.ParseColumn(timeColumn)
			for _, column := range columns {
				from, to, renamed := strings.Cut(column, "=")
				if !renamed {
					to = from
				}
				conversion.Columns = append(conversion.Columns, trace.Renaming{From: from, To: trace.ParseColumn(strings.TrimSpace(to))})
			}
			return a.describeTrace(args[0], output, func(f *os.File) (d trace.Description, err error) {
				writeErr := evidence.Replace(output, func(w io.Writer) error {
					d, err = conversion.Convert(w, args[0], f)
					return err
				})
				if err == nil {
					err = writeErr
				}
				return d, err
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&output, "output", "", "write the trace to `FILE`")
	f.StringVar(&conversion.Part, "part", "", "the `KIND` of part that was recorded, such as mpu6050")
	f.StringVar(&conversion.Recorded, "recorded", "", "a `TEXT` that says where, when and how it was recorded")
	f.StringVar(&timeColumn, "time", "", "take the time from this `COLUMN`, with its unit in brackets")
	f.StringArrayVar(&columns, "column", nil, "keep only this `COLUMN[=SIGNAL]`, with a unit in brackets (repeatable)")
	f.BoolVar(&conversion.Zero, "zero", false, "count time from the first row")
	_ = cmd.MarkFlagRequired("output") // The flag is defined above.
	return cmd
}

func newTraceCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "check FILE",
		Short:   "Check a trace's or a CSV's form, times and checksum, and say what it holds",
		Example: "  voln-vp trace check hill.trace",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.describeTrace(args[0], args[0], func(f *os.File) (trace.Description, error) { return trace.Describe(args[0], f) })
		},
	}
}

// describeTrace hands the input to read, and prints what that found under the given name.
func (a *app) describeTrace(input, name string, read func(*os.File) (trace.Description, error)) error {
	f, err := os.Open(input)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", textfile.PathError(input, err))
	}
	defer f.Close()
	d, err := read(f)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", err)
	}
	fmt.Fprintf(a.out(), "%s: %d rows from %v to %v\n", name, d.Rows, d.First, d.Last)
	for _, column := range d.Columns {
		fmt.Fprintf(a.out(), "  %s\n", column)
	}
	return a.document(d)
}

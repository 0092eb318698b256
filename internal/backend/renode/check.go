package renode

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// StartEmpty builds a board with no guest in it, which shows that Renode knows
// its classes and accepts its platform.
func (b *Backend) StartEmpty(ctx context.Context, target *board.Board, place machine.Place) (machine.Machine, error) {
	if err := checkBoard(&target.Machine); err != nil {
		return nil, err
	}
	config, err := target.Machine.Configure(nil)
	if err != nil {
		return nil, result.Errorf(result.Unresolved, "%w", err)
	}
	return b.start(ctx, machine.Spec{Board: target}, place, config, &boot.Handoff{})
}

// platformError words Renode's refusal of a platform. A position with no file
// is in the text that we derived, which the user knows as board.toml.
func platformError(board *hardware.Machine, refusal error) error {
	said, where := strings.TrimSpace(refusal.Error()), ""
	if at := regexp.MustCompile(`(?m)^At (\d+):\d+:\n`).FindStringSubmatch(said); at != nil {
		line, _ := strconv.Atoi(at[1])
		said, where = strings.Replace(said, at[0], "", 1), board.SourceOf(line)+": "
	}
	return result.Errorf(result.Unresolved, "%sRenode cannot load board %s: %s", where, board.Source.Board, said)
}

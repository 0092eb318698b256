// Package boards holds the descriptions of the built-in boards.
package boards

import "embed"

// Files holds NAME/board.toml for each built-in board.
//
//go:embed */board.toml
var Files embed.FS

package evidence

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// RunDirsIn returns the run directories and receipts that lie directly in dir.
func RunDirsIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // What cannot be read holds none.
	var found []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); IsRunDir(path) {
			found = append(found, path)
		}
	}
	return found
}

// ReadRun reads the result in a run directory.
func ReadRun(dir string) (*result.Run, error) {
	path := filepath.Join(dir, result.RunFile)
	text, err := os.ReadFile(path)
	var run result.Run
	if err == nil {
		err = json.Unmarshal(text, &run)
	}
	if err == nil && run.SchemaVersion != result.RunSchemaVersion {
		err = fmt.Errorf("it has schema version %d, and this voln-vp reads version %d", run.SchemaVersion, result.RunSchemaVersion)
	}
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	return &run, nil
}

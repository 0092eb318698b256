package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// maxLog is where an emulator's log is cut.
const maxLog = 16 << 20

// Log is a masked log of bounded size that is safe for concurrent use. Write
// never fails, so that its program is not disturbed; Close reports the first error.
type Log struct {
	mu     sync.Mutex
	file   *os.File
	masked io.WriteCloser
	size   int
	err    error
}

// CreateLog creates a log file.
func CreateLog(path string, masker *Masker) (*Log, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &Log{file: file, masked: masker.Writer(file)}, nil
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > maxLog || l.err != nil {
		return len(p), nil
	}
	text := p
	if l.size += len(p); l.size > maxLog {
		text = fmt.Appendf(nil, "\n[cut at the limit of %d MiB]\n", maxLog>>20)
	}
	_, l.err = l.masked.Write(text)
	return len(p), nil
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.err, errors.Join(l.masked.Close(), l.file.Close()))
}

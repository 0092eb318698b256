package source

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// largestHeld is the size up to which a file is read whole. A larger one is streamed.
const largestHeld = 256 << 10

// errAbsent stands for a name that Git lists and that is not there: a deleted file, or one outside a sparse checkout.
var errAbsent = errors.New("absent")

// reading is a file as it was read.
type reading struct {
	File
	stamp   digest.Stamp
	content []byte // or a link's target; nil for a large file; valid until the next read
	secret  bool   // it must not be copied
}

// reader reads files below a directory. It makes its own system calls, since
// os.File's add more than half to the cost of a small file.
type reader struct {
	root   *os.File
	masker *evidence.Masker
	buffer []byte
}

func (r *reader) lstat(name string) (digest.Stamp, error) {
	var stat unix.Stat_t
	err := retry(func() error { return unix.Fstatat(int(r.root.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return digest.StampFrom(&stat), err
}

// read hashes a file or a link. For a directory it returns just the stamp.
func (r *reader) read(f listed) (got reading, err error) {
	got.Path = f.path
	var fd int
	err = retry(func() (err error) {
		fd, err = unix.Openat(int(r.root.Fd()), f.path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return err
	})
	switch {
	case errors.Is(err, unix.ELOOP):
		return r.readLink(f.path)
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return got, errAbsent
	case err != nil:
		return got, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return got, err
	}
	if got.stamp = digest.StampFrom(&stat); got.stamp.IsDir() {
		return got, nil
	}
	if !got.stamp.IsRegular() {
		return got, errors.New("neither a file nor a link")
	}
	if got.stamp.Mode&unix.S_IXUSR != 0 {
		got.Mode = Executable
	}
	if r.buffer == nil {
		r.buffer = make([]byte, largestHeld)
	}
	// The stamp precedes the reading, so a write in between shows as drift.
	first := r.buffer[:min(got.stamp.Size, largestHeld)]
	if _, err := io.ReadFull(descriptor(fd), first); err != nil {
		return got, err
	}
	got.secret = f.untracked && isCredential(f.path, first)
	if got.stamp.Size <= largestHeld {
		got.content, got.Sum, got.secret = first, digest.Of(first), got.secret || r.masker.Finds(first)
		return got, nil
	}
	hash, secrets := digest.New(), r.masker.Detector()
	both := io.MultiWriter(hash, secrets)
	_, _ = both.Write(first) // Neither fails.
	_, err = io.CopyBuffer(both, descriptor(fd), r.buffer)
	got.Sum, got.secret = hash.Sum(), got.secret || secrets.Found()
	return got, err
}

func (r *reader) readLink(name string) (got reading, err error) {
	if got.stamp, err = r.lstat(name); err != nil {
		return got, err
	}
	target, err := os.Readlink(filepath.Join(r.root.Name(), name))
	got.content = []byte(target)
	got.File, got.secret = File{Path: name, Sum: digest.Of(got.content), Mode: Link}, r.masker.Finds(got.content)
	return got, err
}

// descriptor reads an open file.
type descriptor int

func (d descriptor) Read(p []byte) (n int, err error) {
	err = retry(func() (err error) {
		n, err = unix.Read(int(d), p)
		return err
	})
	if err == nil && n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// retry repeats a call that a signal cut short, as network file systems allow.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// isCredential reports whether a file is named like a credential, or holds a private key near its start.
func isCredential(name string, start []byte) bool {
	name = strings.ToLower(path.Base(name))
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	return strings.HasPrefix(name, ".env") ||
		slices.Contains([]string{".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".token", ".secret"}, path.Ext(name)) ||
		slices.Contains([]string{"netrc", "npmrc", "pypirc", "pgpass", "git-credentials", "credentials", "secrets", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, stem) ||
		bytes.Contains(start, []byte("PRIVATE KEY-----")) || bytes.Contains(start, []byte("PRIVATE KEY BLOCK-----"))
}

package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
)

// git runs a query in dir. It takes no lock and writes nothing to the repository.
func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	// A Git hook sets these for its own repository, which would hide a submodule's.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
	out, err := proc.Output(ctx, proc.Spec{Args: append([]string{"git"}, args...), Dir: dir, Env: append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0")})
	if result.CauseOf(err) == result.MissingTool {
		err = fmt.Errorf("%w; install it, since it lists the source even outside a repository", err)
	}
	return out, err
}

func isOutsideGit(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && strings.Contains(exit.Stderr, "not a git repository (or any")
}

// listGit returns the tracked and the non-ignored untracked names below dir.
func listGit(ctx context.Context, dir string, options ...string) ([]listed, error) {
	out, err := git(ctx, dir, append(options, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")...)
	if err != nil {
		return nil, err
	}
	files := make([]listed, 0, bytes.Count(out, []byte{0}))
	for line := range strings.SplitSeq(string(out), "\x00") {
		if tag, name, ok := strings.Cut(line, " "); ok {
			files = append(files, listed{path: strings.TrimSuffix(name, "/"), untracked: tag == "?"})
		}
	}
	return files, nil
}

// listPlain lists a directory outside Git through an empty repository, so that its .gitignore files count.
func listPlain(ctx context.Context, dir string) ([]listed, error) {
	empty, err := os.MkdirTemp("", "voln-vp-git")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	err = errors.Join(
		os.Mkdir(filepath.Join(empty, "objects"), 0o700),
		os.Mkdir(filepath.Join(empty, "refs"), 0o700),
		os.WriteFile(filepath.Join(empty, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
	)
	if err != nil {
		return nil, err
	}
	files, err := listGit(ctx, dir, "--git-dir="+empty, "--work-tree=.")
	// The empty repository itself is listed where the project holds TMPDIR.
	return slices.DeleteFunc(files, func(f listed) bool { return strings.Contains(f.path, filepath.Base(empty)+"/") }), err
}

// status returns the commit, the branch and the number of tracked files below dir that differ from the commit.
func status(ctx context.Context, dir string) (*result.GitState, error) {
	out, err := git(ctx, dir, "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--no-ahead-behind", "--untracked-files=no", "--ignore-submodules=none", "--", ".")
	if err != nil {
		return nil, err
	}
	state := &result.GitState{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok && commit != "(initial)" {
			state.Commit = commit
		} else if branch, ok := strings.CutPrefix(line, "# branch.head "); ok && branch != "(detached)" {
			state.Branch = branch
		} else if line != "" && line[0] != '#' {
			state.Modified++
		}
	}
	return state, nil
}

// head returns the commit of the repository in dir, or nothing if it has none.
func head(ctx context.Context, dir string) string {
	out, _ := git(ctx, dir, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(string(out))
}

// remotes returns the URLs of the remotes without credentials, and the credentials in Git's settings.
func remotes(ctx context.Context, dir string) (urls map[string]string, secrets []string, err error) {
	out, err := git(ctx, dir, "config", "-z", "--get-regexp", `^(remote|submodule|url|http)\.`)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Status.Code == 1 {
		return nil, nil, nil // No key matched.
	}
	urls = map[string]string{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		clean, found := withoutCredentials(value)
		_, inKey := withoutCredentials(key)
		secrets = slices.Concat(secrets, found, inKey)
		if words := strings.Fields(value); strings.HasSuffix(key, ".extraheader") && strings.HasPrefix(strings.ToLower(value), "authorization:") {
			secrets = append(secrets, words[len(words)-1])
		}
		if name, ok := strings.CutPrefix(key, "remote."); ok && strings.HasSuffix(name, ".url") {
			urls[strings.TrimSuffix(name, ".url")] = clean
		}
	}
	return urls, secrets, err
}

// urlParts is laxer than net/url, which refuses a password with a slash in it.
var urlParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*?)(?:://([^/]*|[^/:@]*:\d*[^\d/@][^@]*)@|://)([^?]*)(?:\?(.*))?$`)
})

// withoutCredentials removes the user, the password and the query of a URL, and returns the secrets among them.
func withoutCredentials(address string) (clean string, secrets []string) {
	// Names and switches are shorter than this, and must not be masked wherever they appear.
	const shortestToken = 16
	parts := urlParts().FindStringSubmatch(address)
	if parts == nil {
		return address, nil
	}
	scheme, userinfo, rest, query := parts[1], parts[2], parts[3], parts[4]
	user, password, hasPassword := strings.Cut(userinfo, ":")
	if hasPassword {
		decoded, _ := url.PathUnescape(password)
		secrets = append(secrets, password, decoded)
	}
	if len(user) >= shortestToken {
		secrets = append(secrets, user)
	}
	if userinfo != "" && (hasPassword || strings.Contains(scheme, "http")) {
		secrets = append(secrets, userinfo+"@")
	}
	for pair := range strings.SplitSeq(query, "&") {
		if _, value, _ := strings.Cut(pair, "="); len(value) >= shortestToken {
			secrets = append(secrets, value)
		} else if value != "" {
			secrets = append(secrets, pair)
		}
	}
	return scheme + "://" + rest, secrets
}

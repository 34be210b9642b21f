package nightly

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// The history is a branch with a file RUN/JOB.HASH.tar.gz for each archive. HASH begins the archive's id in git, so no
// file is ever replaced. Each archive states its own format.

const pushAttempts = 3

// Keep adds tonight's archives to the history, without checking the branch out. A damaged archive is left out.
func (n *Night) Keep(ctx context.Context) error {
	var entries []string // arguments of git update-index
	for _, archive := range n.glob("archives", n.Run, "*"+archiveSuffix) {
		trial := results.Store{Dir: n.path("trial")}
		if err := os.RemoveAll(trial.Dir); err != nil {
			return err
		}
		if _, err := trial.Merge(archive); err != nil {
			n.say("not kept: %v", err)
			continue
		}
		blob, err := n.git(ctx, "hash-object", "-w", "--no-filters", archive)
		if err != nil {
			return Fault{err}
		}
		job := strings.TrimSuffix(filepath.Base(archive), archiveSuffix)
		name := fmt.Sprintf("%s/%s.%.12s%s", n.Run, job, blob, archiveSuffix)
		entries = append(entries, "--cacheinfo", "100644,"+blob+","+name)
	}
	if len(entries) == 0 {
		n.say("no job has reported, so there is nothing to keep")
		return nil
	}
	// A push also fails when another night has just moved the branch.
	for attempt := 1; attempt <= pushAttempts; attempt++ {
		commit, err := n.commit(ctx, entries)
		if err != nil {
			return Fault{err}
		}
		if commit == "" {
			return nil
		}
		if _, err := n.git(ctx, "push", "--quiet", "--", n.Remote, commit+":"+n.ref()); err == nil {
			return nil
		}
		n.say("push %d of the history failed", attempt)
	}
	return Fault{fmt.Errorf("tonight's results are not in the history: may this job push to %s?", n.Branch)}
}

// commit adds the entries to the newest history. It returns no commit if they are all there already.
func (n *Night) commit(ctx context.Context, entries []string) (string, error) {
	tip, err := n.fetchHistory(ctx)
	if err != nil {
		return "", err
	}
	base := "--empty"
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Add " + n.Run + " [skip ci]"}
	if tip != "" {
		base = tip
		args = append(args, "-p", tip)
	}
	before, err := n.treeAfter(ctx, "read-tree", base)
	if err != nil {
		return "", err
	}
	after, err := n.treeAfter(ctx, append([]string{"update-index", "--add"}, entries...)...)
	if err != nil || after == before {
		return "", err
	}
	return n.git(ctx, append(args, after)...)
}

// treeAfter changes the night's index with a git command, and returns the tree that it then holds.
func (n *Night) treeAfter(ctx context.Context, args ...string) (string, error) {
	if _, err := n.git(ctx, args...); err != nil {
		return "", err
	}
	return n.git(ctx, "write-tree")
}

func (n *Night) ref() string { return "refs/heads/" + n.Branch }

// fetchHistory returns the newest commit of the history, or nothing if there is no history yet.
// Its errors do not name the remote, which may hold a token.
func (n *Night) fetchHistory(ctx context.Context) (string, error) {
	heads, err := n.git(ctx, "ls-remote", "--heads", "--", n.Remote, n.ref())
	if err != nil {
		return "", fmt.Errorf("cannot reach the history: %w", err)
	}
	if heads == "" {
		return "", nil
	}
	if _, err := n.git(ctx, "fetch", "--quiet", "--no-tags", "--", n.Remote, n.ref()); err != nil {
		return "", fmt.Errorf("cannot fetch the history: %w", err)
	}
	return n.git(ctx, "rev-parse", "FETCH_HEAD")
}

// copyHistory puts the history's archives into the folder "history" of the night.
func (n *Night) copyHistory(ctx context.Context) error {
	tip, err := n.fetchHistory(ctx)
	if err != nil || tip == "" {
		return err
	}
	// In a folder below the top, git would pack only that folder of the branch.
	top, err := n.git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	packed := n.path("history.zip")
	defer os.Remove(packed)
	if _, err := n.git(ctx, "-C", top, "archive", "--format=zip", "-0", "--output", packed, tip); err != nil {
		return err
	}
	branch, err := zip.OpenReader(packed)
	if err != nil {
		return err
	}
	defer branch.Close()
	names, err := fs.Glob(branch, "*/*"+archiveSuffix)
	for _, name := range names {
		err = errors.Join(err, copyFile(branch, name, n.path("history", name)))
	}
	return err
}

func copyFile(from fs.FS, name, to string) error {
	content, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}

// git runs git with an index of the night's own, so that the user's is not touched, and returns what it prints.
func (n *Night) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Stderr = n.Stderr
	command.Env = append(os.Environ(), "GIT_INDEX_FILE="+n.path("index"),
		"GIT_AUTHOR_NAME=hipmatrix", "GIT_AUTHOR_EMAIL=nightly@hipmatrix.invalid",
		"GIT_COMMITTER_NAME=hipmatrix", "GIT_COMMITTER_EMAIL=nightly@hipmatrix.invalid")
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(printed), "\n"), nil
}

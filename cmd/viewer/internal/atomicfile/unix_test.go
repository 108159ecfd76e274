//go:build unix

package atomicfile_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
)

func TestCommit_ReplacesLinkTargetAndKeepsOwnerAndMode(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, os.WriteFile("target", []byte("old"), 0o600))
	requireNoError(t, os.Symlink("target", "link"))
	var before, after syscall.Stat_t
	_ = os.Chown("target", 1234, 5678) // only root may; other users test with their own IDs
	requireNoError(t, syscall.Stat("target", &before))
	for _, expected := range []string{"old", "new"} {
		writeFile(t, "link", expected == "new")
		got, err := os.ReadFile("target")
		requireNoError(t, err)
		entries, err := os.ReadDir(".")
		requireNoError(t, err)
		if string(got) != expected || len(entries) != 2 {
			t.Errorf("got %q among %v, expected %q", got, entries, expected)
		}
	}
	requireNoError(t, syscall.Stat("target", &after))
	if after.Uid != before.Uid || after.Gid != before.Gid || after.Mode != before.Mode {
		t.Errorf("got %+v, expected the owner and mode of %+v", after, before)
	}
}

func TestCreate_FollowsDanglingLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, os.MkdirAll("a/b", 0o700))
	for link, target := range map[string]string{"alias": "a/b", "a/b/second": "../target", "first": "alias/second", "cycle": "cycle"} {
		requireNoError(t, os.Symlink(target, link))
	}
	writeFile(t, "first", true)
	if got, err := os.ReadFile("a/target"); string(got) != "new" {
		t.Errorf("got %q, %v; expected the new contents", got, err)
	}
	if _, err := atomicfile.Create("cycle"); err == nil {
		t.Error("a link cycle was accepted")
	}
}

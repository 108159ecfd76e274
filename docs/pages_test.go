//go:build !gpu

// Package docs_test holds the manual to the code. Its examples are what the pages quote.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

var (
	repository = os.DirFS("..")

	fenced      = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func read(t *testing.T, name string) string {
	t.Helper()
	return strings.ReplaceAll(string(expect.Must(fs.ReadFile(repository, name))(t)), "\r\n", "\n")
}

// Each block of Go or CUDA is lines of one source file, in their order. It may leave lines out.
func TestSnippets_QuoteCompiledCode(t *testing.T) {
	for page, sources := range map[string][]string{
		"README.md":            {"examples/embed/main.go"},
		"docs/embedding.md":    {"docs/embedding_test.go", "examples/texture/main.go"},
		"docs/composition.md":  {"docs/composition_test.go"},
		"docs/data.md":         {"docs/data_test.go"},
		"docs/user-effects.md": {"docs/user_effects_test.go", "docs/testdata/haze.cu"},
		"docs/scene.md":        {"docs/scene_test.go"},
		"docs/tensors.md":      {"docs/tensors_test.go", "examples/pointcloud/main.go"},
		"docs/video.md":        {"docs/video_test.go"},
		"docs/stages.md": {
			"docs/stages_test.go", "docs/testdata/halve.cu", "stage/testdata/user.cu", "examples/effect/main.go", "examples/pathtracer/main.go",
		},
	} {
		snippets := 0
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			if language := block[1]; language != "go" && language != "cuda" {
				continue
			}
			snippets++
			if !slices.ContainsFunc(sources, func(source string) bool { return quotes(block[2], read(t, source)) }) {
				t.Errorf("%s: this is in none of %q:\n%s", page, sources, block[2])
			}
		}
		if snippets == 0 {
			t.Errorf("%s has no example", page)
		}
	}
}

func quotes(snippet, source string) bool {
	rest := lines(source)
	for _, line := range lines(snippet) {
		i := slices.Index(rest, line)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

// lines leaves out blank lines, indentation and alignment.
func lines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			kept = append(kept, strings.Join(words, " "))
		}
	}
	return kept
}

func TestLinks_Resolve(t *testing.T) {
	for _, page := range pages(t) {
		prose := inlineCode.ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target := page
			file, anchor, _ := strings.Cut(match[1], "#")
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestReadme_ListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range expect.Must(fs.Glob(repository, "docs/*.md"))(t) {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

// pages lists the repository's Markdown files.
func pages(t *testing.T) (names []string) {
	expect.OK(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "build", "dist", "shared"}, name):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

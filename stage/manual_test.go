//go:build !gpu

package stage_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/glcuda/glcuda/stage"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

func manualEntry(effect stage.Effect) string {
	s := effect.New()
	text := fmt.Sprintf("`%v`: %s\n\n| Parameter | Default | Values | Meaning |\n|---|---|---|---|\n", reflect.TypeOf(s).Elem(), effect.Help)
	for _, p := range stage.Params(s) {
		text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", p.Name, p.Default, p.Allowed(), p.Help)
	}
	return text
}

var generatedSection = regexp.MustCompile(`(?s)\n### (\w+)\n\n<!-- generated -->\n.*?<!-- end -->`)

// Each effect has one generated section, on any page of the manual.
func TestManual_MatchesEffectTags(t *testing.T) {
	entries, sectionCounts := map[string]string{}, map[string]int{}
	for _, effect := range stage.Effects() {
		entries[effect.Name] = manualEntry(effect)
	}
	paths, _ := filepath.Glob("../docs/*.md") // the pattern is valid
	for _, path := range paths {
		page := readPage(t, path)
		text := generatedSection.ReplaceAllStringFunc(page, func(section string) string {
			name := generatedSection.FindStringSubmatch(section)[1]
			if sectionCounts[name]++; entries[name] == "" {
				t.Errorf("%s has a section for %s, which is not in stage.Effects", path, name)
			}
			return "\n### " + name + "\n\n<!-- generated -->\n" + entries[name] + "<!-- end -->"
		})
		switch {
		case text == page:
		case !*update:
			t.Errorf("%s is stale: run go test ./stage -run Manual -update", path)
		default:
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name := range entries {
		if sectionCounts[name] != 1 {
			t.Errorf("the manual has %d sections like %q, expected 1", sectionCounts[name], "### "+name+"\n\n<!-- generated -->\n<!-- end -->")
		}
	}
}

func TestManual_IllustratesEffectsPage(t *testing.T) {
	text := readPage(t, "../docs/effects.md")
	t.Chdir("../docs/effects")
	images := regexp.MustCompile("`(.*)`\n\n!\\[.*\\]\\(effects/(.*)\\)").FindAllStringSubmatch(text, -1)
	if expected := len(generatedSection.FindAllString(text, -1)) - 1; len(images) != expected {
		t.Errorf("the page has %d images, expected %d: one for each of its effects but kernel", len(images), expected)
	}
	for _, image := range images {
		if _, err := os.Stat(stage.NameOf(parseChain(t, image[1])[0]) + ".jpg"); err != nil {
			t.Errorf("%v: run docs/effects/remake.sh", err)
		}
	}
	parseChain(t, regexp.MustCompile("(?s)```\n(# A preset.*?)```").FindStringSubmatch(text)[1])
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

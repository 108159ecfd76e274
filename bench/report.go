package main

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
)

// selectCases keeps the cases that match a pattern for a group, or for group/case. No patterns select the default run.
func selectCases(all []group, patterns []string) ([]group, error) {
	var selected []group
	unmatched := slices.Clone(patterns)
	for _, g := range all {
		g.cases = slices.DeleteFunc(slices.Clone(g.cases), func(b benchmark) bool {
			matches := len(patterns) == 0 && !g.onRequest
			for _, pattern := range patterns {
				whole, _ := path.Match(pattern, g.name)
				if one, _ := path.Match(pattern, g.name+"/"+b.name); one || whole {
					matches, unmatched = true, slices.DeleteFunc(unmatched, func(p string) bool { return p == pattern })
				}
			}
			return !matches
		})
		if len(g.cases) > 0 {
			selected = append(selected, g)
		}
	}
	if len(unmatched) > 0 {
		var names []string
		for _, g := range all {
			names = append(names, g.name)
		}
		return nil, fmt.Errorf("no case matches %q; the groups are %s", unmatched[0], strings.Join(names, ", "))
	}
	return selected, nil
}

// runGroups prints a line for each case to out, and all else to the rig's log. If a case loses
// the CUDA context, it stops and names those that are left.
func (r *rig) runGroups(selected []group, out io.Writer) (failures int, left []string) {
	lost := false
	for _, g := range selected {
		start, results := time.Now(), map[string]result{}
		for _, b := range g.cases {
			name := g.name + "/" + b.name
			if lost {
				left = append(left, name)
				continue
			}
			m, err := r.run(b)
			if err != nil {
				fmt.Fprintf(r.log, "FAIL %s: %v\n", name, err)
				failures, lost = failures+1, r.ctx.Health() != nil
				continue
			}
			results[b.name] = m
			fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\n", g.name, b.name, figure(m.ours), figure(m.peer), figure(m.floor))
			if text := verdict(m, b.target); text != "" && !g.onRequest {
				fmt.Fprintf(r.log, "# %s: %s\n", name, text)
			}
		}
		if g.summary != nil && len(results) > 1 {
			for _, line := range g.summary(results) {
				fmt.Fprintf(r.log, "# %s: %s\n", g.name, line)
			}
		}
		fmt.Fprintf(r.log, "# %s took %.1f s\n", g.name, time.Since(start).Seconds())
	}
	return failures, left
}

func figure(us float64) string {
	if us == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", us)
}

func verdict(m result, t target) string {
	var parts []string
	if m.peer > 0 {
		parts = append(parts, fmt.Sprintf("%.2f× the peer's speed", m.speedup()))
	}
	if m.floor > 0 {
		parts = append(parts, fmt.Sprintf("%.2f× the floor", m.ours/m.floor))
	}
	if t.met != nil {
		parts = append(parts, outcome(t, m))
	}
	return strings.Join(parts, "; ")
}

func outcome(t target, m result) string {
	if t.met(m) {
		return "target met: " + t.text
	}
	return "target MISSED: " + t.text
}

package main

import (
	"bufio"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/glcuda/glcuda/stage"
)

// listEffects describes each effect, and its parameters with their defaults and ranges.
func listEffects(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	text := bufio.NewWriter(table) // retains the first error until Flush
	for _, effect := range stage.Effects() {
		_, _ = fmt.Fprintf(text, "%s: %s\n", effect.Name, effect.Help)
		for _, param := range stage.Params(effect.New()) {
			_, _ = fmt.Fprintf(text, "  %s=%s\t%s\t%s\n", param.Name, param.Default, param.Allowed(), param.Help)
		}
		_, _ = fmt.Fprintln(text)
	}
	_, _ = fmt.Fprintln(text, `Every effect also takes enabled=false and name="...". A chain: --fx 'exposure(stops=1) blur(sigma=2)'`)
	if err := text.Flush(); err != nil {
		return err
	}
	return table.Flush()
}

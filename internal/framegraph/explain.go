package framegraph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Stages lists the indexes of the stages that work in a pass. If it only converts, they are those that it converts for.
func (p *Plan) Stages(pass *Pass) (stages []int) {
	for _, converting := range []bool{false, true} {
		for _, index := range pass.Members() {
			if node := &p.Nodes[index]; node.Converts == converting && node.Stage >= 0 && !slices.Contains(stages, node.Stage) {
				stages = append(stages, node.Stage)
			}
		}
		if stages != nil {
			break
		}
	}
	return stages
}

// Title names a pass by its stages: "blur + tonemap".
func (p *Plan) Title(pass *Pass, stageName func(int) string) string {
	var names []string
	for _, stage := range p.Stages(pass) {
		names = append(names, stageName(stage))
	}
	if len(names) == 0 {
		return "copy"
	}
	return strings.Join(names, " + ")
}

var kindNames = [...]string{Kernel: "copy", Copy: "copy", Call: "callback", GLPass: "GL stage", Upload: "upload", Download: "download", ReadBack: "read back"}

// Explain lists the passes, and then the slots with the resources that each holds.
func (p *Plan) Explain(extents []Extent, stageName func(int) string) string {
	var text strings.Builder
	names := p.nameResources(stageName)
	for i := range p.Passes {
		pass := &p.Passes[i]
		var functions []string
		for _, node := range pass.Members() {
			if f := p.Nodes[node].Function; f != nil {
				functions = append(functions, f.Name())
			}
		}
		if functions == nil {
			functions = []string{kindNames[pass.Kind]}
		}
		fmt.Fprintf(&text, "pass %d: %s\n  %s -> %s -> %s\n", i+1, p.Title(pass, stageName),
			pass.describePorts(pass.Inputs, names), strings.Join(functions, ", "), pass.describePorts(pass.Outputs, names))
	}
	shapes := p.AppendSlotShapes(nil, extents)
	for index, slot := range p.Slots {
		var aliases []string
		for id, name := range names {
			if p.SlotOf[id] == index {
				aliases = append(aliases, name)
			}
		}
		switch {
		case slot.IsImage():
			fmt.Fprintf(&text, "%s: %d×%d %v\n", strings.Join(aliases, ", "), shapes[index].Width, shapes[index].Height, slot.Format)
		case slot.Bytes > 0:
			fmt.Fprintf(&text, "%s: %d bytes\n", slot.Name, slot.Bytes)
		}
	}
	return text.String()
}

// nameResources names each resource that has a slot. An unnamed image takes its writer's stage and a number: "bloom.2".
func (p *Plan) nameResources(stageName func(int) string) []string {
	names, counts := make([]string, len(p.Resources)), map[string]int{}
	for id, r := range p.Resources {
		switch r.Role {
		case Output:
			names[id] = strings.TrimSpace("output " + r.Name)
		case Previous:
			names[id] = "previous " + r.Name
		case Next:
			names[id] = "next " + r.Name
		default:
			names[id] = r.Name
		}
	}
	for i := range p.Passes {
		pass, writer := &p.Passes[i], "copy"
		if stages := p.Stages(pass); stages != nil {
			writer = stageName(stages[len(stages)-1])
		}
		for _, port := range pass.Outputs {
			if id := pass.IDs[port.Resource]; names[id] == "" {
				counts[writer]++
				names[id] = fmt.Sprintf("%s.%d", writer, counts[writer])
			}
		}
	}
	return names
}

func (pass *Pass) describePorts(ports []link.Port, names []string) string {
	var parts []string
	for _, port := range ports {
		name := names[pass.IDs[port.Resource]]
		if pass.Resources[port.Resource].SRGB {
			name += " (sRGB)"
		}
		parts = append(parts, name)
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

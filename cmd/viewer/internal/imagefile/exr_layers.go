package imagefile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// exrLayer is the channels of one part whose names share a prefix.
type exrLayer struct {
	part    *exrPart
	name    string         // the channels' prefix, or else the part's name
	indexes map[string]int // into part.channels, by the lowercase suffix
}

// beautyLayerName matches the names that renderers give to the final image.
var beautyLayerName = regexp.MustCompile(`(?i)(^|\.)(combined|beauty|rgba?)$`)

var exrChannelAliases = map[string]string{"red": "r", "green": "g", "blue": "b", "alpha": "a"}

func listEXRLayers(parts []*exrPart) (layers []*exrLayer) {
	for _, part := range parts {
		byPrefix := map[string]*exrLayer{}
		for i, channel := range part.channels {
			dot := strings.LastIndexByte(channel.name, '.')
			prefix, suffix := channel.name[:max(dot, 0)], strings.ToLower(channel.name[dot+1:])
			if byPrefix[prefix] == nil {
				byPrefix[prefix] = &exrLayer{part: part, name: cmp.Or(prefix, string(part.attributes["name"])), indexes: map[string]int{}}
				layers = append(layers, byPrefix[prefix])
			}
			byPrefix[prefix].indexes[cmp.Or(exrChannelAliases[suffix], suffix)] = i
		}
	}
	return layers
}

// getIndex returns the index in the part of the channel with suffix, or -1.
func (l *exrLayer) getIndex(suffix string) int {
	if index, ok := l.indexes[suffix]; ok {
		return index
	}
	return -1
}

// findRGBA returns the indexes in the part of red, green, blue and alpha, with -1 for a missing channel.
// Luminance, and a layer's only channel, are gray.
func (l *exrLayer) findRGBA() [4]int {
	rgba := [4]int{l.getIndex("r"), l.getIndex("g"), l.getIndex("b"), l.getIndex("a")}
	if len(l.indexes) == 1 {
		for _, index := range l.indexes {
			return [4]int{index, index, index, -1}
		}
	}
	if y := l.getIndex("y"); max(rgba[0], rgba[1], rgba[2]) < 0 && l.getIndex("x") < 0 {
		return [4]int{y, y, y, rgba[3]}
	}
	return rgba
}

// The ranks of a layer as the file's image, best first.
const (
	rankDefault = iota
	rankBeauty
	rankColor
	rankSingleChannel
	rankNoImage
)

func (l *exrLayer) rank() int {
	switch rgba := l.findRGBA(); {
	case l.part.deep || max(rgba[0], rgba[1], rgba[2]) < 0:
		return rankNoImage
	case len(l.indexes) == 1 && l.getIndex("y") < 0:
		return rankSingleChannel
	case l.name == "":
		return rankDefault
	case beautyLayerName.MatchString(l.name):
		return rankBeauty
	}
	return rankColor
}

// selectEXRLayer returns the first layer of the best rank, and names the layers and channels that it leaves out.
func selectEXRLayer(parts []*exrPart) (selected *exrLayer, omitted []string, err error) {
	layers := listEXRLayers(parts)
	if len(layers) == 0 {
		return nil, nil, unsupportedf("a file with no channels")
	}
	selected = slices.MinFunc(layers, func(a, b *exrLayer) int { return a.rank() - b.rank() })
	if selected.part.deep {
		return nil, nil, unsupportedf("deep data")
	}
	rgba := selected.findRGBA()
	var unusedChannels []string
	for _, index := range selected.indexes {
		if !slices.Contains(rgba[:], index) {
			unusedChannels = append(unusedChannels, selected.part.channels[index].name)
		}
	}
	slices.Sort(unusedChannels)
	switch {
	case selected.rank() == rankNoImage:
		return nil, nil, unsupportedf("a file with no R, G, B or luminance channel (found %.60q)", strings.Join(unusedChannels, " "))
	case selected.getIndex("ry") >= 0:
		return nil, nil, unsupportedf("luminance/chroma encoding (channels Y, RY and BY)")
	}
	if len(unusedChannels) > 0 {
		omitted = append(omitted, formatCount(len(unusedChannels), "extra channel"))
	}
	if len(layers) > 1 {
		omitted = append(omitted, formatCount(len(layers)-1, "further layer"))
	}
	return selected, omitted, nil
}

package framegraph

// Caps is what a backend can do. Stages and the planner read it, and know nothing else about the device.
type Caps struct {
	// SharedBytes is the static shared memory of one block.
	SharedBytes int
	// SubgroupSize is the number of lanes that shuffle in hardware, or 0 if shuffles are emulated.
	SubgroupSize int
	// HalfArithmetic is set if kernels can compare pairs of half floats, and TensorCores if they can multiply matrices of them.
	HalfArithmetic, TensorCores bool
	// MultiprocessorCount sizes the grid of a kernel whose blocks divide the work themselves. It is positive wherever TensorCores is set.
	MultiprocessorCount int
	// Limits bound the arguments of one pass.
	Limits Usage
}

// Usage is the argument bytes and bindings that a pass needs, or may use.
type Usage struct {
	ArgsBytes, Textures, Buffers int
}

func (u Usage) add(other Usage) Usage {
	return Usage{u.ArgsBytes + other.ArgsBytes, u.Textures + other.Textures, u.Buffers + other.Buffers}
}

func (u Usage) fits(limit Usage) bool {
	return u.ArgsBytes <= limit.ArgsBytes && u.Textures <= limit.Textures && u.Buffers <= limit.Buffers
}

// Upper bounds on what linking adds to a pass's arguments.
const (
	resourceBytes = 48 // a resource's size and handles
	frameBytes    = 16 // the time and the seed
	argsAlignment = 16
)

// nodeUsage bounds what the functions of Pixel and Kernel nodes add to a pass.
func (p *planner) nodeUsage(nodes ...int) (usage Usage) {
	for _, index := range nodes {
		node := &p.Nodes[index]
		signature, reads := signatureOf(node), node.ReadIDs()
		if node.Kind == Pixel {
			reads = reads[1:]
		} else {
			usage.ArgsBytes += frameBytes + len(node.WriteIDs())*resourceBytes
		}
		usage.ArgsBytes += signature.ArgsBytes + argsAlignment + len(reads)*resourceBytes
		for i, id := range reads {
			switch {
			case !p.Resources[id].IsImage():
				usage.Buffers++
			case signature.Sampled[i]:
				usage.Textures += 2 // filtered and unfiltered
			default:
				usage.Textures++
			}
		}
	}
	return usage
}

// carrierUsage is that of the kernel that runs per-pixel functions with no neighboring kernel.
var carrierUsage = Usage{ArgsBytes: frameBytes + argsAlignment + 2*resourceBytes, Textures: 1}

// canFuse reports whether a pass stays within the backend's limits with further Pixel nodes.
func (p *planner) canFuse(pass *Pass, nodes ...int) bool {
	usage := p.nodeUsage(nodes...).add(p.nodeUsage(pass.Members()...))
	if pass.Node < 0 {
		usage = usage.add(carrierUsage)
	}
	return usage.fits(p.limits)
}

package yuv

import (
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// toPlanar returns an image whose GPU planes hold the same samples. For a packed format, its memory is meaningless.
func (i *Image) toPlanar() Image {
	planar := *i
	if i.Format.Packing != Planar {
		planar.Format.Packing, planar.Format.Interleaved = Planar, true
	}
	return planar
}

func (f Format) packingArgs() builtin.YUVPackingArgs {
	return builtin.YUVPackingArgs{ChromaFirst: int32(f.Packing - LumaFirst)}
}

// uploadPlanes declares the planes of toPlanar, and fills them from the image's memory.
func (i *Image) uploadPlanes(g *stage.Graph) (planes [maxPlaneCount]stage.Resource, count int) {
	stored, count := i.declarePlanes(g)
	for index, plane := range stored[:count] {
		g.Upload(plane, i.selectedMemory(index))
	}
	if i.Format.Packing == Planar {
		return stored, count
	}
	planar := i.toPlanar()
	planes, count = planar.declarePlanes(g)
	g.Launch(builtin.YUVSplit, i.Format.packingArgs(), stage.Pass{Reads: stored[:1], Writes: planes[:count]})
	return planes, count
}

// downloadPlanes is the inverse of uploadPlanes.
func (i *Image) downloadPlanes(g *stage.Graph, planes []stage.Resource) {
	if i.Format.Packing != Planar {
		stored, count := i.declarePlanes(g)
		g.Launch(builtin.YUVMerge, i.Format.packingArgs(), stage.Pass{Reads: planes, Writes: stored[:count]})
		planes = stored[:count]
	}
	for index, plane := range planes {
		g.Download(i.selectedMemory(index), plane)
	}
}

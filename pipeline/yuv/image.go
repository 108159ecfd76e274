package yuv

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
)

// Image is one frame of video in the caller's memory, top row first. It is a value type.
type Image struct {
	Width, Height int
	Format        Format
	// Matrix and Range have no default, because a wrong value shifts every color.
	Matrix Matrix
	Range  Range
	Siting Siting
	// Color has the primaries, transfer function and peak of the RGB values: sRGB by default.
	// Its Alpha has no effect, since Format.Alpha decides.
	Color pixel.Color
	// Planes are Y, U and V; Y and UV if Format.Interleaved; or one plane for Gray and for a packed format.
	Planes [3]Plane
	// Alpha is used only if Format.Alpha is set.
	Alpha Plane
	// Field selects the rows that a stage reads or writes. Height and the planes still describe the whole frame.
	Field Field
}

// Plane is the memory of one plane of an [Image].
type Plane struct {
	// Memory is a Go slice, pinned memory or device memory: [cudart.Host], [cudart.Pinned.Place] or [cudart.Buffer.Place].
	Memory cudart.Place
	// Offset is the first row's distance from the start of Memory, in bytes.
	Offset int
	// Pitch is the distance from one row to the next, in bytes. 0 means no padding.
	Pitch int
}

// Field selects all rows of a frame, or one field of an interlaced frame. A [Source] interpolates a field to the
// frame's height, and a [Sink] writes only the field's rows, so effects see the frame's geometry and never mix fields.
type Field uint8

// Row selections.
const (
	Progressive Field = iota // all rows
	TopField                 // rows 0, 2, 4... of each plane
	BottomField              // rows 1, 3, 5... of each plane
)

// rows returns the index of the first selected row and the distance between selected rows.
func (f Field) rows() (first, step int) {
	if f == Progressive {
		return 0, 1
	}
	return int(f - TopField), 2
}

// Bytes returns the total size of the planes without padding.
func (i Image) Bytes() (bytes int) {
	for index := range i.Format.planeCount() {
		bytes += i.packedBytes(index)
	}
	return bytes
}

// Packed returns the image with its planes consecutive in memory, without padding and with alpha last, as in raw video and Y4M.
func (i Image) Packed(memory cudart.Place) Image {
	offset := 0
	i.Planes, i.Alpha = [3]Plane{}, Plane{}
	for index := range i.Format.planeCount() {
		*i.plane(index) = Plane{Memory: memory, Offset: offset}
		offset += i.packedBytes(index)
	}
	return i
}

func (i *Image) plane(index int) *Plane {
	if index == i.Format.colorPlaneCount() {
		return &i.Alpha
	}
	return &i.Planes[index]
}

// planeSize returns the size in texels of a plane of the whole frame.
func (i *Image) planeSize(index int) (width, height int) {
	if !i.Format.isChromaPlane(index) && i.Format.Packing == Planar {
		return i.Width, i.Height
	}
	step := i.Format.chromaStep()
	return (i.Width + step[0] - 1) / step[0], (i.Height + step[1] - 1) / step[1]
}

// selectedSize returns the size of the part of a plane that Field selects.
func (i *Image) selectedSize(index int) (width, height int) {
	width, height = i.planeSize(index)
	firstRow, rowStep := i.Field.rows()
	return width, (height - firstRow + rowStep - 1) / rowStep
}

func (i *Image) rowBytes(index int) int {
	width, _ := i.planeSize(index)
	return width * i.Format.texelFormat(index).Bytes()
}

func (i *Image) packedBytes(index int) int {
	_, height := i.planeSize(index)
	return i.rowBytes(index) * height
}

// selectedMemory returns the rows of a plane that Field selects.
func (i *Image) selectedMemory(index int) cudart.Place {
	plane := i.plane(index)
	pitch := cmp.Or(plane.Pitch, i.rowBytes(index))
	firstRow, rowStep := i.Field.rows()
	return plane.Memory.Skip(plane.Offset+firstRow*pitch).Strided(rowStep*pitch, 0)
}

// declarePlanes declares a GPU image for the selected rows of each plane.
func (i *Image) declarePlanes(g *stage.Graph) (planes [maxPlaneCount]stage.Resource, count int) {
	for index := range i.Format.planeCount() {
		width, height := i.selectedSize(index)
		planes[index] = g.NewImage(width, height, i.Format.texelFormat(index))
	}
	return planes, i.Format.planeCount()
}

func (i *Image) validate() error {
	switch {
	case min(i.Width, i.Height) < 1 || max(i.Width, i.Height) > stage.MaxSize:
		return fmt.Errorf("Image.Width (%d) and Image.Height (%d) must be from 1 to %d", i.Width, i.Height, stage.MaxSize)
	case i.Matrix < BT601 || i.Matrix > GBR:
		return fmt.Errorf("Matrix (%d) must be BT601, BT709, BT2020 or GBR", i.Matrix)
	case i.Matrix == GBR && i.Format.Sampling != Chroma444:
		return fmt.Errorf("Format.Sampling (%d) must be Chroma444 when Matrix is GBR", i.Format.Sampling)
	case i.Range < Limited || i.Range > Full:
		return fmt.Errorf("Range (%d) must be Limited or Full", i.Range)
	case i.Siting > TopLeft:
		return fmt.Errorf("Siting (%d) must be Left, Center or TopLeft", i.Siting)
	case i.Field > BottomField:
		return fmt.Errorf("Field (%d) must be Progressive, TopField or BottomField", i.Field)
	}
	if err := i.Format.validate(); err != nil {
		return err
	}
	for index := range i.Format.planeCount() {
		if err := i.validatePlane(index); err != nil {
			return fmt.Errorf("%s plane: %w", i.Format.planeName(index), err)
		}
	}
	return nil
}

func (i *Image) validatePlane(index int) error {
	plane := i.plane(index)
	_, rowCount := i.planeSize(index)
	rowBytes, size := i.rowBytes(index), plane.Memory.Size()
	switch pitch := cmp.Or(plane.Pitch, rowBytes); {
	case size == 0:
		return errors.New("Plane.Memory is empty")
	case pitch < rowBytes:
		return fmt.Errorf("Plane.Pitch (%d) is less than the row size (%d bytes)", pitch, rowBytes)
	case plane.Offset < 0:
		return fmt.Errorf("Plane.Offset (%d) is negative", plane.Offset)
	case plane.Offset > size-rowBytes || rowCount-1 > (size-rowBytes-plane.Offset)/pitch:
		return fmt.Errorf("Plane.Memory (%d bytes) is too small for %d rows of %d bytes at Offset %d and Pitch %d", size, rowCount, rowBytes, plane.Offset, pitch)
	case i.Field != Progressive && rowCount < 2:
		return fmt.Errorf("Image.Height (%d) leaves no row for the bottom field", i.Height)
	}
	return nil
}

// validateOrFail reports whether the image is valid, and fails the frame if not.
func (i *Image) validateOrFail(g *stage.Graph) bool {
	err := i.validate()
	if err != nil {
		err = fmt.Errorf("%w: %w", err, cudart.ErrInvalid)
	}
	if err = cmp.Or(err, i.Color.Check()); err != nil {
		g.Fail(fmt.Errorf("yuv.Image: %w", err))
	}
	return err == nil
}

// selectImage returns the frame's image of a stage, or nil after failing the frame.
func selectImage(g *stage.Graph, single *Image, batch []Image) *Image {
	image := single
	if len(batch) == g.BatchSize() {
		image = &batch[g.Index()]
	} else if batch != nil {
		g.Fail(fmt.Errorf("len(Images) (%d) must equal the number of frames (%d): %w", len(batch), g.BatchSize(), cudart.ErrInvalid))
		return nil
	}
	if !image.validateOrFail(g) {
		return nil
	}
	return image
}

package imagefile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// Scanlines of these widths may be run-length encoded a channel at a time.
const minRunWidth, maxRunWidth = 8, 0x7fff

const maxRadianceHeaderLines = 10000

var (
	radianceSize         = regexp.MustCompile(`^([-+][XY])\s+(\d+)\s+([-+][XY])\s+(\d+)$`)
	radianceOrientations = map[string]orientation{
		"-Y+X": 1, "-Y-X": 2, "+Y-X": 3, "+Y+X": 4, "+X-Y": 5, "-X-Y": 6, "-X+Y": 7, "+X+Y": 8,
	}
	errRunOverflow = errors.New("a run exceeds the end of its scanline")
)

func decodeRadiance(_ context.Context, source io.Reader) (*Image, error) {
	r := bufio.NewReaderSize(source, 64<<10)
	header, err := readRadianceHeader(r)
	if err != nil {
		return nil, err
	}
	var scanlines [][][4]uint8 // grown incrementally, so that a truncated file allocates little
	for range header.height {
		scanline := make([][4]uint8, header.width)
		if err := readScanline(r, scanline); err != nil {
			return nil, err
		}
		scanlines = append(scanlines, scanline)
	}
	var scales [256][3]float32 // by exponent and channel
	for exponent := 1; exponent < len(scales); exponent++ {
		for c, multiplier := range header.multipliers {
			scales[exponent][c] = float32(min(math.Ldexp(1, exponent-136)/multiplier, math.MaxFloat32))
		}
	}
	m := assembleImage(header.width, header.height, header.orientation, func(y int, row [][4]float32) {
		for x, rgbe := range scanlines[y] {
			scale := &scales[rgbe[3]]
			row[x] = [4]float32{float32(rgbe[0]) * scale[0], float32(rgbe[1]) * scale[1], float32(rgbe[2]) * scale[2], 1}
		}
	})
	m.Resolution = newResolution(header.pixelHeight, 1, Unitless)
	m.Space.Color.Primaries, m.hasRadiancePrimaries = header.primaries, header.primaries != pixel.BT709
	return m, nil
}

type radianceHeader struct {
	width, height int // as stored
	orientation   orientation
	multipliers   [3]float64 // already applied to the stored values, by EXPOSURE and COLORCORR
	pixelHeight   float64    // relative to a pixel's width, from PIXASPECT
	primaries     pixel.Primaries
}

func readRadianceHeader(r *bufio.Reader) (radianceHeader, error) {
	header := radianceHeader{multipliers: [3]float64{1, 1, 1}, pixelHeight: 1}
	for range maxRadianceHeaderLines {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		if err != nil {
			return header, err
		}
		if size := radianceSize.FindStringSubmatch(strings.TrimSpace(string(line))); size != nil {
			if header.orientation = radianceOrientations[size[1]+size[3]]; header.orientation == 0 {
				break
			}
			header.height, _ = strconv.Atoi(size[2]) // an overflow gives the largest int, which CheckSize rejects
			header.width, _ = strconv.Atoi(size[4])
			return header, CheckSize(header.width, header.height)
		}
		// Indented lines are copied from the headers of a program's inputs, and do not apply.
		name, value, _ := strings.Cut(string(line), "=")
		if err := header.setVariable(name, strings.TrimSpace(value)); err != nil {
			return header, err
		}
	}
	return header, errors.New("the header has no valid size line")
}

// setVariable applies a header line. Repeated multipliers accumulate.
func (h *radianceHeader) setVariable(name, value string) error {
	if name == "FORMAT" && value != "32-bit_rle_rgbe" {
		return fmt.Errorf("%w: expected 32-bit_rle_rgbe", unsupportedf("FORMAT=%.40q", value))
	}
	if name == "PRIMARIES" {
		var xy [8]float64
		_, _ = fmt.Sscan(value, &xy[0], &xy[1], &xy[2], &xy[3], &xy[4], &xy[5], &xy[6], &xy[7])
		h.primaries, _ = colorspace.NewPrimaries(xy) // BT.709 if invalid: some writers use zeros for unspecified
	}
	count, isMultiplier := map[string]int{"EXPOSURE": 1, "COLORCORR": 3, "PIXASPECT": 1}[name]
	if !isMultiplier {
		return nil
	}
	fields := strings.Fields(value)
	factors := make([]float64, count)
	for i := range factors {
		var err error
		if len(fields) == count {
			factors[i], err = strconv.ParseFloat(fields[i], 32)
		}
		if len(fields) != count || err != nil || math.IsNaN(factors[i]) || factors[i] < 0 || math.IsInf(factors[i], 0) {
			return fmt.Errorf("%s=%.40q: expected %s", name, value, formatCount(count, "positive number"))
		}
		factors[i] = cmp.Or(factors[i], 1) // some writers use 0 for unspecified
	}
	if name == "PIXASPECT" {
		h.pixelHeight *= factors[0]
		return nil
	}
	for c := range h.multipliers {
		h.multipliers[c] *= factors[c%count]
	}
	return nil
}

func readScanline(r *bufio.Reader, scanline [][4]uint8) error {
	prefix, err := r.Peek(4)
	if err != nil {
		return err
	}
	width := len(scanline)
	if width < minRunWidth || width > maxRunWidth || prefix[0] != 2 || prefix[1] != 2 || prefix[2] >= 128 {
		return readFlatScanline(r, scanline)
	}
	if declaredWidth := int(prefix[2])<<8 | int(prefix[3]); declaredWidth != width {
		return fmt.Errorf("a scanline has %d pixels, but the header declares %d", declaredWidth, width)
	}
	_, _ = r.Discard(4) // just peeked
	for c := range 4 {
		for x := 0; x < width; {
			code, err := r.ReadByte()
			if err != nil {
				return err
			}
			count, stored, step := int(code), int(code), 1
			if code > 128 {
				count, stored, step = count-128, 1, 0
			}
			if count == 0 || x+count > width {
				return errRunOverflow
			}
			values, err := r.Peek(stored)
			if err != nil {
				return err
			}
			for i := range count {
				scanline[x+i][c] = values[i*step]
			}
			_, _ = r.Discard(stored)
			x += count
		}
	}
	return nil
}

// readFlatScanline reads whole pixels. In the format's first run-length scheme, (1, 1, 1, n) repeats the previous pixel.
func readFlatScanline(r *bufio.Reader, scanline [][4]uint8) error {
	for x, shift := 0, 0; x < len(scanline); {
		if _, err := io.ReadFull(r, scanline[x][:]); err != nil {
			return err
		}
		if x == 0 || [3]uint8(scanline[x][:]) != [3]uint8{1, 1, 1} {
			x, shift = x+1, 0
			continue
		}
		end := x + int(scanline[x][3])<<shift
		if shift > 8 || end > len(scanline) {
			return errRunOverflow
		}
		for ; x < end; x++ {
			scanline[x] = scanline[x-1]
		}
		shift += 8
	}
	return nil
}

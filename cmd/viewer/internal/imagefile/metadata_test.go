package imagefile_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bep/imagemeta"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

func insertPNGChunk(file []byte, chunkType, data string) []byte {
	const afterHeader = 33
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), chunkType+data...)
	return slices.Concat(file[:afterHeader], binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])), file[afterHeader:])
}

const makerNote, makerNoteOffset, thumbnail = "maker note data", 200, "stale thumbnail"

// buildCameraEXIF returns EXIF for a 64×32 image with orientation 6, at 300×150 dpi, with a maker note and a thumbnail.
func buildCameraEXIF() string {
	type entry struct {
		Tag, Type    uint16
		Count, Value uint32
	}
	exif := make([]byte, 300)
	copy(exif, "II*\x00\x08\x00\x00\x00")
	putIFD := func(offset int, next uint32, entries ...entry) {
		table, _ := binary.Append([]byte{byte(len(entries)), 0}, binary.LittleEndian, entries)
		copy(exif[offset:], binary.LittleEndian.AppendUint32(table, next))
	}
	putIFD(8, 160, entry{271, 2, 4, 'A' | 'B'<<8 | 'C'<<16}, entry{274, 3, 1, 6}, entry{282, 5, 1, 220}, entry{283, 5, 1, 228}, entry{34665, 4, 1, 80})
	putIFD(80, 0, entry{34855, 3, 1, 400}, entry{37396, 3, 2, 1}, entry{37500, 7, uint32(len(makerNote)), makerNoteOffset}, entry{40962, 4, 1, 64}, entry{40963, 4, 1, 32})
	putIFD(160, 0, entry{513, 4, 1, 240}, entry{514, 4, 1, uint32(len(thumbnail))})
	copy(exif[makerNoteOffset:], makerNote)
	_, _ = binary.Encode(exif[220:], binary.LittleEndian, []uint32{300, 1, 150, 1})
	copy(exif[240:], thumbnail)
	return string(exif)
}

// readEXIF reads file's tags with an independent parser.
func readEXIF(t *testing.T, file []byte, format imagemeta.ImageFormat) map[string]any {
	t.Helper()
	tags := map[string]any{}
	_, err := imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(file), ImageFormat: format, Sources: imagemeta.EXIF, ShouldHandleTag: func(imagemeta.TagInfo) bool { return true },
		HandleTag: func(tag imagemeta.TagInfo) error {
			tags[tag.Tag] = tag.Value
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return tags
}

func TestEncode_UpdatesEXIF(t *testing.T) {
	source := decode(t, insertEXIF(encodeImage(t, "jpeg", newQuadrantImage()), buildCameraEXIF()))
	result := imagefile.New(16, 32, imagefile.Uint8)
	result.Metadata = source.MetadataForSize(16, 32)
	for format, parserFormat := range map[imagefile.Format]imagemeta.ImageFormat{imagefile.JPEG: imagemeta.JPEG, imagefile.PNG: imagemeta.PNG} {
		file := encode(t, format, result)
		tags := readEXIF(t, file, parserFormat)
		for name, expected := range map[string]string{
			"Make": "ABC", "ISO": "400", "Orientation": "1", "ExifImageWidth": "16", "ExifImageHeight": "32",
			"XResolution": "150", "YResolution": "300", "SubjectArea": "<nil>", "ThumbnailOffset": "<nil>",
		} {
			if got := fmt.Sprint(tags[name]); got != expected {
				t.Errorf("format %d: %s is %s, expected %s", format, name, got, expected)
			}
		}
		if offset := bytes.Index(file, []byte(makerNote)) - bytes.Index(file, []byte("II*\x00")); offset != makerNoteOffset {
			t.Errorf("format %d: the maker note is at offset %d, expected %d", format, offset, makerNoteOffset)
		}
		if bytes.Contains(file, []byte(thumbnail)) {
			t.Errorf("format %d: the thumbnail remains", format)
		}
		if got := formatCorners(decode(t, encode(t, format, source))); got != "brwg" {
			t.Errorf("format %d: got corners %s, expected brwg, which is rotated once", format, got)
		}
	}
}

func TestEncode_CarriesTIFFTagsWithoutStorageTags(t *testing.T) {
	const rating = 18246
	source := decode(t, buildTIFF("\x80", newGrayPage(tiffFields{rating: {5}})))
	tags := readEXIF(t, encode(t, imagefile.JPEG, source), imagemeta.JPEG)
	if len(tags) != 2 || tags["Rating"] != uint32(5) {
		t.Errorf("got %v, expected Rating 5 and Orientation", tags)
	}
}

func TestEncode_PreservesResolution(t *testing.T) {
	for _, c := range []struct{ jfif, physical string }{
		{"\x01\x01\x2c\x01\x2c", "\x00\x00\x2e\x23\x00\x00\x2e\x23\x01"}, // 300 dpi is 11811 per meter
		{"\x02\x00\x76\x00\x3b", "\x00\x00\x2e\x18\x00\x00\x17\x0c\x01"}, // 118×59 per centimeter
		{"\x00\x00\x2d\x00\x40", "\x00\x00\x00\x2d\x00\x00\x00\x40\x00"}, // the pixel aspect ratio 64:45
	} {
		jfif := "JFIF\x00\x01\x02" + c.jfif + "\x00\x00"
		asPNG := encode(t, imagefile.PNG, decode(t, insertJPEGSegment(encodeImage(t, "jpeg", newQuadrantImage()), 0xe0, jfif)))
		asJPEG := encode(t, imagefile.JPEG, decode(t, asPNG))
		if !bytes.Contains(asPNG, []byte("pHYs"+c.physical)) || !bytes.Contains(asJPEG, []byte(jfif)) {
			t.Errorf("JFIF %q: got the PNG %.60q and the JPEG %.20q", c.jfif, asPNG, asJPEG)
		}
	}
}

func TestMetadataForSize_KeepsDisplayAspectOfNonSquarePixels(t *testing.T) {
	m := imagefile.New(96, 72, imagefile.Uint8)
	if got := m.MetadataForSize(128, 72).Resolution.PixelAspect(); got != 1 {
		t.Errorf("square pixels: got %v, expected 1", got)
	}
	m.Resolution = imagefile.ResolutionForPixelAspect(4, 3)
	if got := m.MetadataForSize(128, 72).Resolution.PixelAspect(); got != 1 {
		t.Errorf("4:3 pixels: got %v, expected 1", got)
	}
}

const iptcResource = "8BIM\x04\x04\x00\x00\x00\x00\x00\x06\x1c\x02\x78\x00\x01a"

// buildTaggedJPEG returns a file with EXIF, XMP, IPTC and a comment.
func buildTaggedJPEG(t *testing.T) []byte {
	file := insertEXIF(encodeImage(t, "jpeg", newQuadrantImage()), buildCameraEXIF())
	file = insertJPEGSegment(file, 0xe1, "http://ns.adobe.com/xap/1.0/\x00"+
		`<d xmp:Rating="5" tiff:Orientation="6"><exif:PixelXDimension>64</exif:PixelXDimension><xmp:Thumbnails>`+thumbnail+`</xmp:Thumbnails></d>`)
	file = insertJPEGSegment(file, 0xed, "Photoshop 3.0\x008BIM\x04\x0c\x00\x00\x00\x00\x00\x0f"+thumbnail+"\x00"+iptcResource)
	return insertJPEGSegment(file, 0xfe, "été")
}

func TestEncode_CarriesXMPAndText(t *testing.T) {
	const xmp = `<d xmp:Rating="5" tiff:Orientation="1"><exif:PixelXDimension>32</exif:PixelXDimension></d>`
	source := decode(t, buildTaggedJPEG(t))
	if file := encode(t, imagefile.JPEG, source); !bytes.Contains(file, []byte(iptcResource)) || bytes.Contains(file, []byte(thumbnail)) {
		t.Error("expected the IPTC resource and no thumbnail")
	}
	asPNG := insertPNGChunk(encode(t, imagefile.PNG, source), "tEXt", "Author\x00Ann")
	asJPEG := encode(t, imagefile.JPEG, decode(t, asPNG))
	for _, expected := range []string{xmp, "\xff\xfe\x00\x07été", "Author: Ann"} {
		if !bytes.Contains(asJPEG, []byte(expected)) {
			t.Errorf("%q is missing after conversion to PNG and back", expected)
		}
	}
}

func TestLosses_NamesWhatTheFormatCannotHold(t *testing.T) {
	plain := encodeImage(t, "jpeg", newQuadrantImage())
	deep := decode(t, encodeImage(t, "png", image.NewNRGBA64(image.Rect(0, 0, 1, 1))))
	bright := imagefile.New(1, 1, imagefile.Float32)
	bright.Alpha, imagefile.Texels[float32](bright)[0] = pixel.Premultiplied, [4]float32{0, 2, 0, 1}
	tagged := decode(t, buildTaggedJPEG(t))
	longXMP := decode(t, insertPNGChunk(encodeImage(t, "png", newQuadrantImage()), "iTXt", "XML:com.adobe.xmp\x00\x00\x00\x00\x00"+strings.Repeat(" ", 70000)))
	multiPictureEntries := strings.Repeat("\x00", 16) + "\x00\x01\x00\x01" + strings.Repeat("\x00", 28) // the main image, a preview and a gain map
	gainMap := decode(t, insertJPEGSegment(plain, 0xe2, "MPF\x00MM\x00*\x00\x00\x00\x08\x00\x01\xb0\x02\x00\x07\x00\x00\x00\x30\x00\x00\x00\x1a\x00\x00\x00\x00"+multiPictureEntries))
	for i, c := range []struct {
		source   *imagefile.Image
		format   imagefile.Format
		expected string
	}{
		{decode(t, plain), imagefile.Radiance, ""},
		{deep, imagefile.PNG, ""}, {deep, imagefile.JPEG, "alpha, 16-bit depth"}, {deep, 0, ""},
		{bright, imagefile.Radiance, ""}, {bright, imagefile.JPEG, "values above 1"},
		{tagged, imagefile.JPEG, ""}, {tagged, imagefile.PNG, "IPTC"}, {tagged, imagefile.Radiance, "EXIF, XMP, IPTC, comments, resolution"},
		{longXMP, imagefile.PNG, ""}, {longXMP, imagefile.JPEG, "XMP"},
		{gainMap, imagefile.JPEG, "1 embedded image"},
	} {
		if got := strings.Join(c.format.Losses(c.source), ", "); got != c.expected {
			t.Errorf("case %d: got %q, expected %q", i, got, c.expected)
		}
	}
}

// Whatever decodes must encode to files that decode to the same size.
func TestDecode_ToleratesCorruptMetadata(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	tagged := buildTaggedJPEG(t)
	extraSamples := buildTIFF("\x01\x02", newGrayPage(tiffFields{258: {8, 8}, 277: {2}, 338: {2}, 317: {2}, 34665: {8}}))
	for _, original := range [][]byte{tagged, extraSamples, buildGIF(t, 1)} {
		for range 200 {
			file := slices.Clone(original)
			file[random.IntN(min(len(file), 550))] = byte(random.IntN(256) >> random.IntN(8))
			m, err := imagefile.Decode(t.Context(), bytes.NewReader(file))
			if err != nil {
				continue
			}
			for _, format := range []imagefile.Format{imagefile.PNG, imagefile.JPEG} {
				if _, m.Alpha = format.Layout(m); m.Depth != imagefile.Uint8 {
					continue
				}
				if got := decode(t, encode(t, format, m)); got.Width != m.Width || got.Height != m.Height {
					t.Fatalf("%q: %d×%d became %d×%d", file, m.Width, m.Height, got.Width, got.Height)
				}
			}
		}
	}
}

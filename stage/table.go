package stage

import (
	"slices"

	"github.com/glcuda/glcuda/internal/framegraph"
)

// TableKey is a value that determines the contents of a constant table.
// What a pointer in it refers to must not change: use a new pointer instead.
type TableKey interface {
	comparable
	// AppendTable appends the table's contents. They must depend only on the receiver.
	AppendTable(values []float32) []float32
}

// Table is a constant buffer, which a function reads with buffer<float>(). It is built and uploaded only when key changes.
func (g *Graph) Table[K TableKey](name string, key K) Resource {
	cell, _ := findTableCell(g, tableIdentity{g.owner, name}, key)
	return g.findOrAdd(framegraph.Resource{Role: framegraph.Table, Name: name, Owner: g.owner}, framegraph.Extent{Key: cell.getVersion()})
}

// AppendTable appends the contents of a Table resource of the last recording. An image's are its packed texels.
func (r *Recorder) AppendTable(values []float32, id framegraph.ID) []float32 {
	return r.Extents[id].Key.Source.(tableCell).appendTable(values)
}

// tableCell holds a key of any type from frame to frame, so that declaring a table does not allocate.
type tableCell interface {
	appendTable(values []float32) []float32
	getLastFrame() uint32
}

type tableIdentity struct {
	owner framegraph.Owner
	name  string
}

type typedCell[K TableKey] struct {
	tableIdentity
	key       K
	version   int // counts the changes of key
	lastFrame uint32
}

func (c *typedCell[K]) appendTable(values []float32) []float32 {
	const loadFloats = 4 // every table has room for one float4
	start := len(values)
	values = c.key.AppendTable(values)
	for len(values)-start < loadFloats {
		values = append(values, 0)
	}
	return values
}

func (c *typedCell[K]) getLastFrame() uint32 { return c.lastFrame }

func (c *typedCell[K]) getVersion() framegraph.TableKey {
	return framegraph.TableKey{Source: c, Numbers: [4]int{c.version}}
}

// findTableCell returns the cell that holds key. Failing that, it changes one that this frame has not used, or adds one.
func findTableCell[K TableKey](g *Graph, identity tableIdentity, key K) (cell *typedCell[K], changed bool) {
	for _, candidate := range g.storage.tables {
		switch typed, ok := candidate.(*typedCell[K]); {
		case !ok || typed.tableIdentity != identity:
		case typed.key == key:
			typed.lastFrame = g.frame
			return typed, false
		case cell == nil && typed.lastFrame != g.frame:
			cell = typed
		}
	}
	if cell == nil {
		cell = &typedCell[K]{tableIdentity: identity}
		g.storage.tables = append(g.storage.tables, cell)
	}
	cell.key, cell.version, cell.lastFrame = key, cell.version+1, g.frame
	return cell, true
}

func (g *Graph) removeUnusedTables() {
	g.storage.tables = slices.DeleteFunc(g.storage.tables, func(cell tableCell) bool { return cell.getLastFrame() != g.frame })
}

// appendZeros returns the extended slice, and its new part.
func appendZeros(values []float32, count int) (extended, added []float32) {
	extended = slices.Grow(values, count)[:len(values)+count]
	clear(extended[len(values):])
	return extended, extended[len(values):]
}

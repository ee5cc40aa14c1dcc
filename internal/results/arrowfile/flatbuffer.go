package arrowfile

import (
	"encoding/binary"
	"iter"
)

// A flatTable is a table of FlatBuffers, in which Arrow describes a file. Its methods
// take a field's number, give zero for one that is absent, and panic on damage.
type flatTable struct {
	data  []byte
	start int
}

func rootOf(data []byte) flatTable { return flatTable{data: data}.follow(0) }

func (t flatTable) uint32(at int) int { return int(binary.LittleEndian.Uint32(t.data[at:])) }

func (t flatTable) follow(at int) flatTable { return flatTable{t.data, at + t.uint32(at)} }

// at returns where a field is.
func (t flatTable) at(field int) int {
	vtable := t.data[t.start-int(int32(t.uint32(t.start))):]
	entry := 4 + 2*field // after the sizes of the vtable and of the table
	if entry >= int(binary.LittleEndian.Uint16(vtable)) || binary.LittleEndian.Uint16(vtable[entry:]) == 0 {
		return 0
	}
	return t.start + int(binary.LittleEndian.Uint16(vtable[entry:]))
}

// byte returns the lowest of a number's bytes.
func (t flatTable) byte(field int) byte {
	if at := t.at(field); at != 0 {
		return t.data[at]
	}
	return 0
}

func (t flatTable) int64(field int) int {
	if at := t.at(field); at != 0 {
		return int(binary.LittleEndian.Uint64(t.data[at:]))
	}
	return 0
}

// table is for a field that must be present.
func (t flatTable) table(field int) flatTable {
	at := t.at(field)
	if at == 0 {
		panic("a table is missing")
	}
	return t.follow(at)
}

func (t flatTable) vector(field, itemBytes int) []byte {
	if t.at(field) == 0 {
		return nil
	}
	start := t.table(field).start
	return t.data[start+offsetBytes:][:t.uint32(start)*itemBytes]
}

func (t flatTable) text(field int) []byte { return t.vector(field, 1) }

func (t flatTable) tables(field int) iter.Seq[flatTable] {
	return func(yield func(flatTable) bool) {
		if t.at(field) == 0 {
			return
		}
		start := t.table(field).start
		for i := range t.uint32(start) {
			if !yield(t.follow(start + (i+1)*offsetBytes)) {
				return
			}
		}
	}
}

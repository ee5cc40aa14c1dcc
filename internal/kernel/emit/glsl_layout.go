package emit

import (
	"encoding/json"
	"math"
	"math/bits"
	"strings"
)

// TexelWords is the most words that a texel holds.
const TexelWords = 4

// NotStored is the address of a store that a thread did not make.
const NotStored = math.MaxUint32

// A FragmentLayout says how to draw the source of [GLSL]. Every texture holds unsigned words, so that no bit changes on its way.
type FragmentLayout struct {
	// Width and Height are those of the render targets.
	Width, Height int
	Scalars       []FragmentScalar
	Inputs        []FragmentInput
	// Stores has an entry for each channel of the render targets, in order.
	Stores []FragmentStore
}

// A FragmentScalar is an argument that is passed as a uniform uint.
type FragmentScalar struct {
	Arg  int
	Name string
}

// A FragmentInput is an array that is passed row by row in a texture.
type FragmentInput struct {
	Arg             int
	Name            string
	Channels, Width int
}

// A FragmentStore is a value of so many bytes that a thread may store in an array.
type FragmentStore struct{ Arg, Bytes int }

// Targets returns the channels of each render target. The last is no wider than it must be, and none can have three.
func (l FragmentLayout) Targets() (channels []int) {
	for left := len(l.Stores); left > 0; left -= TexelWords {
		if left > 2 {
			channels = append(channels, TexelWords)
		} else {
			channels = append(channels, left)
		}
	}
	return channels
}

// squareWidth is the power of two that makes so many texels nearest to a square, which fits a device's limit if any shape does.
func squareWidth(texels int) int { return 1 << ((bits.Len(uint(max(texels, 1)-1)) + 1) / 2) }

const layoutComment = "// layout: "

// comment lets the layout go wherever the source goes.
func (l FragmentLayout) comment() string {
	text, _ := json.Marshal(l) // it has only numbers and names
	return layoutComment + string(text) + "\n"
}

// LayoutOf returns the layout of a source that [GLSL] wrote, and false for any other.
func LayoutOf(source string) (layout FragmentLayout, found bool) {
	rest, found := strings.CutPrefix(source, glslHead+layoutComment)
	line, _, _ := strings.Cut(rest, "\n")
	return layout, found && json.Unmarshal([]byte(line), &layout) == nil
}

package kernel

// A Texture says how a fragment shader samples an array. The array's length gives the channels of a texel.
type Texture struct {
	// Size is the width, the height and any depth, in texels. With none, it is the grid.
	Size []int
	// Filter is "nearest" or "linear". Wrap is "clamp", "repeat" or "mirror".
	Filter, Wrap string
}

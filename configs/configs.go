// Package configs holds what is built into the binary: the example sweeps, the
// schema of sweep files, and the device and runtime profiles.
package configs

import "embed"

// Examples holds each example sweep as NAME.yaml, whose first line is a comment
// that describes it, and its kernel, if it has its own, as NAME.cu or the like. An example
// with further files has a folder NAME, which holds them all.
//
//go:embed *.yaml *.cu *.py *.wgsl *.frag command hopper onnx stencil
var Examples embed.FS

// SchemaName is the name of the file that holds [Schema].
const SchemaName = "sweep.schema.json"

// Schema is the JSON Schema of sweep files.
//
//go:embed sweep.schema.json
var Schema string

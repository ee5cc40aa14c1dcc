// Package foreign describes the kernel languages that no target takes, so that a message can name them.
package foreign

import "github.com/warpsweep/warpsweep/internal/kernel/language"

// Languages lists them.
var Languages = []*language.Language{
	{Name: "Metal", Extensions: []string{".metal", ".metallib"}},
	{Name: "HLSL", Extensions: []string{".hlsl"}},
	{Name: "a GLSL compute shader", Extensions: []string{".comp"}},
	{Name: "Slang", Extensions: []string{".slang"}},
	{Name: "SPIR-V", Extensions: []string{".spv"}},
}

package webgl

import (
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/fragment"
	"github.com/warpsweep/warpsweep/sweep"
)

// A program is linked on the page.
type program struct {
	*fragment.Program
	id int
	linked
}

// linked is what the page says of a program.
type linked struct {
	// Log is set if it failed.
	Log string `json:"log"`
	// Uniforms has those that the shader uses, outside its Blocks.
	Uniforms []uniform      `json:"uniforms"`
	Blocks   []uniformBlock `json:"blocks"`
	// Locations has that of each output, or -1 if the shader does not use it.
	Locations map[string]int `json:"locations"`
}

type uniform struct {
	// Name ends in [0] for an array, of which Size elements are used.
	Name string `json:"name"`
	Size int    `json:"size"`
	// Type is WebGL's name for it, such as FLOAT_VEC2 or INT_SAMPLER_3D.
	Type string `json:"type"`
}

type uniformBlock struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// Compile has nothing to hand on, since WebGL keeps no binaries.
func (d *device) Compile(compiler.Request) ([]byte, error) { return nil, nil }

func prepare(source compiler.Request) (*fragment.Program, error) {
	if other := slices.IndexFunc(source.Options, func(option string) bool { return !strings.HasPrefix(option, "-D") }); other >= 0 {
		return nil, fail.Invalidf("WebGL takes no compiler options but -D, and was given %s", source.Options[other])
	}
	prepared, err := fragment.Prepare(source.Name, source.Text, source.Headers, cpp.MacrosOf(source.Options))
	if err != nil {
		return nil, fail.Errorf(sweep.StatusCompileError, "%s: %v", source.Name, err)
	}
	return prepared, nil
}

func (d *device) link(prepared *fragment.Program) (*program, error) {
	p, outputs := &program{Program: prepared, id: d.newID()}, []string{}
	for _, out := range p.Outputs {
		outputs = append(outputs, out.Name)
	}
	request := map[string]any{"id": p.id, "vertex": p.Vertex, "fragment": p.Fragment, "corner": fragment.Corner, "outputs": outputs}
	if err := d.conn.Call("link", request, nil, &p.linked, nil); err != nil {
		return nil, err
	}
	if p.Log != "" {
		first, all := p.Explain(browser.Printable(p.Log))
		return nil, &fail.Error{Status: sweep.StatusCompileError, Reason: first, Log: all}
	}
	return p, nil
}

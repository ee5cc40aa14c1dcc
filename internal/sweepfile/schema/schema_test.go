package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/warpsweep/warpsweep/configs"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// asJSON returns a value as the validator takes it.
func asJSON(t *testing.T, value any) any {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	value, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(t, err)
	return value
}

// validator returns a function that checks a file's text against the schema.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource(configs.SchemaName, asJSON(t, generate(t))))
	schema, err := compiler.Compile(configs.SchemaName)
	must(t, err)
	return func(text string) error {
		root, err := yamldoc.Parse("sweep.yaml", []byte(text))
		must(t, err)
		return schema.Validate(asJSON(t, asAnEditorReads(t, root)))
	}
}

// asAnEditorReads follows YAML 1.2, in which none is text.
func asAnEditorReads(t *testing.T, n *yamldoc.Node) any {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == yamldoc.List:
		items := []any{}
		for _, item := range n.Items {
			items = append(items, asAnEditorReads(t, item))
		}
		return items
	case n.Kind == yamldoc.Mapping:
		fields := object{}
		for _, f := range n.Fields {
			fields[f.Key] = asAnEditorReads(t, f.Value)
		}
		return fields
	}
	if value, err := n.Scalar(""); value != nil && err == nil {
		return value
	}
	return n.Text
}

func load(t *testing.T, text string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	known := registry.Catalog()
	known.CheckSource, known.CheckModel = nil, nil // so that no further file is needed
	_, err := sweepfile.Load(path, known)
	return err
}

// nonsense is near no name, so the loader answers it with all that it would take.
const nonsense = "zzzzzzzzzzzz"

func choices(t *testing.T, text string) []string {
	t.Helper()
	err := load(t, text)
	_, list, found := strings.Cut(fmt.Sprint(err), "choose from ")
	if !found {
		t.Fatalf("%s gave no choices: %v", text, err)
	}
	return slices.Sorted(strings.SplitSeq(list, ", "))
}

func TestTheSchemaHasTheLoadersKeysAndWords(t *testing.T) {
	const source = "kernel: {source: k.cu, grid: 1, "
	schema := generate(t)
	definitions := at(schema, "definitions")
	definitions["sweep"] = schema
	keys := func(name string) []string { return slices.Collect(maps.Keys(at(definitions, name, "properties"))) }
	words := func(path ...string) (words []string) {
		for _, word := range asJSON(t, at(definitions, path...)["enum"]).([]any) {
			words = append(words, word.(string))
		}
		return words
	}
	for text, want := range map[string][]string{
		"?: 1":                       keys("sweep"),
		"kernel: {?: 1}":             slices.Concat(keys("builtinKernel"), keys("sourceKernel"), []string{"command", "model"}),
		"kernel: {command: a, ?: 1}": keys("commandKernel"),
		"kernel: {model: a, ?: 1}":   keys("modelKernel"),
		"kernel: {model: a, inputs: {x: {?: 1}}}":                              keys("modelInput"),
		"kernel: {builtin: gemv, weights: {?: 1}}":                             keys("weights"),
		"kernel: {builtin: gemv, size: {?: 1}}":                                keys("gemvSize"),
		"kernel: {builtin: gemv}\nspace: {?: 1}":                               keys("gemvSpace"),
		source + "args: [{?: 1}]}":                                             keys("argument"),
		source + "args: [{name: x, type: f16, count: 8, tensor_map: {?: 1}}]}": keys("tensorMap"),
		source + "args: [{name: x, type: f16, count: 8, descriptor: {?: 1}}]}": keys("descriptor"),
		source + "args: [{name: x, type: f16, count: 8, texture: {?: 1}}]}":    keys("texture"),
		"layers: [{?: 1}]":               keys("layer"),
		"space: {a: 1}\nsearch: {?: 1}":  keys("search"),
		"space: {a: 1}\nmeasure: {?: 1}": keys("measure"),
		"space: {a: 1}\nsearch: {strategy: bayes, budget: 1, prior: {?: 1}}": keys("prior"),

		"space: {a: 1}\nsearch: {strategy: ?}": words("strategy"),
		"space: {a: 1}\nmeasure: {cache: ?}":   words("measure", "properties", "cache"),
		"kernel: {builtin: gemv, compiler: ?}": words("builtinKernel", "properties", "compiler"),
		source + "args: [{name: x, type: ?}]}": words("elementType"),
	} {
		got := choices(t, strings.Replace(text, "?", nonsense, 1))
		if slices.Sort(want); !slices.Equal(got, slices.Compact(want)) {
			t.Errorf("at %q the loader takes\n%v, and the schema\n%v", text, got, want)
		}
	}
}

func TestEveryChoiceOfAnAxisPassesItsCheck(t *testing.T) {
	for _, k := range registry.Catalog().Kernels {
		for _, axis := range k.Axes {
			if _, ofWords := axis.Default.(string); ofWords && !slices.Contains(axis.Choices, axis.Default) {
				t.Errorf("%s: the choices of %s lack its default", k.Name, axis.Name)
			}
			for _, choice := range axis.Choices {
				if err := axis.Check(choice); err != nil {
					t.Errorf("%s: axis %s: %v", k.Name, axis.Name, err)
				}
			}
		}
	}
}

func TestEveryKeyHasADescription(t *testing.T) {
	schema := generate(t)
	definitions := at(schema, "definitions")
	definitions["sweep"] = schema
	for name := range definitions {
		properties, _ := at(definitions, name)["properties"].(object)
		for key := range properties {
			property := at(properties, key)
			if to, refers := property["$ref"].(string); refers {
				property = at(definitions, path.Base(to))
			}
			if property["description"] == nil {
				t.Errorf("%s of %s has none", key, name)
			}
		}
	}
}

func TestEveryExampleIsValid(t *testing.T) {
	validate := validator(t)
	examples := glob(t, "../../../configs/*.yaml", "../../../configs/*/*.yaml")
	examples = slices.DeleteFunc(examples, func(file string) bool {
		return slices.Contains([]string{"devices", "runtimes"}, filepath.Base(filepath.Dir(file)))
	})
	for _, file := range examples {
		text, err := os.ReadFile(file)
		must(t, err)
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func glob(t *testing.T, patterns ...string) (files []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		must(t, err)
		files = append(files, matches...)
	}
	if len(files) < 10 {
		t.Fatalf("%v match only %v", patterns, files)
	}
	return files
}

var (
	yamlBlockPattern = regexp.MustCompile("(?ms)^```yaml[^\n]*\n(.*?)^```")
	// The manual's other YAML is profiles, and parts of a section.
	sweepKeyPattern = regexp.MustCompile(`(?m)^(kernel|layers|targets|space|constraints|search|measure):`)
)

func TestEverySweepInTheManualIsValid(t *testing.T) {
	validate, checked := validator(t), 0
	for _, page := range glob(t, "../../../README.md", "../../../docs/*.md", "../../../docs/*/*.md") {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, block := range yamlBlockPattern.FindAllStringSubmatch(string(text), -1) {
			if !sweepKeyPattern.MatchString(block[1]) {
				continue
			}
			checked++
			if err := validate(block[1]); err != nil {
				t.Errorf("%s:\n%s%v", page, block[1], err)
			}
		}
	}
	if checked < 10 {
		t.Errorf("only %d sweeps were found", checked)
	}
}

func TestTheSchemaAndTheLoaderAgree(t *testing.T) {
	const gemv, source = "kernel: {builtin: gemv}\n", "kernel: {source: k.cu, grid: 1, "
	validate := validator(t)
	for text, valid := range map[string]bool{
		gemv + "targets: sim:m1/webgpu\nspace: {quant: q4_0, unroll: 'range(1, 4)', reg_cap: [none, 32]}\nconstraints:":               true,
		gemv + "space: {reg_cap: [null, 32]}\nobjectives: min:unroll\nmeasure: {control: none, samples: [2, 4]}":                      true,
		source + "args: [{name: p, members: [{name: v, type: f32, value: [1, 2]}]}]}\nspace: {quant: [1, 2]}":                         true,
		"layers: [{name: up, kernel: {builtin: stream}, size: {n: 2**10}, space: {quant: [fp64]}}]":                                   true,
		`{"$schema": "sweep.schema.json", "space": {"a": [1.5, null]}, "targets": ["cuda:A100", "browser:webgl/mali", "replay:old"]}`: true,

		gemv + "target: [sim:a100]":                          false,
		gemv + "targets: [sim:a10]":                          false,
		gemv + "targets: [sim:a100/coreml]":                  false,
		gemv + "targets: [cuda, cuda]":                       false,
		gemv + "space: {unrol: 1}":                           false,
		gemv + "space: {quant: [q40]}":                       false,
		gemv + "space: {unroll: []}":                         false,
		gemv + "space: {unroll: [2, 2]}":                     false,
		gemv + "space: {unroll: {from: 1}}":                  false,
		gemv + "objectives: [ilp]":                           false,
		gemv + "search: {strategy: annealing, budget: 5}":    false,
		gemv + "search: {strategy: random, budget: 0}":       false,
		gemv + "measure: {timeout: 30}":                      false,
		gemv + "measure: {noise: 5}":                         false,
		"kernel: gemv":                                       false,
		"kernel: {builtin: gevm}":                            false,
		"kernel: {builtin: gemv, size: {n: 8}}":              false,
		"kernel: {builtin: gemv, source: k.cu, grid: 1}":     false,
		"kernel: {source: k.cu}":                             false,
		source + "args: [{name: x, type: float, count: 1}]}": false,
		source + "args: [{name: x, count: 1}]}":              false,
		"layers: [{kernel: gemv}]":                           false,
		"layers: [{name: up, kernel: gemv, size: {n: 8}}]":   false,
	} {
		if bySchema, byLoader := validate(text), load(t, text); (bySchema == nil) != valid || (byLoader == nil) != valid {
			t.Errorf("%s\nthe schema says: %v\nthe loader says: %v", text, bySchema, byLoader)
		}
	}
}

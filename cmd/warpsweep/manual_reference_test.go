package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/warpsweep/warpsweep/configs"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
)

const referencePage = "docs/reference.md"

var updateReference = flag.Bool("update", false, "regenerate "+referencePage)

func TestTheReferencePageIsUpToDate(t *testing.T) {
	project := workspace{t, projectRoot}
	page, err := template.New("reference.md.tmpl").Funcs(template.FuncMap{
		"verbs":        verbEntries,
		"flags":        flagEntries,
		"exitStatuses": exitStatusEntries,
		"keys":         keyEntries,
		"kernels":      kernelEntries,
		"columns":      columnEntries,
		"count":        func(name string) (string, error) { return formatConstant(name, formatCount) },
		"bytes":        func(name string) (string, error) { return formatConstant(name, formatBytes) },
	}).ParseFiles("testdata/reference.md.tmpl")
	project.must(err)
	var text strings.Builder
	project.must(page.Execute(&text, nil))
	if *updateReference {
		project.write(referencePage, text.String())
	}
	if string(project.read(referencePage)) != text.String() {
		t.Errorf("%s is out of date; run `go test ./cmd/warpsweep -run TheReferencePage -update`", referencePage)
	}
}

// No table in the code holds the variables, so the template lists them and this test keeps it complete.
func TestTheReferenceListsEveryEnvironmentVariable(t *testing.T) {
	internalNames := regexp.MustCompile(`^WARPSWEEP_(CHILD|CHROMIUM|PROMISE|TEST_.*|NUMBER|DEFINITION_OF_)$`)
	variable := regexp.MustCompile(`"(WARPSWEEP_[A-Z0-9_]+)`)
	project := workspace{t, projectRoot}
	page := string(project.read(referencePage))
	project.must(fs.WalkDir(os.DirFS(projectRoot), ".", func(name string, _ fs.DirEntry, err error) error {
		if !isProductSource(name) {
			return err
		}
		for _, match := range variable.FindAllStringSubmatch(string(project.read(name)), -1) {
			if !internalNames.MatchString(match[1]) && !strings.Contains(page, "`"+match[1]) {
				t.Errorf("%s uses %s; add it to testdata/reference.md.tmpl", name, match[1])
			}
		}
		return err
	}))
}

func isProductSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// A referenceEntry is a row of a table. The first row of a section also has its heading.
type referenceEntry struct{ Heading, Name, Text string }

func codeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func documentedVerbs() []*cobra.Command {
	return slices.DeleteFunc(wholeCommandLine().Commands(), func(verb *cobra.Command) bool {
		return verb.Hidden || verb.Name() == "help"
	})
}

func verbEntries() (entries []referenceEntry) {
	for _, verb := range documentedVerbs() {
		entries = append(entries, referenceEntry{Name: strings.ReplaceAll(verb.Use, "|", `\|`), Text: verb.Short}) // a bare | ends a cell
	}
	return entries
}

// flagEntries lists each flag once, under all the verbs that give it the same meaning.
func flagEntries() []referenceEntry {
	var entries []referenceEntry
	add := func(owner string, f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		entry := describeFlag(f)
		i := slices.IndexFunc(entries, func(e referenceEntry) bool { return e.Name == entry.Name && e.Text == entry.Text })
		if i >= 0 {
			entries[i].Heading += ", " + owner
			return
		}
		entry.Heading = owner
		entries = append(entries, entry)
	}
	root := wholeCommandLine()
	root.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) { add("Without a verb", f) })
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { add("Every verb", f) })
	for _, verb := range documentedVerbs() {
		verb.LocalFlags().VisitAll(func(f *pflag.Flag) { add("`"+verb.Name()+"`", f) })
	}
	return groupByHeading(entries)
}

func describeFlag(f *pflag.Flag) referenceEntry {
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + "`, `" + name
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return referenceEntry{Name: name, Text: strings.ToUpper(usage[:1]) + usage[1:]}
}

// groupByHeading gathers each heading's entries where it first appears, and leaves it on the first of them.
func groupByHeading(entries []referenceEntry) (grouped []referenceEntry) {
	var headings []string
	sections := map[string][]referenceEntry{}
	for _, entry := range entries {
		heading := entry.Heading
		if sections[heading] == nil {
			headings = append(headings, heading)
		} else {
			entry.Heading = ""
		}
		sections[heading] = append(sections[heading], entry)
	}
	for _, heading := range headings {
		grouped = append(grouped, sections[heading]...)
	}
	return grouped
}

func exitStatusEntries() (entries []referenceEntry) {
	for _, match := range regexp.MustCompile(`(?m)^  (\d)  (.)(.*)`).FindAllStringSubmatch(rootHelp, -1) {
		entries = append(entries, referenceEntry{Name: match[1], Text: strings.ToUpper(match[2]) + match[3]})
	}
	return entries
}

// A schemaNode is the part of a JSON Schema that describes keys.
type schemaNode struct {
	Properties  yaml.MapSlice
	Definitions map[string]schemaNode
}

// keySections says where each mapping that the schema defines appears in a sweep file.
var keySections = []struct{ definition, heading string }{
	{"", "Top level"},
	{"builtinKernel", "`kernel`, built in"},
	{"weights", "`weights`"},
	{"sourceKernel", "`kernel`, your own"},
	{"argument", "Each of `args`"},
	{"tensorMap", "`tensor_map`"},
	{"descriptor", "`descriptor`"},
	{"texture", "`texture`"},
	{"commandKernel", "`kernel`, a command"},
	{"modelKernel", "`kernel`, an ONNX model"},
	{"modelInput", "Each of `inputs`"},
	{"layer", "Each of `layers`"},
	{"experts", "`experts`"},
	{"modelInfo", "`model`"},
	{"tensor", "Each of `tensors`"},
	{"search", "`search`"},
	{"prior", "`prior`"},
	{"measure", "`measure`"},
}

// keyEntries reads the written part of the schema, which has the keys in their order.
func keyEntries() (entries []referenceEntry, err error) {
	text, err := os.ReadFile(filepath.Join(projectRoot, "internal/sweepfile/schema/base.yaml"))
	if err != nil {
		return nil, err
	}
	var written schemaNode
	if err := yaml.UnmarshalWithOptions(text, &written, yaml.UseOrderedMap()); err != nil {
		return nil, err
	}
	var shipped struct {
		Definitions map[string]struct{ Description string }
	}
	if err := json.Unmarshal([]byte(configs.Schema), &shipped); err != nil {
		return nil, err
	}
	nodes := written.Definitions
	nodes[""] = written
	unlisted := maps.Clone(nodes)
	for _, section := range keySections {
		delete(unlisted, section.definition)
		for _, property := range nodes[section.definition].Properties {
			key, fields := property.Key.(string), property.Value.(yaml.MapSlice).ToMap()
			own, _ := fields["description"].(string)
			ref, _ := fields["$ref"].(string)
			description := cmp.Or(own, shipped.Definitions[strings.TrimPrefix(ref, "#/definitions/")].Description)
			if description == "" {
				return nil, fmt.Errorf("the schema does not describe %s of %s", key, section.heading)
			}
			entries = append(entries, referenceEntry{section.heading, key, escapeMarkdown(strings.TrimSuffix(description, "."))})
		}
	}
	for name, node := range unlisted {
		if len(node.Properties) > 0 {
			return nil, fmt.Errorf("add %s to keySections", name)
		}
	}
	return groupByHeading(entries), nil
}

var escapeMarkdown = strings.NewReplacer("__", `\_\_`, "|", `\|`).Replace

type kernelEntry struct{ Name, Summary, Sizes, Axes string }

func kernelEntries() (entries []kernelEntry) {
	known := registry.Catalog()
	for _, k := range known.Kernels {
		var sizes, axes []string
		for _, name := range slices.Sorted(maps.Keys(k.Sizes)) {
			sizes = append(sizes, fmt.Sprintf("%s=%d", name, k.Sizes[name]))
		}
		for _, axis := range k.Axes {
			if !slices.ContainsFunc(known.CommonAxes, func(common catalog.AxisInfo) bool { return common.Name == axis.Name }) {
				axes = append(axes, describeAxis(axis))
			}
		}
		entries = append(entries, kernelEntry{k.Name, k.Summary, codeList(sizes), strings.Join(axes, "; ")})
	}
	return entries
}

func describeAxis(axis catalog.AxisInfo) string {
	values := []string{expr.Format(axis.Default)}
	for _, choice := range axis.Choices {
		if value := expr.Format(choice); value != values[0] {
			values = append(values, value)
		}
	}
	return fmt.Sprintf("`%s` (%s): %s", axis.Name, strings.ReplaceAll(strings.Join(values, ", "), `"`, ""), axis.Summary)
}

// columnEntries reads the comments of sweep.Row and sweep.Outcome. A field with none joins the one above it.
func columnEntries() (entries []referenceEntry, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(projectRoot, "sweep/row.go"), nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		field, isField := node.(*ast.Field)
		if !isField || field.Tag == nil {
			continue
		}
		name := "`" + reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("col") + "`"
		if field.Doc == nil {
			entries[len(entries)-1].Name += ", " + name
			continue
		}
		comment := strings.Join(strings.Fields(field.Doc.Text()), " ")
		entries = append(entries, referenceEntry{Name: name, Text: strings.TrimSuffix(comment, ".")})
	}
	return entries, nil
}

// formatConstant evaluates an integer constant, exported or not, that is named as in "base/expr.maxSteps".
func formatConstant(name string, format func(uint64) string) (string, error) {
	dir, identifier, _ := strings.Cut(name, ".")
	paths, err := filepath.Glob(filepath.Join(projectRoot, "internal", dir, "*.go"))
	if err != nil {
		return "", err
	}
	fileSet := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if isProductSource(path) {
			file, err := parser.ParseFile(fileSet, path, nil, 0)
			if err != nil {
				return "", err
			}
			files = append(files, file)
		}
	}
	// Imports are not loaded, so the errors that follow from that are ignored: a limit needs none.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	checked, _ := config.Check(dir, fileSet, files, nil)
	limit, found := checked.Scope().Lookup(identifier).(*types.Const)
	if !found || limit.Val().Kind() != constant.Int {
		return "", fmt.Errorf("internal/%s has no integer constant %s", dir, identifier)
	}
	value, _ := constant.Uint64Val(limit.Val())
	return format(value), nil
}

func formatCount(n uint64) string {
	if n >= 1<<16 && bits.OnesCount64(n) == 1 {
		return fmt.Sprintf("2^%d", bits.TrailingZeros64(n))
	}
	digits := strconv.FormatUint(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func formatBytes(n uint64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB"}
	for len(units) > 1 && n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return formatCount(n) + " " + units[0]
}

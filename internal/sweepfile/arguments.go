package sweepfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
	"github.com/warpsweep/warpsweep/sweep"
)

const argumentExample = "{name: x, type: f32, count: n, fill: random}"

var argumentKeys = []string{
	"name", "type", "value", "count", "fill", "range", "file", "tensor", "expert", "transpose", "sample", "cols", "scales_of", "zeros_of",
	"output", "expected", "partial", "members", "tensor_map", "descriptor", "texture",
}

// The words of a sweep file that an argument keeps.
const (
	packedType = "quant"
	fillRandom = "random"
	fillIndex  = "index"
)

var elementTypes = append(ir.TypeNames(), packedType)

// cTypes gives the spelling here of the types that C, NumPy and T1 files name.
var cTypes = map[string]string{
	"float": "f32", "float32": "f32", "fp32": "f32", "double": "f64", "float64": "f64", "fp64": "f64",
	"half": "f16", "float16": "f16", "fp16": "f16", "bfloat16": "bf16", "bool": "u8",
	"char": "i8", "int8": "i8", "uchar": "u8", "uint8": "u8", "short": "i16", "int16": "i16", "ushort": "u16", "uint16": "u16",
	"int": "i32", "int32": "i32", "uint": "u32", "unsigned": "u32", "uint32": "u32",
	"long": "i64", "int64": "i64", "ulong": "u64", "uint64": "u64", "size_t": "u64",
}

func (l *loader) readArgument(n *node) (a sweep.Argument, err error) {
	for _, f := range n.Fields {
		if strings.Count(f.Key, ")") > strings.Count(f.Key, "(") {
			return a, yamldoc.ErrorAt(f.Line,
				"YAML ends an expression at the comma before `%s`; put the expression in quotes", suggest.Abbreviate(f.Key))
		}
	}
	if n.Get("tensor_map") != nil && n.Get("tensor_map").Get("of") != nil {
		return l.readMapOfAnother(n)
	}
	if n, err = l.withArrayDefaults(n); err != nil {
		return a, err
	}
	keys, err := n.Section("an argument", argumentExample, argumentKeys...)
	if err != nil {
		return a, err
	}
	if value := n.Get("value"); value != nil && value.Is("none") && keys["name"] != nil {
		a.Type, a.Value = "u64", sweep.NoneValue
		if a.Name, err = keys["name"].Word("name"); err != nil {
			return a, err
		}
		return a, checkArgumentKeys(n, &a, keys)
	}
	if keys["name"].IsNull() || keys["type"].IsNull() && keys["scales_of"].IsNull() && keys["zeros_of"].IsNull() {
		return a, n.Errorf("an argument needs a name and a type, as in %s", argumentExample)
	}
	for _, text := range []struct {
		key  string
		into *string
	}{{"name", &a.Name}, {"type", &a.Type}, {"file", &a.File}, {"scales_of", &a.ScalesOf}, {"zeros_of", &a.ZerosOf}, {"expected", &a.Expected}} {
		if *text.into, err = keys[text.key].OptionalWord(text.key); err != nil {
			return a, err
		}
	}
	if a.Type, err = l.readType(keys["type"], cmp.Or(a.Type, "f32")); err != nil {
		return a, err
	}
	if a.Output, err = readBool(keys["output"], "output"); err != nil {
		return a, err
	}
	if a.Expected != "" && keys["output"] != nil && !a.Output {
		return a, keys["output"].Errorf("argument %s: expected is for an output; leave out `output: false`", a.Name)
	}
	a.Output = a.Output || a.Expected != ""
	if a.Partial, err = readBool(keys["partial"], "partial"); err != nil {
		return a, err
	}
	if a.Partial && !a.Output {
		return a, keys["partial"].Errorf("argument %s: partial is for an output; add `output: true`", a.Name)
	}
	if err := checkArgumentKeys(n, &a, keys); err != nil {
		return a, err
	}
	if a.Type == packedType && weightfile.IsModel(a.File) {
		a.File, err = l.freezeTensor(a.File, keys, "argument "+a.Name)
	} else {
		err = rejectKeys(n, tensorKeys, "an argument of type quant whose file is a .gguf or .safetensors file")
	}
	if err != nil {
		return a, err
	}
	if keys["tensor_map"] != nil {
		if a.TensorMap, err = l.readTensorMap(keys["tensor_map"], "argument "+a.Name+": "); err != nil {
			return a, err
		}
	}
	if keys["texture"] != nil {
		if a.Texture, err = l.readTexture(keys["texture"], "argument "+a.Name+": "); err != nil {
			return a, err
		}
	}
	if keys["descriptor"] != nil {
		if err := l.readDescriptor(keys["descriptor"], &a); err != nil {
			return a, err
		}
	}
	return a, l.readContents(&a, keys)
}

// readType reads an element type, or an expression that gives one.
func (l *loader) readType(n *node, text string) (string, error) {
	name := strings.ToLower(text)
	if slices.Contains(elementTypes, name) {
		return name, nil
	}
	switch _, err := l.compile(text); {
	case err == nil:
		return text, nil
	case cTypes[name] != "":
		return "", n.Errorf("unknown type %q; did you mean %q?", name, cTypes[name])
	case wordsPattern.MatchString(text):
		return "", n.Errorf("%w", suggest.Unknown("type", name, elementTypes))
	default:
		return "", n.Errorf("type: `%s`: %w", suggest.Abbreviate(text), err)
	}
}

// checkArgumentKeys rejects keys that contradict one another.
func checkArgumentKeys(n *node, a *sweep.Argument, keys map[string]*node) error {
	for _, rule := range []struct {
		key      string
		excludes []string
		because  string
	}{
		{"value", []string{"count", "fill", "range", "file", "cols", "scales_of", "zeros_of", "output", "expected", "tensor_map", "descriptor", "texture"}, "makes it a scalar"},
		{"descriptor", []string{"tensor_map"}, "gives its map"},
		{"scales_of", []string{"count", "fill", "range", "file", "cols", "output", "expected"}, "gives its size and contents"},
		{"zeros_of", []string{"type", "count", "fill", "range", "file", "cols", "scales_of", "output", "expected"}, "gives its type, size and contents"},
		{"file", []string{"fill", "range"}, "gives its contents"},
	} {
		for _, other := range rule.excludes {
			if keys[rule.key] != nil && keys[other] != nil {
				return keys[other].Errorf("argument %s: %s %s, so it takes no %s", a.Name, rule.key, rule.because, other)
			}
		}
	}
	switch packed := a.Type == packedType; {
	case keys["value"] == nil && keys["count"] == nil && a.File == "" && a.PartOf() == "":
		return n.Errorf("argument %s needs a value, if it is a scalar, or else a count or a file", a.Name)
	case packed && (keys["value"] != nil || a.Output):
		return n.Errorf("argument %s: type quant is for an array that the kernel reads", a.Name)
	case !packed && keys["cols"] != nil:
		return keys["cols"].Errorf("argument %s: cols is for type quant, whose rows are packed one by one", a.Name)
	case a.ScalesOf != "" && a.Type != "f32":
		return keys["type"].Errorf("argument %s: scales have the type f32", a.Name)
	}
	return nil
}

func (l *loader) readContents(a *sweep.Argument, keys map[string]*node) (err error) {
	subject := "argument " + a.Name + ": "
	if n := keys["value"]; n != nil {
		a.Value, _, err = l.readExpression(n, subject+"value")
		return err
	}
	if n := keys["count"]; n != nil {
		if a.Count, err = l.readSizeExpression(n, subject+"count", 1); err != nil {
			return err
		}
	}
	if n := keys["cols"]; n != nil {
		if a.Cols, err = l.readSizeExpression(n, subject+"cols", 1); err != nil {
			return err
		}
	}
	if a.Fill, err = l.readFill(keys["fill"], subject); err != nil {
		return err
	}
	// Zeros would hide most mistakes from the check. Integers may be indices or counters, so they stay zero.
	element, _ := ir.ParseType(a.Type)
	a.DefaultFill = keys["fill"] == nil && !a.Output && a.File == "" && a.PartOf() == ""
	if a.DefaultFill && (element.IsFloat() || a.Type == packedType) {
		a.Fill = fillRandom
	}
	n := keys["range"]
	if n == nil {
		return nil
	}
	if a.Fill != fillRandom || len(n.List()) != 2 {
		return n.Errorf("%srange bounds random values, as in `fill: random, range: [0, 10]`", subject)
	}
	a.Range = make([]string, 2)
	for i, item := range n.List() {
		if a.Range[i], _, err = l.readExpression(item, subject+"range"); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readFill(n *node, subject string) (string, error) {
	switch {
	case n == nil || n.Is("zero"):
		return "", nil
	case n.Is(fillRandom) || n.Is(fillIndex):
		return strings.ToLower(strings.TrimSpace(n.Text)), nil
	}
	source, _, err := l.readExpression(n, subject+"fill")
	if err != nil && n.Kind == yamldoc.Scalar && wordsPattern.MatchString(n.Text) {
		err = n.Errorf("%s%w", subject, suggest.Unknown("fill", n.Text, []string{"zero", fillRandom, fillIndex}))
	}
	return source, err
}

func expressionsOf(a sweep.Argument) []string {
	all := append([]string{a.Value, a.Count, a.Cols}, a.Range...)
	if a.Fill != fillRandom && a.Fill != fillIndex {
		all = append(all, a.Fill)
	}
	return slices.DeleteFunc(all, func(source string) bool { return source == "" })
}

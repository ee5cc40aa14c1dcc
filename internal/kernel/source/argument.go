package source

import (
	"cmp"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// maxElements keeps an array within what the simulator can address.
	maxElements = 1 << 35
	// maxConstantBytes is beyond any device. Constant memory is always made whole.
	maxConstantBytes = 1 << 20
)

func checkConstantBytes(bytes int64) error {
	if bytes > maxConstantBytes {
		return fmt.Errorf("%d bytes are over the %d that constant memory may have; pass the array among the args", bytes, maxConstantBytes)
	}
	return nil
}

// An argument is a sweep.Argument with its expressions compiled and its files read.
type argument struct {
	sweep.Argument
	element                           ir.Type
	value, count, cols, fill, low, up *formula
	isNone                            bool
	file, expected                    *dataFile
	tensorMap                         *tensorMap
	texture                           *texture
	// typed is set if the type is an expression. The rest is then that of the first in byType.
	typed  *formula
	byType map[ir.Type]*argument
}

func (a *argument) isPacked() bool { return a.Type == packedType }

func newArgument(written sweep.Argument, formulas *formulaCompiler, read reader) (a *argument, err error) {
	element, known := elementType(written.Type)
	if !known {
		return newTypedArgument(written, formulas, read)
	}
	a = &argument{Argument: written, element: element, tensorMap: newTensorMap(written.TensorMap, formulas)}
	a.texture = newTexture(written.Texture, formulas)
	if a.isNone = a.Value == sweep.NoneValue; a.isNone {
		a.Value = "0"
	}
	a.value, a.count, a.cols = formulas.compile("value", a.Value), formulas.compile("count", a.Count), formulas.compile("cols", a.Cols)
	if a.Fill != fillRandom && a.Fill != fillIndex {
		a.fill = formulas.compile("fill", a.Fill)
	}
	if len(a.Range) == 2 {
		a.low, a.up = formulas.compile("range", a.Range[0]), formulas.compile("range", a.Range[1])
	}
	if a.file, err = readDataFile(a.File, element, read); err != nil {
		return nil, err
	}
	if a.file != nil && a.isPacked() {
		return a, a.file.checkFinite(element)
	}
	if a.file != nil && a.file.weights != nil {
		return nil, fmt.Errorf("%s holds packed weights, which are for type quant", a.File)
	}
	if a.Generator != "" {
		if a.file, err = generated(a.Generator, element); err != nil {
			return nil, err
		}
	}
	if a.Validation != nil && a.Validation.Generator != "" {
		a.expected, err = generated(a.Validation.Generator, element)
	} else {
		a.expected, err = readDataFile(a.Expected, element, read)
	}
	return a, err
}

// files returns an array's contents and what it must end as. Either may be nil.
func (a *argument) files(count int64) (file, expected *dataFile, err error) {
	if file, err = a.file.withCount(count); err != nil {
		return nil, nil, err
	}
	expected, err = a.expected.withCount(count)
	return file, expected, err
}

func (a *argument) threshold() *check.Threshold {
	if a.Validation == nil || a.Validation.Method == "" {
		return nil
	}
	return &check.Threshold{Method: a.Validation.Method, Limit: a.Validation.Threshold}
}

func (a *argument) resolve(values []any) (c contents, err error) {
	c = contents{name: a.Name, element: a.element}
	if a.value != nil {
		c.bits, err = bitsOf(a.element, a.value, values)
		return c, err
	}
	if err := a.measure(&c, values); err != nil {
		return c, err
	}
	file, _, err := a.files(c.count)
	if err != nil {
		return c, err
	}
	c.file = file.identity()
	switch {
	case a.fill != nil:
		c.bits, err = bitsOf(a.element, a.fill, values)
	case a.Fill == fillRandom:
		err = a.bound(&c, values)
	case a.Fill == fillIndex:
		c.fill = fillIndex
	}
	return c, err
}

func bitsOf(t ir.Type, f *formula, values []any) (uint64, error) {
	number, err := f.number(values)
	if err != nil {
		return 0, err
	}
	return encode(t, number)
}

func (a *argument) measure(c *contents, values []any) (err error) {
	if a.count == nil {
		c.count = a.file.count
	} else if c.count, err = a.count.whole(values, 1, maxElements); err != nil {
		return err
	}
	for _, file := range []*dataFile{a.file, a.expected} {
		if file != nil && file.generator == nil && file.count != c.count {
			return fmt.Errorf("%s holds %d values, and the count is %d", file.path, file.count, c.count)
		}
	}
	if !a.isPacked() {
		return nil
	}
	c.cols = c.count
	if a.file != nil {
		c.cols = cmp.Or(a.file.cols, c.count)
	}
	if a.cols != nil {
		if c.cols, err = a.cols.whole(values, 1, longestRow); err != nil {
			return err
		}
	}
	switch {
	case a.file != nil && a.file.weights != nil && c.cols != a.file.cols:
		return fmt.Errorf("%s has rows of %d values, and cols is %d", a.file.path, a.file.cols, c.cols)
	case c.cols > longestRow:
		return fmt.Errorf("a packed row may have %d values; give the length of a row as cols", longestRow)
	case c.count%c.cols != 0:
		return fmt.Errorf("its %d values are not a whole number of rows of %d", c.count, c.cols)
	}
	return nil
}

// bound gives random values their range. Unless it is given, integers are valid
// indices into an array of the same length, and weights to be packed are bell-shaped.
func (a *argument) bound(c *contents, values []any) error {
	c.fill = fillRandom
	lowest, highest := integerRange(a.element)
	switch {
	case a.low != nil:
	case a.isPacked():
		c.fill = fillBell
		return nil
	case a.element.IsFloat():
		c.low, c.high = -1, 1
		return nil
	default:
		c.high = min(float64(c.count), float64(highest)+1)
		return nil
	}
	low, err := a.low.number(values)
	if err != nil {
		return err
	}
	high, err := a.up.number(values)
	if err != nil {
		return err
	}
	c.low, c.high = asFloat(low), asFloat(high)
	switch {
	case !(c.low < c.high):
		return fmt.Errorf("the range from %v up to %v is empty", low, high)
	case a.element.IsFloat() && !(max(-c.low, c.high) <= a.element.MaxFinite()):
		return fmt.Errorf("the range from %v up to %v is beyond its type, which holds up to %.6g", low, high, a.element.MaxFinite())
	case !a.element.IsFloat() && (c.low < float64(lowest) || c.high > float64(highest)+1):
		return fmt.Errorf("the range from %v up to %v is beyond its type, which holds %d to %d", low, high, lowest, highest)
	}
	return nil
}

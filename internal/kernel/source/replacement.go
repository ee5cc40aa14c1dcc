package source

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/sweep"
)

// replacement is a parameter's value as it takes the place of a site's. It is nil for none.
func (k *Kernel) replacement(p sweep.Param, s site) any {
	value := inSource(p)
	if k.isSwitch(p.Name) && (value == false || value == int64(0)) {
		return nil
	}
	if s.body == "0" || s.body == "1" {
		return value
	}
	return k.strictBool(p.Name, typedLike(s.body, value))
}

// strictBool spells a truth as a word, in a language that needs it.
func (k *Kernel) strictBool(name string, value any) any {
	truth, isBool := value.(bool)
	if preprocessor := k.code.language.Preprocessor; !isBool || preprocessor == nil || !preprocessor.StrictBools || k.code.tested[name] {
		return value
	}
	return strconv.FormatBool(truth)
}

// isSwitch reports whether the source only asks if a macro is defined, so that 0 would mean the same as 1.
func (k *Kernel) isSwitch(name string) bool { return k.code.askedFor[name] && !k.code.evaluated[name] }

var (
	floatLiteral   = regexp.MustCompile(`^(?:[\d']*\.[\d']*(?:[eE][-+]?\d+)?|[\d']+[eE][-+]?\d+)([fFhH]?)$`)
	integerLiteral = regexp.MustCompile(`^[\da-fA-FxX']+([uUlL]*)$`)
)

// typedLike gives a number the type of an expression of literals. In the place of 2.0f, a 4 would make
// a division whole, and a 0.5 would make it double.
func typedLike(expression string, value any) any {
	var floats, integers []string // their suffixes
	for _, t := range cpp.LexText(expression) {
		if t.Kind == cpp.Name {
			return value
		}
		if match := floatLiteral.FindStringSubmatch(t.Text); match != nil {
			floats = append(floats, match[1])
		} else if match := integerLiteral.FindStringSubmatch(t.Text); match != nil {
			integers = append(integers, match[1])
		}
	}
	byLength := func(a, b string) int { return len(a) - len(b) }
	whole, isWhole := value.(int64)
	_, isFloat := value.(float64)
	switch {
	case floats != nil && isWhole:
		return language.Literal(float64(whole)) + slices.MinFunc(floats, byLength)
	case floats != nil && isFloat:
		return language.Literal(value) + slices.MinFunc(floats, byLength)
	case integers != nil && isWhole && whole >= 0:
		return language.Literal(value) + slices.MaxFunc(integers, byLength)
	}
	return value
}

package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/cpp"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/sweep"
)

// resolveConflicts deals with each axis whose name the source defines too. The axis takes the place of a macro's or a constant's
// value. Where it reaches the source that way, or as a parameter, it is no macro. Otherwise a macro would break the compile.
func (k *Kernel) resolveConflicts() error {
	k.noMacro, k.replaces = map[string]bool{}, map[string]bool{}
	for i, axis := range k.axes[:k.given] {
		sites := k.clashes(axis, k.code.sites[axis.Name])
		k.replaces[axis.Name] = slices.ContainsFunc(sites, site.isReplaceable)
		if k.replaces[axis.Name] && len(axis.Values) > 1 && !k.used[i] && !k.entryUses(axis.Name) && k.code.onlyLaunchesUse(axis.Name) {
			return fmt.Errorf("only host code uses %s, and that is not run; use the axis in block, grid or args", axis.Name)
		}
		replacesOnDevice := slices.ContainsFunc(sites, func(s site) bool { return s.isReplaceable() && !s.onHost })
		for _, s := range sites {
			// What is under an #if may be skipped, and then the source may need the macro.
			isSure := len(s.under) == 0
			switch {
			case s.isReplaceable() && !s.onHost:
				k.noMacro[axis.Name] = k.noMacro[axis.Name] || isSure || s.isMember || s.kind == parameterDefault
			case k.reachesWithoutMacro(i, s, replacesOnDevice) && !k.code.tested[axis.Name]:
				k.noMacro[axis.Name] = k.noMacro[axis.Name] || isSure || s.function != "" && !s.onHost
			case isSure:
				return fmt.Errorf("%s declares %s, and the axis of that name is a macro; remove the declaration, or rename one of them",
					s.place(), axis.Name)
			}
		}
	}
	maps.DeleteFunc(k.replaces, func(_ string, replaces bool) bool { return !replaces })
	return nil
}

// reachesWithoutMacro reports whether an axis still does something, and all that its user can expect, if a site keeps its name.
func (k *Kernel) reachesWithoutMacro(axis int, s site, replacesOnDevice bool) bool {
	name, isLocal := k.axes[axis].Name, s.function != "" || s.isMember
	switch {
	case k.entryUses(name) || name == registerCapAxis:
		return true
	case k.passes(axis):
		return isLocal || s.kind != variable || k.code.language.Fragments // whose arguments are variables
	case replacesOnDevice && (s.onHost || s.isMember || s.kind != variable):
		return true
	}
	return k.used[axis] && isLocal && !k.isEntrysParameter(s)
}

func (s site) isReplaceable() bool { return s.kind >= parameterDefault }

func (k *Kernel) isEntrysParameter(s site) bool {
	return s.kind >= parameter && s.kind <= parameterDefault && k.isInEntry(s)
}

func (k *Kernel) isInEntry(s site) bool {
	isEntry := func(entry string) bool {
		return entry == "" && slices.Contains(k.code.kernels, s.function) || functionOf(entry) == s.function
	}
	return s.function != "" && slices.ContainsFunc(entries(k.spec, k.axes), isEntry)
}

// passes reports whether some argument's value depends on an axis.
func (k *Kernel) passes(axis int) bool {
	return slices.ContainsFunc(k.args, func(a *argument) bool { return a.value != nil && slices.Contains(a.value.expr.Uses(), axis) })
}

// clashes returns the sites that would override an axis's macro, or that the macro would break.
func (k *Kernel) clashes(axis sweep.Axis, sites []site) []site {
	differs := func(s site) bool {
		return slices.ContainsFunc(axis.Values, func(value any) bool {
			value = inSource(sweep.Param{Name: axis.Name, Value: value})
			switch _, isText := value.(string); {
			case s.kind == macro:
				return value == nil && len(axis.Values) > 1 || value != nil && strings.ReplaceAll(language.Literal(value), " ", "") != s.body
			case isText && !s.isReplaceable() && !k.entryUses(axis.Name): // which may be a type or a variable's name
				return s.kind == typeParameter
			}
			return value != nil
		})
	}
	clashing := slices.DeleteFunc(slices.Clone(sites), func(s site) bool { return s.kind == undefinition || !differs(s) || k.expectsAxes(s) })
	// An axis that is passed to the entry is that parameter, and the constants of its name are other things.
	isPassed := slices.ContainsFunc(clashing, func(s site) bool {
		return k.isEntrysParameter(s) && (s.kind != parameterDefault || k.entryUses(axis.Name))
	})
	// Nor is the entry's own constant the same thing as another function's of another value.
	own := slices.DeleteFunc(slices.Clone(clashing), func(s site) bool { return s.kind != constant || !k.isInEntry(s) })
	for i, s := range clashing {
		isOthers := len(own) > 0 && s.kind == constant && s.function != "" && !slices.ContainsFunc(own, func(o site) bool { return o.body == s.body })
		if s.kind == parameterDefault && k.entryUses(axis.Name) || isPassed && s.isReplaceable() && s.kind != macro || isOthers {
			clashing[i].kind = parameter
		}
	}
	return clashing
}

// expectsAxes reports whether a site is under an #if that looks at its own name, or at whether the source is being tuned.
func (k *Kernel) expectsAxes(s site) bool {
	return slices.ContainsFunc(s.under, func(d cpp.Directive) bool {
		testsDefinition := d.Name() == "ifdef" || d.Name() == "ifndef" || strings.Contains(joined(d), "!defined")
		return slices.ContainsFunc(d.Operand(), func(t cpp.Token) bool {
			isAxis := slices.ContainsFunc(k.axes[:k.given], func(axis sweep.Axis) bool {
				return axis.Name == t.Text && !slices.Contains(axis.Values, nil)
			})
			return t.Text == s.name || t.Text == "kernel_tuner" || testsDefinition && isAxis
		})
	})
}

// replacedSites returns, by file, the sites in some code that the axes replace. They are in order.
func (k *Kernel) replacedSites(c *code) map[string][]site {
	byFile := map[string][]site{}
	for _, axis := range k.axes[:k.given] {
		if !k.replaces[axis.Name] {
			continue
		}
		for _, s := range k.clashes(axis, c.sites[axis.Name]) {
			if s.isReplaceable() {
				byFile[s.file] = append(byFile[s.file], s)
			}
		}
	}
	for sites := range maps.Values(byFile) {
		slices.SortFunc(sites, func(a, b site) int { return cmp.Compare(a.value.from, b.value.from) })
	}
	return byFile
}

// replace puts this point's values into a file, and moves no line.
func (in *Instance) replace(file, text string) string {
	var out strings.Builder
	copied, v := 0, in.variant()
	for _, s := range v.replaced[file] {
		value, _ := in.Config.Lookup(s.name)
		value = in.kernel.replacement(sweep.Param{Name: s.name, Value: value}, s)
		old, with, lineEnd := s.value, language.Literal(value), "\n"
		switch {
		case s.kind == macro && value == nil && (len(s.under) == 0 || in.kernel.isSwitch(s.name)):
			old, with = s.whole, ""
		case value == nil:
			continue
		case s.kind == macro:
			with, lineEnd = " "+with, "\\\n"
		case !in.kernel.noMacro[s.name]: // it may be skipped, so the macro must stay
			old, with = s.at, s.name+"_replaced"
		}
		old = extent{v.moved(file, old.from), v.moved(file, old.to)}
		if old.from >= copied {
			out.WriteString(text[copied:old.from] + with + strings.Repeat(lineEnd, strings.Count(text[old.from:old.to], "\n")))
			copied = old.to
		}
	}
	return out.String() + text[copied:]
}

package sweepfile

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/sweep"
)

// An argumentNode keeps its node, for the mistakes that show once all are read.
type argumentNode struct {
	sweep.Argument
	node *node
}

func (l *loader) readArguments(n *node, keys map[string]*node) error {
	passed, err := l.readArgumentList(keys["args"])
	if err != nil {
		return err
	}
	constant, err := l.readArgumentList(keys["constant_memory"])
	if err != nil {
		return err
	}
	source := l.spec.Kernel.Source
	for _, a := range passed {
		source.Args = append(source.Args, a.Argument)
	}
	for _, a := range constant {
		if a.Output {
			return a.node.Errorf("%s is in constant memory, so it cannot be an output", a.Name)
		}
		source.ConstantMemory = append(source.ConstantMemory, a.Argument)
	}
	packed := packedArguments(source)
	for _, a := range slices.Concat(passed, constant) {
		if a.PartOf() != "" && !slices.Contains(packed, a.PartOf()) {
			return a.node.Errorf("argument %s: %w", a.Name, suggest.Unknown("argument of type quant", a.PartOf(), packed))
		}
		if err := checkMappedArray(a, source); err != nil {
			return err
		}
		if l.catalog.CheckArgument == nil {
			continue
		}
		if err := l.catalog.CheckArgument(&l.spec, a.Argument, l.freeze); err != nil {
			return a.node.Errorf("argument %s: %w", a.Name, err)
		}
	}
	return l.checkPackedAxis(n)
}

// readArgumentList lays out structs and vectors as their members.
func (l *loader) readArgumentList(n *node) ([]argumentNode, error) {
	var all []argumentNode
	taken := map[string]bool{}
	for _, item := range n.List() {
		name, plain, err := flatten(item)
		if err != nil {
			return nil, err
		}
		if len(all)+len(plain) > maxNames {
			return nil, item.Errorf("a kernel may have %d arguments, counting each member of a struct or vector", maxNames)
		}
		if name != "" && taken[name] {
			return nil, item.Errorf("argument %s is repeated", name)
		}
		taken[name] = true
		for _, member := range plain {
			a, err := l.readArgument(member)
			if err != nil {
				return nil, err
			}
			if taken[a.Name] {
				return nil, member.Errorf("argument %s is repeated", a.Name)
			}
			taken[a.Name], a.MemberOf = true, name
			all = append(all, argumentNode{a, member})
		}
	}
	return all, nil
}

// flatten returns the name of a struct or vector, and a plain argument for each
// of its members. Any other argument comes back alone, with no name.
func flatten(n *node) (name string, plain []*node, err error) {
	if n.Get("name") == nil || n.Get("members") == nil && !isVector(n) {
		return "", []*node{n}, nil
	}
	if name, err = n.Get("name").Word("name"); err != nil {
		return "", nil, err
	}
	if n.Get("members") == nil {
		plain, err = elementsOf(n, name)
		return name, plain, err
	}
	keys, err := n.Section("a struct", "", "name", "members")
	if err != nil {
		return "", nil, err
	}
	if len(keys["members"].List()) == 0 {
		return "", nil, keys["members"].MustBe("the members of "+name, "a list of one or more arguments")
	}
	for _, member := range keys["members"].List() {
		switch {
		case member.Get("members") != nil:
			return "", nil, member.Errorf("a member of %s cannot have members; list them in its place", name)
		case member.Get("name") == nil:
			return "", nil, member.Errorf("a member needs a name and a type, as in %s", argumentExample)
		}
		own, err := member.Get("name").Word("name")
		if err != nil {
			return "", nil, err
		}
		elements, err := elementsOf(member, name+"."+own)
		if err != nil {
			return "", nil, err
		}
		plain = append(plain, elements...)
	}
	return name, plain, nil
}

func isVector(n *node) bool { return n.Get("value") != nil && n.Get("value").Kind == yamldoc.List }

// elementsOf returns an argument under a new name, or one for each of its values if it has a list.
func elementsOf(n *node, name string) ([]*node, error) {
	if !isVector(n) {
		return []*node{n.With("name", n.NewText("%s", name))}, nil
	}
	values := n.Get("value").Items
	if len(values) == 0 || len(values) > maxNames {
		return nil, n.Errorf("argument %s: a vector has 1 to %d values", name, maxNames)
	}
	elements := make([]*node, len(values))
	for i, value := range values {
		elements[i] = n.With("name", n.NewText("%s[%d]", name, i)).With("value", value)
	}
	return elements, nil
}

func packedArguments(s *sweep.Source) (names []string) {
	for _, a := range slices.Concat(s.Args, s.ConstantMemory) {
		if a.Type == packedType {
			names = append(names, a.Name)
		}
	}
	return names
}

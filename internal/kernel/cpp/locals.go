package cpp

// Locals returns the declarations within a function's body, at any depth, with the parameters of its lambdas.
func (t *Tree) Locals(body Span) (locals []*Decl) {
	conditionals := 0 // whose colon is yet to come
	for i := body.From; i < body.To && t.budget > 0; i++ {
		before := t.Text(i - 1)
		startsStatement := before == ";" || before == "{" || before == "}" || before == ":" || before == "(" && statementWords[t.Text(i-2)] && t.Text(i-2) != "return"
		switch {
		case before == "?":
			conditionals++
		case before == ":" && conditionals > 0:
			conditionals--
		case before == "]" && t.Text(i) == "(" && !t.endsSubscript(i-1):
			locals = append(locals, t.parameters(t.Inside(i))...)
		case startsStatement && t.IsName(i) && !statementWords[t.Text(i)]:
			if d := t.declaration(i, body.To, inBlock); d.Kind != Unknown && !t.isExpression(d) {
				locals = append(locals, d)
			}
		}
	}
	return locals
}

// endsSubscript tells `table[i](` and GLSL's `float[](` from a lambda, given the closing bracket.
func (t *Tree) endsSubscript(closer int) bool {
	opener := closer - 1
	if t.Text(opener) != "[" {
		opener--
	}
	return t.Text(opener) == "[" && t.IsName(opener-1) && !statementWords[t.Text(opener-1)]
}

// isExpression is for what only starts as a declaration does, such as `i * TILE < n` in a condition or between braces.
func (t *Tree) isExpression(d *Decl) bool {
	if d.Kind != Variable || d.TypeName.IsEmpty() || len(d.Words) > 0 {
		return false
	}
	return t.Text(d.To-1) != ";" && t.Text(d.First().To) != "=" && t.Text(d.From-2) != "for"
}

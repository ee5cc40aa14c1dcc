package sweep

import "math"

// TokensAxis counts the tokens in one step of a model: 1 in generation, and more in a prompt. For a vision network it counts images.
const TokensAxis = "tokens"

// BatchAxis is the rows of a built-in kernel's input. Where a layer has a [TokensAxis], that decides it.
const BatchAxis = "batch"

// ModelInfo is what a sweep's layers do not say of their model.
type ModelInfo struct {
	Name string `json:"name,omitempty"`
	// Context is the tokens that the KV cache holds, or 0 if there is none.
	Context int64 `json:"context,omitempty"`
	// Options lists the schemes and mixes to compare, as the sweep file's axis quant does.
	Options []string `json:"options,omitempty"`
	// Tensors take memory, and belong to no layer.
	Tensors []Tensor `json:"tensors,omitempty"`
	// Unmapped names the operations that no layer times, and so no total includes.
	Unmapped []string `json:"unmapped,omitempty"`
}

// A Tensor is Count matrices of one shape, such as a model's embeddings.
type Tensor struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Cols  int64  `json:"cols"`
	Count int64  `json:"count"`
	// Quant is its scheme under every option, or empty if that follows the option.
	Quant string `json:"quant,omitempty"`
	Mixes Mixes  `json:"mixes,omitempty"`
}

// Mixes says how many of a count have each scheme, under the options that are not simply a scheme for all of them.
type Mixes map[string]map[string]int64

// Experts says that a layer has Total matrices for each of its count, of which a token uses Active.
type Experts struct {
	Total  int64 `json:"total"`
	Active int64 `json:"active"`
}

// reached is how many experts get any of a step's tokens, on average, if each token chooses at random.
func (e *Experts) reached(tokens int64) int64 {
	// Squaring rounds alike on every machine, which math.Pow need not.
	missed, power := 1.0, 1-float64(e.Active)/float64(e.Total)
	for ; tokens > 0; tokens /= 2 {
		if tokens%2 == 1 {
			missed *= power
		}
		power *= power
	}
	return int64(math.Round(float64(e.Total) * (1 - missed)))
}

// Launches is how many times a step of so many tokens launches the layer.
func (l Layer) Launches(tokens int64) int64 {
	switch {
	case l.Experts == nil:
		return l.Count
	case l.LastToken:
		return l.Count * l.Experts.Active
	}
	return l.Count * l.Experts.reached(max(tokens, 1))
}

// Batch is the rows of input in each of those launches.
func (l Layer) Batch(tokens int64) int64 {
	if l.LastToken {
		tokens = 1
	}
	if e := l.Experts; e != nil {
		reached := e.reached(tokens)
		tokens = (tokens*e.Active + reached - 1) / reached
	}
	return tokens * max(l.BatchPerToken, 1)
}

// Tokens lists the counts of tokens that a sweep has. It is just 1 if there is no such axis.
func (s *Spec) Tokens() (counts []int64) {
	for _, axis := range s.Axes {
		for _, value := range axis.Values {
			if count, isCount := value.(int64); isCount && axis.Name == TokensAxis {
				counts = append(counts, count)
			}
		}
	}
	if counts == nil {
		return []int64{1}
	}
	return counts
}

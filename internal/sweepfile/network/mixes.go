package network

import (
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// AsInFile is the option that gives each matrix the scheme that its file has.
const AsInFile = "file"

// mixes are llama.cpp's, each with the scheme of most of its matrices.
var mixes = map[string]quant.Scheme{"q4_k_s": quant.Q4_K, "q4_k_m": quant.Q4_K, "q5_k_s": quant.Q5_K, "q5_k_m": quant.Q5_K}

// Options lists all that [Model.SchemeOf] takes.
func Options() []string {
	return slices.Concat(quant.Names(), []string{"q4_k_s", "q4_k_m", "q5_k_s", "q5_k_m", AsInFile})
}

// narrower has what llama.cpp uses in place of a scheme whose blocks of 256 do not divide a row.
var narrower = map[quant.Scheme]quant.Scheme{quant.Q4_K: quant.Q5_0, quant.Q5_K: quant.Q5_1, quant.Q6_K: quant.Q8_0}

// blocksOnly are the schemes whose libraries leave a model's embeddings and head alone.
var blocksOnly = []quant.Scheme{quant.AWQ, quant.GPTQ, quant.NVFP4, quant.NF4, quant.FP8E4M3}

// SchemeOf returns a matrix's scheme under an option.
func (m *Model) SchemeOf(w Matrix, option string) quant.Scheme {
	if w.Fixed || option == AsInFile {
		return w.Scheme
	}
	scheme := quant.Scheme(option)
	if slices.Contains(blocksOnly, scheme) && (w.Role == roleHead || w.Role == untiedEmbeddings) {
		if w.Scheme == quant.BF16 {
			return quant.BF16
		}
		return quant.FP16
	}
	if _, isMix := mixes[option]; isMix {
		scheme = m.inMix(w, option)
	}
	for _, candidate := range []quant.Scheme{scheme, narrower[scheme]} {
		if candidate != "" && candidate.Fits(int(w.Cols)) {
			return candidate
		}
	}
	return quant.FP16
}

// inMix follows llama_tensor_get_type in llama.cpp.
func (m *Model) inMix(w Matrix, mix string) quant.Scheme {
	usual, eighth := mixes[mix], m.blocks/8
	// The first and last eighths of the blocks get more bits, and every third block between.
	moreBits := strings.HasSuffix(mix, "_m") && (w.Block < eighth || w.Block >= 7*m.blocks/8 || (w.Block-eighth)%3 == 2)
	isValues, isDown := w.Role == roleValues, strings.HasPrefix(w.Role, roleDown)
	is70B := m.blocks == 80 && m.groupsQueries
	switch {
	case w.Role == roleHead:
		return quant.Q6_K
	case m.experts == 8 && (isValues || w.Role == roleKeys):
		return quant.Q8_0
	case m.experts == 8 && w.Role == roleOutput:
		return quant.Q5_K
	case moreBits && (isValues || isDown):
		return quant.Q6_K
	case isValues && is70B, mix == "q4_k_s" && (isValues && w.Block < 4 || isDown && w.Block < eighth):
		return quant.Q5_K
	}
	return usual
}

// IsPacked says whether the file has quantised weights.
func (m *Model) IsPacked() bool {
	return slices.ContainsFunc(m.Ops, func(op Op) bool {
		return op.Weights != nil && !slices.Contains([]quant.Scheme{quant.FP32, quant.FP16, quant.BF16}, op.Weights.Scheme)
	})
}

// Agree says whether two options give every matrix the same scheme.
func (m *Model) Agree(a, b string) bool {
	differs := func(w Matrix) bool { return m.SchemeOf(w, a) != m.SchemeOf(w, b) }
	return !slices.ContainsFunc(m.Tensors, differs) && !slices.ContainsFunc(m.Ops, func(op Op) bool { return op.Weights != nil && differs(*op.Weights) })
}

package network

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/sweep"
)

// These are llama.cpp's names for a transformer's tensors. A role may end in biasSuffix.
const (
	roleEmbeddings = "token_embd"
	roleHead       = "output"
	roleLastNorm   = "output_norm"
	roleQueries    = "attn_q"
	roleKeys       = "attn_k"
	roleValues     = "attn_v"
	roleOutput     = "attn_output"
	roleGate       = "ffn_gate"
	roleUp         = "ffn_up"
	roleDown       = "ffn_down"
	roleRouter     = "ffn_gate_inp"

	// untiedEmbeddings is the role, and so the name in a sweep, of a table that is only looked up.
	untiedEmbeddings = "embeddings"

	ofExperts  = "_exps"
	ofShared   = "_shexp"
	biasSuffix = ".bias"

	maxBlocks = 1 << 10
	// maxExtent keeps a product of three sizes within 64 bits.
	maxExtent = 1 << 20
)

// A decoder is a transformer of the Llama kind, whatever file it came from. Its tensors decide its launches.
type decoder struct {
	// blocks has one more entry, for the tensors that are in none.
	blocks                 []block
	experts, activeExperts int64
	capsLogits             bool
}

type block struct {
	heads, kvHeads, headDim int64
	// window is 0 where attention sees the whole context.
	window int64
	// tensors is by role. One with experts has the shape of each.
	tensors map[string]Matrix
}

// A step adds a decoder's launches to a model, and takes the tensors that they use from a block.
type step struct {
	*Model
	*decoder
	block
}

func (d *decoder) model(r Request) (*Model, error) {
	m := &Model{Context: r.context(), tokens: r.Tokens, blocks: int64(len(d.blocks) - 1), experts: d.experts}
	if r.Tokens > m.Context {
		return nil, fmt.Errorf("a step of %d tokens does not fit a context of %d; raise --context", r.Tokens, m.Context)
	}
	if d.activeExperts > d.experts {
		return nil, fmt.Errorf("a token uses %d experts, and there are only %d", d.activeExperts, d.experts)
	}
	ends := step{m, d, d.blocks[m.blocks]}
	embeddings, err := ends.take(roleEmbeddings)
	if err != nil {
		return nil, err
	}
	for n, b := range d.blocks[:m.blocks] {
		m.groupsQueries = m.groupsQueries || b.kvHeads < b.heads
		s := step{m, d, b}
		if err := s.attend(embeddings.Cols); err != nil {
			return nil, fmt.Errorf("block %d: %w", n, err)
		}
		if err := s.feedForward(embeddings.Cols); err != nil {
			return nil, fmt.Errorf("block %d: %w", n, err)
		}
		s.leave()
	}
	ends.finish(embeddings)
	return m, nil
}

func (s step) take(role string) (Matrix, error) {
	w, found := s.tensors[role]
	if !found {
		return w, fmt.Errorf("it has no tensor %s, so it is not a whole model of its architecture", role)
	}
	delete(s.tensors, role)
	return w, nil
}

// keep counts a small tensor's memory, if there is one of that role.
func (s step) keep(role, as string) (Matrix, bool) {
	w, err := s.take(role)
	if err == nil {
		w.Role, w.Fixed = as, true
		s.Tensors = append(s.Tensors, w)
	}
	return w, err == nil
}

// normalise adds a norm of so many values, if the block has one of that role.
func (s step) normalise(role, name string, values int64) {
	if gains, found := s.keep(role, "norms"); found {
		s.add(rowNorm(name, "rms", max(values/gains.Cols, 1), gains.Cols))
	}
}

// multiply adds a product and its bias, and returns its rows.
func (s step) multiply(role, name string) (int64, error) {
	w, err := s.take(role)
	if err != nil {
		return 0, err
	}
	w.Fixed = strings.HasPrefix(role, roleRouter) // which no engine quantises
	op := product(name, w)
	if strings.HasSuffix(role, ofExperts) {
		op.Experts = sweep.Experts{Total: s.decoder.experts, Active: s.activeExperts}
	}
	s.add(op)
	if _, found := s.keep(role+biasSuffix, "biases"); found {
		s.add(elementwise("bias", "add", w.Rows, 2))
	}
	return w.Rows, nil
}

func (s step) attend(width int64) error {
	if s.heads%s.kvHeads != 0 {
		return fmt.Errorf("its %d KV heads do not divide its %d heads", s.kvHeads, s.heads)
	}
	s.normalise("attn_norm", "norm", width)
	for _, part := range [][2]string{{roleQueries, "q"}, {roleKeys, "k"}, {roleValues, "v"}} {
		role, name := part[0], part[1]
		rows, err := s.multiply(role, name)
		if err != nil {
			return err
		}
		s.normalise(role+"_norm", name+"_norm", rows)
		if role != roleValues {
			s.add(elementwise("rope_"+name, "rope", rows, 2))
		}
		if role != roleQueries {
			s.add(elementwise("cache_write", "add", rows, 1))
		}
	}
	s.addAttention(s.heads, s.kvHeads, s.headDim, s.window)
	if _, err := s.multiply(roleOutput, "out"); err != nil {
		return err
	}
	s.normalise("post_attention_norm", "norm", width)
	s.add(elementwise("residual", "add", width, 2))
	return nil
}

func (s step) feedForward(width int64) error {
	s.normalise("ffn_norm", "norm", width)
	var err error
	if _, routes := s.tensors[roleRouter]; routes {
		err = s.route(width)
	} else {
		err = s.gate("", "", 1)
	}
	s.normalise("post_ffw_norm", "norm", width)
	s.add(elementwise("residual", "add", width, 2))
	return err
}

// gate adds a gated feed-forward network, which a token goes through so many of.
func (s step) gate(suffix, prefix string, copies int64) error {
	hidden, err := s.multiply(roleGate+suffix, prefix+"gate")
	if err != nil {
		return err
	}
	if _, err := s.multiply(roleUp+suffix, prefix+"up"); err != nil {
		return err
	}
	s.add(elementwise(prefix+"activation", "silu", copies*hidden, 2))
	_, err = s.multiply(roleDown+suffix, prefix+"down")
	return err
}

func (s step) route(width int64) error {
	if s.activeExperts == 0 {
		return errors.New("it has a router, and does not say how many experts a token uses")
	}
	experts, _ := s.multiply(roleRouter, "router") // which is there
	s.add(rowNorm("routing", "softmax", 1, experts))
	if err := s.gate(ofExperts, "expert_", s.activeExperts); err != nil {
		return err
	}
	s.add(elementwise("expert_sum", "add", width, s.activeExperts))
	if _, shares := s.tensors[roleGate+ofShared]; !shares {
		return nil
	}
	if err := s.gate(ofShared, "shared_", 1); err != nil {
		return err
	}
	if _, err := s.multiply(roleRouter+ofShared, "shared_router"); err == nil {
		s.add(elementwise("shared_weight", "silu", width, 2))
	}
	s.add(elementwise("residual", "add", width, 2))
	return nil
}

// finish adds what comes before the first block and after the last. Engines run the head for a step's last token alone.
func (s step) finish(embeddings Matrix) {
	s.add(elementwise("embed", "add", embeddings.Cols, 1))
	s.normalise(roleLastNorm, "norm", embeddings.Cols)
	s.keep("rope_freqs", "frequencies")
	head, err := s.take(roleHead)
	if err == nil {
		embeddings.Role = untiedEmbeddings
		s.Tensors = append(s.Tensors, embeddings)
	} else {
		head = embeddings // they are tied
		head.Role = roleHead
	}
	last := []Op{product("head", head)}
	if s.capsLogits {
		last = append(last, elementwise("logit_cap", "silu", head.Rows, 1))
	}
	for _, op := range last {
		op.LastToken = true
		s.add(op)
	}
	s.leave()
}

// leave names the tensors that no launch has used, and counts their memory.
func (s step) leave() {
	for _, role := range slices.Sorted(maps.Keys(s.tensors)) {
		s.keep(role, role)
		s.unmapped = append(s.unmapped, "whatever uses the tensor "+role)
	}
}

package browser

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// Each message is a header's length, as four little-endian bytes, then the header as JSON, then a payload.
// A page sends a hello, and then only a reply to each request that wants one, and empty messages to keep the connection alive.

const (
	// MaxPayloadBytes bounds what one call carries each way.
	MaxPayloadBytes = 16 << 20
	// maxHeaderBytes bounds the header of a page's message.
	maxHeaderBytes = 64 << 10
	lengthBytes    = 4
)

// A request calls a method of an open device, or else "open" or "close".
type request struct {
	Device string `json:"device"`
	Method string `json:"method"`
	Args   any    `json:"args,omitempty"`
	Reply  bool   `json:"reply,omitempty"`
}

type reply struct {
	Value json.RawMessage `json:"value"`
	// Status is set if a method threw.
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// statusLost is a reply's if the page can no longer use the GPU.
const statusLost = "lost"

var (
	errMalformed = errors.New("the page sent a malformed message")
	// failures are the statuses that a page may give a point.
	failures = []sweep.Status{sweep.StatusInvalid, sweep.StatusCompileError, sweep.StatusRuntimeError, sweep.StatusUnsupported}
)

func encode(header any, payload []byte) ([]byte, error) {
	text, err := json.Marshal(header)
	return slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text, payload), err
}

func decode(message []byte, header any) (payload []byte, err error) {
	if len(message) < lengthBytes {
		return nil, errMalformed
	}
	length, rest := binary.LittleEndian.Uint32(message), message[lengthBytes:]
	if length > maxHeaderBytes || int(length) > len(rest) || json.Unmarshal(rest[:length], header) != nil {
		return nil, errMalformed
	}
	return rest[length:], nil
}

func (r *reply) err() error {
	reason := printable(r.Reason, maxReasonRunes, "\n")
	switch status := sweep.Status(r.Status); {
	case status == "":
		return nil
	case status == statusLost:
		return &fail.Error{Status: sweep.StatusRuntimeError, Reason: "the device was lost: " + reason, NeedsRestart: true}
	case slices.Contains(failures, status):
		return &fail.Error{Status: status, Reason: reason}
	}
	return errors.New("the page failed: " + reason)
}

package browser

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// A state is what a server keeps from one start to the next, so that its pages can join again. Only its user can read it.
type state struct {
	Token string `json:"token"`
	Port  int    `json:"port"`
	// Certificate is the one that was made here, if any.
	Certificate *madeCertificate `json:"certificate,omitempty"`
	// Lender is where this user's other processes can borrow a page, with LenderKey.
	Lender    string `json:"lender"`
	LenderKey string `json:"lender_key"`

	file *os.File // which is locked
}

// claimState takes the first state in a folder that no running server has.
func claimState(folder string) (*state, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	for n := 0; ; n++ {
		file, err := os.OpenFile(filepath.Join(folder, fmt.Sprint(n, ".json")), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			s := &state{file: file}
			if json.NewDecoder(file).Decode(s) != nil || s.Token == "" { // it is new, or was cut short
				*s = state{file: file, Token: rand.Text()}
			}
			return s, nil
		}
		_ = file.Close()
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
		}
	}
}

// save writes in place, since the lock is on the file.
func (s *state) save() error {
	if err := json.NewEncoder(io.NewOffsetWriter(s.file, 0)).Encode(s); err != nil { // a reader stops at the end of the object
		return err
	}
	return s.file.Sync()
}

// runningStates returns those that a server has now.
func runningStates(folder string) (running []state) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		var s state
		if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil && json.NewDecoder(file).Decode(&s) == nil {
			running = append(running, s)
		}
		_ = file.Close()
	}
	return running
}

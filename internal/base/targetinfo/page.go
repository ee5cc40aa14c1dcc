package targetinfo

// A Page is one API's device on a web page that has joined a worker.
type Page struct {
	// API is such as browser:webgpu.
	API    string `json:"api"`
	Device string `json:"device"`
	// Driver names the browser and the timer.
	Driver string `json:"driver"`
	// Address picks it among devices of one name. Pages that can share a sweep have the same.
	Address  string `json:"address"`
	Software bool   `json:"software,omitempty"`
	Hidden   bool   `json:"hidden,omitempty"`
}

func (p Page) String() string {
	if p.Hidden {
		return p.Device + ", " + p.Driver + " (hidden, so idle)"
	}
	return p.Device + ", " + p.Driver
}

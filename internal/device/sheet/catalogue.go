package sheet

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/device"
)

// A Catalogue lists the shipped profiles.
type Catalogue struct {
	Devices  []DeviceSummary  `json:"devices"`
	Runtimes []RuntimeSummary `json:"runtimes"`
}

// A DeviceSummary is a device's line in the catalogue.
type DeviceSummary struct {
	Name         string  `json:"name"`
	Description  string  `json:"description"`
	Vendor       string  `json:"vendor"`
	Architecture string  `json:"architecture,omitempty"`
	SMs          int     `json:"sms"`
	Lanes        int     `json:"lanes"`
	ClockMHz     float64 `json:"clock_mhz"`
	ReadGBs      float64 `json:"read_gbs"`
	DRAMGiB      float64 `json:"dram_gib"`
	// Measured says that measurements of this device back its latencies and bandwidth.
	Measured bool   `json:"measured"`
	Caveat   string `json:"caveat,omitempty"`
}

// A RuntimeSummary is a runtime's line in the catalogue.
type RuntimeSummary struct {
	Name          string   `json:"name"`
	Description   string   `json:"description"`
	Vendors       []string `json:"vendors,omitempty"`
	PicksGeometry bool     `json:"picks_geometry"`
	Caveat        string   `json:"caveat,omitempty"`
}

// NewCatalogue loads every shipped profile.
func NewCatalogue() (*Catalogue, error) {
	var c Catalogue
	for _, name := range device.Names() {
		p, err := device.Load(name)
		if err != nil {
			return nil, err
		}
		c.Devices = append(c.Devices, summariseDevice(p))
	}
	for _, name := range device.RuntimeNames() {
		r, err := device.LoadRuntime(name)
		if err != nil {
			return nil, err
		}
		c.Runtimes = append(c.Runtimes, newRuntime(r).RuntimeSummary)
	}
	return &c, nil
}

func summariseDevice(p *device.Profile) DeviceSummary {
	return DeviceSummary{
		Name: p.Name, Description: p.Description, Vendor: p.Vendor, Architecture: p.Architecture,
		SMs: p.SMs, Lanes: p.Lanes, ClockMHz: p.ClockMHz, ReadGBs: p.Memory.ReadGBs, DRAMGiB: p.Memory.DRAMGiB,
		Measured: p.Caveat() == "", Caveat: p.Caveat(),
	}
}

func (c *Catalogue) String() string {
	var p page
	rows := []string{"DEVICE\tARCH\tSMS\tLANES\tMHZ\tGB/S\tGIB\tMEASURED\tDESCRIPTION"}
	for _, d := range c.Devices {
		measured := "no"
		if d.Measured {
			measured = "yes"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%d\t%g\t%g\t%g\t%s\t%s",
			d.Name, cmp.Or(d.Architecture, "-"), d.SMs, d.Lanes, d.ClockMHz, d.ReadGBs, d.DRAMGiB, measured, d.Description))
	}
	p.table(rows)
	p.paragraph("Where MEASURED is no, no measurement backs the profile: it rests on published and assumed values.")
	rows = []string{"RUNTIME\tVENDORS\tBLOCK PICKED BY\tDESCRIPTION"}
	for _, r := range c.Runtimes {
		picker := "you"
		if r.PicksGeometry {
			picker = "the runtime"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", r.Name, r.vendors(), picker, r.Description))
	}
	p.table(rows)
	p.paragraph("A target is sim:DEVICE or sim:DEVICE/RUNTIME. For every value and its source: warpsweep devices NAME")
	return p.String()
}

func (r RuntimeSummary) vendors() string { return cmp.Or(strings.Join(r.Vendors, ", "), "all") }

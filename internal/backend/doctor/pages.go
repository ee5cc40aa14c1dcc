package doctor

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
)

// Browsers is what each API has in the pages that have joined a store's workers.
type Browsers []API

// BrowsersOf sorts pages by API.
func BrowsersOf(pages []targetinfo.Page) (found Browsers) {
	for _, api := range measured.APIs() {
		if api.Remote == nil {
			continue
		}
		listed := API{Name: api.Name, Devices: []Device{}}
		for _, page := range pages {
			if page.API == api.Name {
				listed.Devices = append(listed.Devices, describePage(page, pages))
			}
		}
		if len(listed.Devices) == 0 {
			listed.Problem = "no page has joined; `warpsweep serve --browsers` prints a link to open"
		}
		found = append(found, listed)
	}
	return found
}

func describePage(page targetinfo.Page, all []targetinfo.Page) Device {
	d := Device{Target: page.API + "/" + page.Device, Name: page.Device, Kind: "GPU", Address: page.Address, Driver: page.Driver, Hidden: page.Hidden}
	if page.Software {
		d.Kind = "CPU"
	}
	if slices.ContainsFunc(all, func(other targetinfo.Page) bool {
		return other.API == page.API && other.Device == page.Device && other.Address != page.Address
	}) {
		d.Target = page.API + "/" + page.Address
	}
	return d
}

func (b Browsers) String() string { return "In browsers:\n" + listDevices(b) }

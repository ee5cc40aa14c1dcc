package browser

import (
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
)

// Pages describes the device of each API on each page that has joined this process.
func Pages() (all []targetinfo.Page) {
	for _, p := range joined.list() {
		for _, api := range slices.Sorted(maps.Keys(p.hello.APIs)) {
			if d := bareDriver(api); d.offeredBy(p) {
				info := d.infoOf(p)
				all = append(all, targetinfo.Page{
					API: targetinfo.Browser.Target(api), Device: info.Name, Driver: info.Driver, Address: info.Address,
					Software: info.IsCPU, Hidden: p.hello.Hidden,
				})
			}
		}
	}
	return all
}

// CheckVisible returns an error unless a page with a device of that address is in view.
func CheckVisible(address string) error {
	if !slices.ContainsFunc(Pages(), func(p targetinfo.Page) bool { return p.Address == address && !p.Hidden }) {
		return errHidden
	}
	return nil
}

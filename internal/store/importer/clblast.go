package importer

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// readCLBlast reads the file of one of CLBlast's tuners, which has only the configurations that ran correctly.
func readCLBlast(root object) (*sheet, error) {
	s := &sheet{format: formatCLBlast, fromTuner: true, unit: "ms", device: jsonText(root.get("device"))}
	return s, s.addEach(root.get("results"), func(result gjson.Result) (err error) {
		for key, value := range result.ForEach {
			switch key.Str {
			case "kernel":
				err = cmp.Or(err, s.set(key.Str, column.RoleParameter, jsonCell(value)))
			case "parameters":
				err = cmp.Or(err, s.setEach(value, column.RoleParameter))
			case "time":
				err = cmp.Or(err, s.set(key.Str, roleTime, jsonCell(value)))
			default:
				err = cmp.Or(err, s.setMetric(key.Str, value))
			}
		}
		for _, m := range root {
			if strings.HasPrefix(m.key, "arg_") { // the problem's size, in quotes
				err = cmp.Or(err, s.set(m.key, column.RoleParameter, cell{bare, jsonCell(m.value).text}))
			}
		}
		return err
	})
}

package scorecard

import (
	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/sweep"
)

// Export writes the simulated rows, with the column measured_us, in the format that the path's extension names.
func (s *Score) Export(path string) error {
	var rows []sweep.Row
	for _, workload := range s.Workloads {
		for _, point := range workload.Points {
			point.Metrics = point.Metrics.With("measured_us", point.MeasuredUS)
			rows = append(rows, point.Row)
		}
	}
	file, err := export.To(path)
	if err != nil {
		return err
	}
	layout := arrowfile.Layout{Columns: column.Filled(column.WithMetrics(column.All(s.axes), rows), rows)}
	return file.Stream(layout, layout.FramesOf(func(yield func([]sweep.Row, error) bool) { yield(rows, nil) }))
}

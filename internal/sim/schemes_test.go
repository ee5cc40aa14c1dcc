package sim_test

import "testing"

func TestUnpackingKQuantsDoesNotHoldBackAGEMV(t *testing.T) {
	const gemv = "gemv rows=14336 cols=4096 block_x=32 block_y=4 vector=4 rows_per_thread=2 activations=int8 quant=%s"
	for _, device := range []string{"a100", "rtx4090", "m3-max"} {
		limit := bandwidth(simulate(t, device, gemv, "int8"))
		for _, scheme := range []string{"q4_k", "q6_k", "awq"} {
			between(t, scheme+"'s share of int8's bandwidth on "+device, bandwidth(simulate(t, device, gemv, scheme))/limit, 0.9, 1.05)
		}
	}
}

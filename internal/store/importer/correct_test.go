package importer

import "testing"

func TestARowThatATableMarksIncorrectIsAWrongResult(t *testing.T) {
	r := mustRead(t, "block,time_us,correct\n1,2,False\n2,3,True\n3,,\n", Options{})
	r.expect(t, "status", "wrong_result", "ok", "runtime_error")
	r.expectNote(t, "correct is false")
	mustRead(t, "block,time_us,correct\n1,2,0\n2,3,17\n", Options{}).expect(t, "status", "ok", "ok")
}

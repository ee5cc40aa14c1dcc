package importer

import "testing"

func TestARowThatATableMarksIncorrectIsAWrongResult(t *testing.T) {
	r := mustRead(t, "block,time_us,correct\n1,2,False\n2,3,True\n3,,\n", Options{})
	r.expect(t, "status", "wrong_result", "ok", "runtime_error")
	mustRead(t, "block,time_us,status,correct\n1,2,ok,False\n2,3,ok,True\n3,,timeout,False\n", Options{}).expect(t, "status", "wrong_result", "ok", "timeout")
	r.expectNote(t, "correct is false")
	mustRead(t, "block,time_us,correct\n1,2,0\n2,3,17\n", Options{}).expect(t, "status", "ok", "ok")
}

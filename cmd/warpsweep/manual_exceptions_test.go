package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A manualException covers commands that a test cannot run as they are written.
// Their verbs, flags, packages and test names are still checked.
type manualException struct {
	pattern string
	instead string // replaces what the pattern matches; if it is empty, nothing is run
	reason  string
}

// A command takes the first of these that matches it.
var manualExceptions = []manualException{
	{packageInstall.String(), "", "installs packages; .ci/run installs the same ones"},
	{`^docker compose .*`, "", "needs Docker; TestTheComposeTopologyWorksAsPlainProcesses stands in"},
	{`^jupyter lab `, "jupyter nbconvert --to notebook --execute ", "waits for a person"},
	{`^warpsweep calibrate cuda\b`, "warpsweep calibrate sim:t4 --memory 1", "needs a GPU, and takes the driver's double too long"},
	{`^warpsweep calibrate browser:.*`, "", "waits for a person to open a page"},
	{`^warpsweep validate cuda\b`, "", "needs a GPU and minutes; the tests of package validate run its parts on the double"},

	{`^go install .*`, "", "links the program again; the install tests do that once"},
	{`^go run \./cmd/warpsweep `, "warpsweep ", "links the program again; the install tests do that once"},
	{`^go run \./cmd/(accuracy|searchbench) .*`, "", "needs measurements that are not in the repository"},
	{`.* -bench AgainstCompiling .*`, "", "needs measurements that are not in the repository"},

	{`-sweep-time 15s$`, "-sweep-time 200ms", "takes minutes"},
	{`-waiting-points 1280$`, "-waiting-points 16 -waiting-time 10ms", "takes minutes"},
	{`'Point\$\|CompileGEMV'`, "'Point$$/^fma_chain|CompileGEMV'", "takes a minute"},
	{`-bench Propose `, "-bench Propose/bayes/prior=false ", "takes a minute"},
	{`-benchtime 24x$`, "-benchtime 1x", "takes a minute"},
	{`.* -bench Optuna$`, "", "needs Optuna, which CI does not install"},
	{`.* -bench '(WorkerCost|Fleet\$)'.*`, "", "takes minutes and gigabytes"},
	{`.* -bench ReplayAtScale .*`, "", "takes minutes; TestALargeReplayHasEveryRowOnceAndShortHistories is its short form"},
	{`^go test .* -bench .*`, "$0 -benchtime 1x", "one iteration shows that it works"},
	{`^go test .* -record$`, "", "writes to the repository"},
	{`^(go test|bash \.ci/run)\b.*`, "", "is these very checks, or a part of them"},
}

func (e manualException) matches(command string) bool {
	return regexp.MustCompile(e.pattern).MatchString(command)
}

// exceptionFor returns the position of the command's exception, or -1.
func exceptionFor(command string) int {
	return slices.IndexFunc(manualExceptions, func(e manualException) bool { return e.matches(command) })
}

// asFarAsPossible returns what a test runs for a command, which may be nothing.
func asFarAsPossible(command string) (instead, reason string) {
	i := exceptionFor(command)
	if i < 0 {
		return command, ""
	}
	e := manualExceptions[i]
	if e.instead == "" {
		return "", e.reason
	}
	return regexp.MustCompile(e.pattern).ReplaceAllString(command, e.instead), e.reason
}

var packageInstall = regexp.MustCompile(`^(?:sudo apt-get install|conda install -c conda-forge) (.*)`)

func TestTheManualInstallsOnlyPackagesThatCIDoes(t *testing.T) {
	inCI := strings.Fields(string(workspace{t, projectRoot}.read(".ci/run")))
	for _, p := range readManual(t) {
		for _, command := range p.commands() {
			if match := packageInstall.FindStringSubmatch(command.text); match != nil {
				for name := range strings.FieldsSeq(match[1]) {
					if !slices.Contains(inCI, name) {
						t.Errorf("%s: .ci/run does not install %s", command.where, name)
					}
				}
			}
		}
	}
}

func TestEveryExceptionStillCoversACommandOfTheManual(t *testing.T) {
	used := map[int]bool{}
	for _, p := range readManual(t) {
		for _, command := range p.commands() {
			used[exceptionFor(command.text)] = true
		}
	}
	for i, e := range manualExceptions {
		if !used[i] {
			t.Errorf("no command is left for %s", e.pattern)
		}
	}
}

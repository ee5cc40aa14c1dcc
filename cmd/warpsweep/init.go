package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/sweepfile/draft"
	"github.com/warpsweep/warpsweep/internal/sweepfile/example"
	"github.com/warpsweep/warpsweep/internal/sweepfile/network"
)

func (a *app) initCommand() *cobra.Command {
	var request draft.Request
	cmd := &cobra.Command{
		Use:   "init [FILE | EXAMPLE]",
		Short: "Write a sweep file for your own kernel or model, or an example",
		Long: `Write a sweep file for a kernel in FILE, and list the file's other kernels. The
arguments, the launch and the candidate axes come from the source, and a comment
marks whatever had to be guessed.

Given a model (a .gguf or .onnx file, or a config.json or its folder), write a
sweep of its layers, and name any operation that no layer times.

Given an EXAMPLE, write EXAMPLE.yaml into the current folder, with any kernel,
script or model that it needs, and the schema with which an editor completes it.
With no argument, list the examples. It never overwrites a file.`,
		Example: "  warpsweep init softmax.cu --entry softmax_rows\n  warpsweep init Llama-3-8B/config.json --quant fp16,q4_k_m --tokens 1,512\n  warpsweep init gemv\n  warpsweep init",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			examples, err := example.All()
			if err != nil {
				return err
			}
			name := strings.Join(args, "")
			chosen, unknown := examples.Find(name)
			switch {
			case unknown != nil && (strings.ContainsAny(name, "./") || network.IsFile(name)):
				request.Path = name
				return a.writeDraft(request)
			case request.Entry != "" || request.Output != "" || request.Targets != nil:
				return badInput(errors.New("--entry, --target and --output are for a file of your own, as in `warpsweep init kernel.cu`"))
			case request.Quant != nil || request.Tokens != nil || request.Context != 0:
				return badInput(errors.New("--quant, --tokens and --context are for a model, as in `warpsweep init model.gguf`"))
			case len(args) == 0:
				return a.printSheet(examples)
			case unknown != nil:
				return badInput(unknown)
			}
			return a.writeExample(chosen)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Entry, "entry", "", "the `NAME` of the kernel, with any template arguments (default: the first)")
	flags.StringArrayVar(&request.Targets, "target", nil, "a `TARGET`, such as sim:h100; repeat it for several")
	flags.StringVarP(&request.Output, "output", "o", "", "the sweep `FILE` to write (default: named after the source)")
	flags.StringSliceVar(&request.Quant, "quant", nil, "a model's `SCHEMES` or mixes, such as fp16,q4_k_m; file is as the file has them")
	flags.Int64SliceVar(&request.Tokens, "tokens", nil, "the `COUNTS` of tokens in a model's step, such as 1,512 (default: 1)")
	flags.Int64Var(&request.Context, "context", 0, "the `LENGTH` of a model's context, in tokens (default: 1024)")
	return cmd
}

func (a *app) writeDraft(request draft.Request) error {
	for _, target := range request.Targets {
		known := registry.Catalog()
		if err := known.CheckTarget(known.CanonicalTarget(target), os.ReadFile); err != nil {
			return badInput(fmt.Errorf("--target %s: %w", target, err))
		}
	}
	written, err := draft.For(request)
	if err != nil {
		return badInput(err)
	}
	switch err := example.Create(written.File, []byte(written.Text)); {
	case errors.Is(err, fs.ErrExist):
		return badInput(fmt.Errorf("%s already exists; move it, or name another file with -o", written.File))
	case err != nil:
		return badInput(err)
	}
	return a.printSheet(written)
}

func (a *app) writeExample(chosen example.Example) error {
	paths, err := chosen.Write(".")
	taken, failed := errors.AsType[*fs.PathError](err)
	switch {
	case failed && errors.Is(err, fs.ErrExist):
		return badInput(fmt.Errorf("%s already exists; move it, or run this in another folder", taken.Path))
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string][]string{"files": paths})
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s. Next:\n  warpsweep plan %[2]s\n  warpsweep run %[2]s\n", strings.Join(paths, ", "), paths[0])
	return err
}

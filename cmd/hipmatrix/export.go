package main

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/internal/store/export"
	"github.com/hipmatrix/hipmatrix/internal/system/replace"
)

func init() { commands = append(commands, exportCommand) }

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "export [RUN...]",
		GroupID: groupNightly,
		Short:   "Write the results as one archive to send, without names and secrets",
		Long: `Write the store, or the named runs, as an archive for "hipmatrix merge".

Hosts get pseudonyms. The archive leaves out the output of programs, kernel logs
and error messages. It also leaves out your own code, unless its [[case]] says
public = true. From the remaining text it removes user and host names, addresses,
private paths and images, the values of variables, and whatever looks like a key.
To read what you send: tar -xzOf FILE`,
		Example: `  hipmatrix export                   write hipmatrix-results.tar.gz
  hipmatrix export latest --out mi210.tar.gz --redact project-x`,
	}
	store, flags := storeFlag(command), command.Flags()
	var params export.Params
	out := flags.String("out", "hipmatrix-results.tar.gz", "the `FILE` to write, or - for standard output")
	flags.StringArrayVar(&params.Redact, "redact", nil,
		"also remove this `WORD`, or fail if that cannot be done; repeatable")
	flags.BoolVar(&params.KeepHosts, "keep-hosts", false, "keep the labels given with run --host")
	flags.BoolVar(&params.KeepLogs, "keep-logs", false,
		"keep output, kernel logs and error messages, without the parts that look private")
	command.RunE = func(command *cobra.Command, names []string) (err error) {
		if params.Runs, err = findRuns(*store, names); err != nil {
			return err
		}
		params.Store, params.BuiltIn, params.Private = *store, cases.All(), export.LocalWords()
		var report export.Report
		write := func(w io.Writer) (err error) {
			report, err = export.Write(w, params)
			return err
		}
		switch {
		case *out != "-":
			err = replace.File(*out, write)
		case term.IsTerminal(int(os.Stdout.Fd())):
			err = errors.New("an archive is not for a terminal: redirect it, or name a file with --out")
		default:
			// Nothing leaves until all of it has passed.
			var whole bytes.Buffer
			if err = write(&whole); err == nil {
				_, err = whole.WriteTo(command.OutOrStdout())
			}
		}
		if err != nil {
			return err
		}
		command.PrintErrf("%s: journals %d, results %d\n", *out, report.Journals, report.Results)
		if count := len(report.Exposed); count > 0 {
			command.PrintErrf("hipmatrix: names that hold a private word stay in the archive, because results are matched by them: %d, such as %q\n", count, report.Exposed[:min(count, 5)])
		}
		return nil
	}
	return command
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample"
	"gpusample/internal/inputerr"
)

// revision names the build. Release builds set it with -ldflags "-X main.revision=...".
var revision string

// formatVersion returns the release, and after a plus sign the revision if it is known.
func formatVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && revision == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = fmt.Sprintf("%.7s", setting.Value)
			}
		}
	}
	return strings.TrimSuffix(gpusample.Version+"+"+revision, "+")
}

// commands are registered by their files. Each also gets --device and checkArguments.
var commands []*cli.Command

// helpOrder is the order in which the commands are used.
var helpOrder = []string{"fit", "summary", "predict", "effects", "loo", "kfold", "sensitivity", "batch", "report", "export", "variables", "check", "sample-prior", "profile", "devices", "completion"}

func newApp() *cli.Command {
	slices.SortFunc(commands, func(a, b *cli.Command) int {
		return cmp.Compare(slices.Index(helpOrder, a.Name), slices.Index(helpOrder, b.Name))
	})
	for _, command := range commands {
		command.DisableSliceFlagSeparator = true // priors hold commas
	}
	return &cli.Command{
		Name:        "gpusample",
		Usage:       "fit Bayesian hierarchical regression models from a data file and a formula",
		UsageText:   "gpusample [--device DEVICE] COMMAND [FLAGS]",
		Description: "Example:\n\n  gpusample fit --data sleep.csv --formula 'Reaction ~ Days + (Days | Subject)'",
		Version:     formatVersion(),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "device", Value: gpusample.DeviceAuto, Usage: "the `DEVICE`: auto, cpu, a number that gpusample devices shows, or several, such as 0,1"},
			newProgressFlag(),
		},
		Commands: append(slices.Clone(commands), &cli.Command{
			Name: "help", Usage: "Show the commands, or the flags of one", ArgsUsage: "[COMMAND]", Action: help,
		}),
		HideHelpCommand: true,
		OnUsageError:    explainUsage,
		ArgValidator:    checkArguments,
		ExitErrHandler:  func(context.Context, *cli.Command, error) {},
		CommandNotFound: func(_ context.Context, c *cli.Command, _ string) { _ = cli.ShowRootCommandHelp(c) }, // after --help
		Action: func(_ context.Context, c *cli.Command) error {
			_ = cli.ShowRootCommandHelp(c)
			return inputerr.Errorf("give a command")
		},
	}
}

func help(ctx context.Context, c *cli.Command) error {
	switch name := c.Args().First(); {
	case name == "":
		return cli.ShowRootCommandHelp(c.Root())
	case c.Root().Command(name) == nil:
		return unknownCommand(name)
	default:
		return cli.ShowCommandHelp(ctx, c.Root(), name)
	}
}

func unknownCommand(name string) error {
	return inputerr.Errorf("there is no command %q%s", name, cmp.Or(inputerr.Suggest(name, helpOrder), "; the commands are "+strings.Join(helpOrder, ", ")))
}

func flagNames(flags []cli.Flag) (names []string) {
	for _, f := range flags {
		names = append(names, f.Names()[0])
	}
	return names
}

// acceptedFlags are a command's own, and those that it inherits.
func acceptedFlags(c *cli.Command) []cli.Flag {
	return slices.Concat(c.VisibleFlags(), c.VisiblePersistentFlags())
}

func explainUsage(_ context.Context, c *cli.Command, err error, isSubcommand bool) error {
	seeHelp := "; see " + c.FullName() + " --help"
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	switch {
	case !unknown:
		return inputerr.Errorf("%s%s", strings.Replace(err.Error(), "for flag -", "for --", 1), seeHelp)
	case isSubcommand:
		hint := strings.Replace(inputerr.Suggest(name, flagNames(acceptedFlags(c))), `"`, `"--`, 1)
		return inputerr.Errorf("%s has no flag --%s%s", c.Name, name, cmp.Or(hint, seeHelp))
	case c.Args().Present():
		return unknownCommand(c.Args().First())
	}
	return inputerr.Errorf("--%s cannot come before the command%s", name, seeHelp)
}

// checkArguments refuses what the parser would ignore: words that belong to no flag, and a second value
// for a flag that takes one. A command that takes words says so in its ArgsUsage.
func checkArguments(_ context.Context, c *cli.Command) error {
	switch word := c.Args().First(); {
	case !c.Args().Present() || c.ArgsUsage != "":
	case c == c.Root():
		return unknownCommand(word)
	default:
		return inputerr.Errorf("%q belongs to no flag; quote a value that has spaces, and see %s --help", word, c.FullName())
	}
	for _, f := range acceptedFlags(c) {
		name := f.Names()[0]
		if _, isList := f.(*cli.StringSliceFlag); c.Count(name) > 1 && !isList {
			return inputerr.Errorf("--%s is given %d times, and takes one value", name, c.Count(name))
		}
		if f.IsSet() && f.Get() == "" {
			return inputerr.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

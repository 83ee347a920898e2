package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"gpusample/internal/inputerr"
)

func init() {
	commands = append(commands, &cli.Command{
		Name:      "completion",
		Usage:     "Print a script that completes commands and flags in a shell",
		ArgsUsage: "bash|zsh|fish",
		Description: examples(
			`eval "$(gpusample completion bash)"  # in ~/.bashrc`,
			`eval "$(gpusample completion zsh)"   # in ~/.zshrc, after compinit`,
			"gpusample completion fish > ~/.config/fish/completions/gpusample.fish",
		),
		Action: printCompletion,
	})
}

// The script holds the words itself, so that pressing Tab never runs the program.
const bashCompletion = `_gpusample() {
  local word words='%s --device --progress --help --version' typed=${COMP_WORDS[COMP_CWORD]} command=
  for word in "${COMP_WORDS[@]:0:$COMP_CWORD}"; do
    case $word in
%s    esac
  done
  COMPREPLY=()
  if [[ -z $command || $typed == -* ]]; then
    COMPREPLY=($(compgen -W "$words" -- "$typed"))
  fi
}
complete -o default -F _gpusample gpusample
`

func printCompletion(_ context.Context, c *cli.Command) (err error) {
	var cases strings.Builder
	for _, command := range c.Root().Commands {
		fmt.Fprintf(&cases, "      %s) command=$word words='--%s'; break ;;\n", command.Name, strings.Join(flagNames(acceptedFlags(command)), " --"))
	}
	script := fmt.Sprintf(bashCompletion, strings.Join(helpOrder, " "), &cases)
	switch shell := strings.Join(c.Args().Slice(), " "); shell {
	case "bash":
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + script
	case "fish":
		if script, err = c.Root().ToFishCompletion(); err != nil {
			return err
		}
	default:
		return inputerr.Errorf("the shell is %q, and must be bash, zsh or fish", shell)
	}
	_, err = fmt.Print(script)
	return err
}

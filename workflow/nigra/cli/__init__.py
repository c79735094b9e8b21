"""The command `nigra`. Each subcommand is imported on demand, so that `--help` is instant."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from nigra.cli.console import print_lines
from nigra.exceptions import InputError
from nigra.version import __version__

# By subcommand, the module with its `run_command(arguments) -> exit status`.
COMMAND_MODULES = {
    "init": "nigra.cli.init.command",
    "check": "nigra.cli.check.command",
    "compare": "nigra.cli.compare.command",
    "example": "nigra.cli.example",
}
_RUN_MODULE = "nigra.cli.run.command"
_INTERRUPTED_STATUS = 130
_HELP = """\
Nigra: features, subtypes and prognosis for Parkinson's disease cohorts.

  nigra init PATH...        write nigra.yaml for your tables, downloads or scans
  nigra check               list the inputs' problems, and what can be analysed
  nigra [TARGET...]         run the workflow; the demo if there is no config
  nigra compare DIR1 DIR2   show two runs side by side
  nigra example DIR         write two simulated workbooks to try it on

Targets: all (default), features, fusion, progression, prognosis, datscan,
lipids, morphometry; predict and validate apply an earlier run's models.

  --configfile FILE...      the settings (default: nigra.yaml)
  -d, --directory DIR       the working directory, which gets results/
  -c, --cores N             N or all (default: all, up to 8)
  -n, --dry-run             list the jobs without running them
  --profile slurm           submit the jobs to a Slurm cluster
  --no-progress             show Snakemake's log instead of the progress bar
  --snakemake-help          list Snakemake's options, all of which work here
  --version                 print Nigra's version

`nigra COMMAND --help` describes a command."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments` (default: `sys.argv[1:]`), and return the exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        status = _dispatch_command(arguments)
        sys.stdout.flush()
    except InputError as error:
        print_lines([f"error: {error}"], sys.stderr)
        return 1
    except KeyboardInterrupt:
        print_lines(["Interrupted."], sys.stderr)
        return _INTERRUPTED_STATUS
    except BrokenPipeError:
        # The reader of stdout, such as head, has exited. Python flushes stdout again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _dispatch_command(arguments: list[str]) -> int:
    if arguments and arguments[0] in COMMAND_MODULES:
        return import_module(COMMAND_MODULES[arguments[0]]).run_command(arguments[1:])
    if arguments == ["help"] or {"-h", "--help"} & {*arguments}:
        print(_HELP)
        return 0
    if {"-v", "--version"} & {*arguments}:
        print(f"nigra {__version__}")
        return 0
    return import_module(_RUN_MODULE).run_command(arguments)

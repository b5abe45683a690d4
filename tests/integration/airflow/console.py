"""Runs in Airflow's environment: an `airflow` command for each line of input, without starting Python each time."""

import json
import os
import sys
import traceback

replies = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)


def serve():
    import airflow.cli.commands.connection_command
    import airflow.cli.commands.dag_command  # noqa: F401
    from airflow.cli.cli_parser import get_parser

    parser = get_parser()
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitpid(pid, 0)[1], file=replies)
            continue
        try:
            sys.argv[1:] = json.loads(line)
            arguments = parser.parse_args()
            arguments.func(arguments)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)


serve()

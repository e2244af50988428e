// A script that begins with `exec > >(tee log)` does not wait for `tee` when it ends. All of a job's processes are killed
// once its program has exited, and its last lines would be lost with the filter. So a filter gets a second to finish.

import { STARTING_SHELL } from "../programs";

/** The shell that becomes the program must run this, to name its process group. */
export const NAMING_THE_GROUP = "echo $$ >&5; exec 5>&-";

/**
 * A filter is a process that reads from a pipe. One that has only just been forked has yet to take up its pipe, so a
 * process that is still at work counts too. Others that are left behind, such as `sleep 100 &`, are not waited for.
 * These lines take the job's process group in `$group`.
 */
export const WAITING_FOR_FILTERS = `has_filter() {
  for process in /proc/[0-9]*; do
    read -r stat < "$process/stat" && set -- \${stat##*) } && [ "$3" = "$group" ] || continue
    if [ "$1" = R ] || [ "$1" = D ] || [ -p "$process/fd/0" ]; then return 0; fi
  done
  return 1
}
round=0
while [ $((round += 1)) -le 20 ] && kill -s 0 -- "-$group" && has_filter; do /bin/sleep 0.05; done 2>/dev/null`;

const SCRIPT = `exec 6>&1
group=$("$@" 5>&1 >&6 6>&-); code=$?
${WAITING_FOR_FILTERS}
exit $code`;

/** Gives a command that ends as `command` does, but only after the filters that it has left. */
export const waitingForFilters = (command: string[]): string[] => ["/bin/sh", "-c", SCRIPT, STARTING_SHELL, ...command];

// The systemd unit, as `install` writes it and as the .deb holds it.

import { AGENT_EXIT_CODES } from "@/lib/protocol";
import { type ServiceSettings, settingsFileIn } from "../../service-settings";

export const NAME = "gleaner-agent";
export const FOLDER = `/var/lib/${NAME}`;
/** Where the .deb puts its files. */
export const PACKAGED = { programs: `/usr/lib/${NAME}`, command: `/usr/bin/${NAME}` };

/** systemd reads C escapes inside quotes, and expands % and $ everywhere. */
const quote = (word: string): string => JSON.stringify(word).replace(/[%$]/g, "$&$&");

/** With the settings on its command line. */
export function unitFor(program: string[], { runArguments, environment = {} }: ServiceSettings): string {
  const variables = Object.entries(environment).map(
    ([name, value]) => `Environment=${JSON.stringify(`${name}=${value}`).replaceAll("%", "%%")}\n`,
  );
  return unit([...program, "run", ...runArguments], "", variables.join(""));
}

/** The reverse of `unitFor`. */
export function settingsInUnit(text: string): ServiceSettings {
  const wordsOf = (key: string, doubled: RegExp): string[] =>
    (new RegExp(`^${key}=(.*)`, "m").exec(text)?.[1]?.match(/"(\\.|[^"\\])*"/g) ?? []).map((word) =>
      (JSON.parse(word) as string).replace(doubled, "$1"),
    );
  const words = wordsOf("ExecStart", /([%$])\1/g);
  const variables = wordsOf("Environment", /(%)%/g).map((each) => each.split(/=(.*)/, 2) as [string, string]);
  return { runArguments: words.slice(words.indexOf("run") + 1), environment: Object.fromEntries(variables) };
}

/** It does not start until `install` has saved the settings. */
export const packagedUnit = (): string =>
  unit([PACKAGED.command, "service", FOLDER], `ConditionPathExists=${settingsFileIn(FOLDER)}\n`, "");

/**
 * `Delegate` gives the agent a cgroup to carve up. A weight counts only among siblings, so the unit stands at the top, beside the users' slice.
 * Each job has its own limit on tasks, and one for the whole unit would let a job use up the agent's.
 */
function unit(command: string[], conditions: string, variables: string): string {
  return `[Unit]
Description=Gleaner agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0
${conditions}
[Service]
ExecStart=${command.map(quote).join(" ")}
${variables}Restart=always
RestartSec=5
RestartPreventExitStatus=${AGENT_EXIT_CODES.notAdmitted}
KillMode=mixed
OOMPolicy=continue
Delegate=yes
# With a session keyring of the service's own, all jobs would share that.
KeyringMode=inherit
TasksMax=infinity
Slice=-.slice
CPUWeight=5
IOWeight=5

[Install]
WantedBy=multi-user.target
`;
}

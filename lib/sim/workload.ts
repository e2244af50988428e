import { memoryFolder, readDescription } from "@/lib/formats";
import type { MachineFacts, Template } from "@/lib/model";
import type { Dice } from "./dice";

export const USERS = ["amara", "bo", "chen"] as const;

/** Each line is one of a description's choices. Together they reach every kind of shape that the matchmaker indexes. */
const CHOICES: [string, ...string[]][] = [
  ["", "", "request_cpus = 2", "request_cpus = 1 + $(Process) % 2", "request_cpus = TARGET.Cpus / 2"],
  ["", "request_memory = 1GB", "request_memory = 512 * (1 + NumJobStarts % 3)", "request_disk = 40GB"],
  [
    "",
    'requirements = OpSys == "LINUX"',
    "requirements = TARGET.KFlops > MY.Least && Memory >= 2048",
    "requirements = (ClockMin % 2 == 0 || HasMatlab) && Cpus > 1",
    'requirements = Machine != "pc$(Step)" && HasMatlab =!= true',
  ],
  ["", "rank = KFlops", "rank = -Memory", "rank = FreeCpus"],
  ["+Least = 1000", "+Least = 1000 * ($(Process) % 3)"],
  ['+Project = "soil"', '+Project = "p$(Step)"'],
  ["", "", "priority = 5", "priority = $(Process) % 2"],
  ["", "max_retries = 2"],
  ["", "", "", "", "hold = true", "hold = $(Process) == 1"],
];

export const STARTS = ["", "", 'TARGET.Owner != "bo"', 'Project =!= "p1"', "RequestMemory < 1024"] as const;

export function randomTemplate(dice: Dice): Template {
  const queue = dice.pick([`queue ${dice.between(1, 8)}`, "queue 2 x in (a b)", "queue 2\nrequest_cpus = 2\nqueue 2"]);
  const text = [
    "executable = /bin/true",
    "transfer_executable = false",
    "output = out$(Process)",
    ...CHOICES.map((lines) => dice.pick(lines)),
    queue,
  ];
  return readDescription("job.sub", { folder: memoryFolder({ "job.sub": text.join("\n") }), environment: {}, seed: 1 })
    .template;
}

export function randomMachine(name: string, dice: Dice): MachineFacts {
  return {
    name,
    resources: {
      cpus: dice.pick([1, 2, 4]),
      memoryMiB: dice.pick([1024, 2048, 8192]),
      diskKiB: 100 * 1024 ** 2,
      gpus: 0,
    },
    attributes: {
      OpSys: dice.pick(['"LINUX"', '"WINDOWS"']),
      KFlops: dice.pick(["900", "1500", "2500"]),
      ...(dice.chance(0.5) && { HasMatlab: "true" }),
    },
    isolation: dice.chance(0.15) ? "none" : "sandbox",
    version: "simulated",
  };
}

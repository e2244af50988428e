import { areUnreadable, lacksSecrets, NO_SECRETS, softwareAttributes, someOf, UNREADABLE_SECRETS } from "@/lib/model";
import type { Site } from "../state";
import { isPending } from "./pilots";

export function countPilots({ pilots }: Site): Record<"waiting" | "running" | "cores" | "coresInUse", number> {
  const all = [...pilots];
  const machines = [...pilots].flatMap((pilot) => [...pilot.machines]);
  const cores = machines.reduce((sum, { record }) => sum + record.resources.cpus, 0);
  return {
    waiting: all.filter(isPending).length,
    running: all.filter(({ record }) => record.state === "running").length,
    cores,
    coresInUse: cores - machines.reduce((sum, { free }) => sum + free.cpus, 0),
  };
}

/** What an admin should know of a site, in the scheduler's own words where it has any. */
export function troublesOfSite({ record, outage }: Site): { cause: string; action: string }[] {
  const { name, settings, seen, trouble, createdBy, isRemoved } = record;
  if (isRemoved || !settings.isEnabled) return [];
  if (areUnreadable(record.secrets))
    return [
      {
        cause: `The site ${name} cannot be used. ${UNREADABLE_SECRETS}`,
        action: `Enter it again on the site's page or with gleaner site set ${name}, or start the portal with --secret-key-file.`,
      },
    ];
  if (lacksSecrets(record))
    return [
      {
        cause: `The site ${name} cannot be used. ${NO_SECRETS}`,
        action: `Give it on the site's page, or to gleaner site set ${name}.`,
      },
    ];
  const lacking = settings.software.filter((each) =>
    Object.keys(softwareAttributes([each])).some((attribute) => seen?.attributes[attribute] === "false"),
  );
  return [
    outage !== null && {
      cause: `The site ${name} cannot be reached. ${outage}`,
      action: "The portal tries the site again at growing intervals. Test the site to see whether it is back.",
    },
    trouble !== null && {
      cause: `A pilot failed at ${name}. ${trouble.message}`,
      action: "One pilot is tried at growing intervals. Changing the site, or a test that passes, ends the wait.",
    },
    seen?.isolation === "none" &&
      !settings.trustsUsers && {
        cause: `The nodes of ${name} cannot isolate jobs, so they run only those of ${createdBy}`,
        action: "Have bubblewrap installed there, or give each user pilots of their own, if you trust them all.",
      },
    lacking.length > 0 && {
      cause: `The agent at ${name} did not find ${someOf(lacking)}`,
      action: "Share the folder that it is installed in, or take it off the site's list.",
    },
  ].filter((each) => each !== false);
}

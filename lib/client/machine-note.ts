import type { Machine } from "@/lib/protocol";

/** What stands between a machine and its work, beside its link, and whatever else an admin should see to. */
export function noteOn(machine: Machine): string {
  const { admin, adminReason, sensorFault, powerFault, updateFault, isUpdateDue } = machine;
  return [
    admin !== "enabled" && `${admin === "draining" ? "Draining" : "Disabled"}${adminReason ? `: ${adminReason}` : ""}`,
    sensorFault ? `Sensor fault: ${sensorFault}` : ownersPart(machine),
    machine.isSetAside && "Set aside for failing jobs",
    powerFault,
    isUpdateDue && (updateFault ?? "Will update when idle"),
  ]
    .filter(Boolean)
    .join(". ");
}

function ownersPart({ ad }: Machine): string | false {
  if (ad.OwnerPaused) return "Paused by its owner";
  return (ad.State === "Owner" || ad.Activity === "Suspended") && "In use by its owner";
}

import type { ReactNode } from "react";
import { type Bound, SelectField, TextField } from "@/components/kit/field";
import { NETWORKS, type ParallelTerms } from "@/lib/model";

const NETWORK_LABELS: Record<ParallelTerms["network"], string> = {
  ethernet: "Ethernet",
  infiniband: "InfiniBand",
  "omni-path": "Omni-Path",
  roce: "RoCE",
  slingshot: "Slingshot",
};

export function NetworkFields({ network, gigabits }: Record<"network" | "gigabits", Bound>): ReactNode {
  return (
    <>
      <SelectField label="Network" {...network}>
        {NETWORKS.map((each) => (
          <option key={each} value={each}>
            {NETWORK_LABELS[each]}
          </option>
        ))}
      </SelectField>
      <TextField label="Bandwidth in Gbit/s" inputMode="decimal" {...gigabits} />
    </>
  );
}

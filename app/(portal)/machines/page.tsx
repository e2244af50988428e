import type { ReactNode } from "react";
import { MachineList } from "@/components/machines/machine-list";

export const metadata = { title: "Machines" };

export default function Page(): ReactNode {
  return <MachineList />;
}

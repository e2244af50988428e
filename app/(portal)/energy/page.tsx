import type { ReactNode } from "react";
import { EnergyPage } from "@/components/reports/energy-page";

export const metadata = { title: "Energy" };

export default function Page(): ReactNode {
  return <EnergyPage />;
}

import type { ReactNode } from "react";
import { WorkloadPage } from "@/components/reports/workload-page";

export const metadata = { title: "Workload" };

export default function Page(): ReactNode {
  return <WorkloadPage />;
}

import type { ReactNode } from "react";
import { UsagePage } from "@/components/reports/usage-page";

export const metadata = { title: "Usage" };

export default function Page(): ReactNode {
  return <UsagePage />;
}

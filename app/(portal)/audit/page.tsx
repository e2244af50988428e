import type { ReactNode } from "react";
import { AuditPage } from "@/components/reports/audit-log";

export const metadata = { title: "Audit log" };

export default function Page(): ReactNode {
  return <AuditPage />;
}

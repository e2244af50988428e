import type { ReactNode } from "react";
import { ReportPage } from "@/components/reports/report-page";

export const metadata = { title: "Report" };

export default function Page(): ReactNode {
  return <ReportPage />;
}

import type { ReactNode } from "react";
import { SharesPage } from "@/components/shares/shares-page";

export const metadata = { title: "Shares" };

export default function Page(): ReactNode {
  return <SharesPage />;
}
